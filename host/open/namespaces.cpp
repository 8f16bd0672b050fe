#include "host/open/namespaces.hpp"

#include <fmt/core.h>

#include "host/block/array/assembly.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/images.hpp"

namespace omniflash {
namespace {

NamespaceList list_of(const block::NamespaceTable& table, Device& device, bool has_room) {
  const TenancyReport report = table.can_isolate() ? report_tenancy(device) : TenancyReport{};
  NamespaceList listed{.free_bytes = has_room ? table.free_bytes() : 0, .swaps = report.swaps};
  for (const block::Namespace& space : table.list())
    listed.namespaces.push_back({space, resources_of(report, space)});
  if (!table.can_isolate()) return listed;
  for (const Isolation isolation : {Isolation::kShared, Isolation::kDie, Isolation::kChannel}) {
    listed.free_bytes_with.emplace(name_of(isolation), has_room ? table.free_bytes(isolation) : 0);
  }
  return listed;
}

// Calls change(table, drive, whether that is one namespace that may hold data).
template <typename Change>
NamespaceList with_table(const std::filesystem::path& image, ImageUse use, Change change) {
  const BlockDrive drive(image, {.backend = {.image_use = use}, .allow_files = true});
  try {
    block::NamespaceTable table(drive.blocks(), &drive.device());
    const bool is_member = !table.divided() && array::has_superblock(drive.blocks());
    if (drive.holds_files() || is_member) {
      if (use == ImageUse::kRead) return list_of(table, drive.device(), false);
      throw InputError(fmt::format("it {}; divide a new image made by `omniflash format --raw`",
                                   is_member ? "is a member of an array" : "holds files"));
    }
    const auto is_full = [&] { return !table.divided() && !never_written(drive); };
    change(table, drive, is_full());
    return list_of(table, drive.device(), !is_full());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", image.string(), error.what()));
  }
}

}  // namespace

// A change that was cut short is finished first, if the image can be had for writing.
NamespaceList list_namespaces(const std::filesystem::path& image) {
  bool is_changing = false;
  NamespaceList listed = with_table(
      image, ImageUse::kRead, [&](const block::NamespaceTable& table, const BlockDrive&, bool) {
        is_changing = table.is_changing();
      });
  if (!is_changing) return listed;
  try {
    return with_table(
        image, ImageUse::kWrite,
        [](block::NamespaceTable& table, const BlockDrive&, bool) { table.finish_change(); });
  } catch (const Error&) {
    return listed;
  }
}

NamespaceList create_namespace(const std::filesystem::path& image, const std::string& name,
                               std::uint64_t bytes, Isolation isolation) {
  return with_table(image, ImageUse::kWrite,
                    [&](block::NamespaceTable& table, const BlockDrive& drive, bool full) {
                      if (full) {
                        throw InputError(
                            fmt::format("0 bytes are free, since the namespace '{}' is the whole "
                                        "drive and has been written to; "
                                        "copy what you need from it, and delete it",
                                        block::kWholeDrive));
                      }
                      table.create(name, bytes, isolation,
                                   [&] { return drive.backend().controller().ftl().sequence; });
                    });
}

NamespaceList delete_namespace(const std::filesystem::path& image, const std::string& name) {
  return with_table(
      image, ImageUse::kWrite,
      [&](block::NamespaceTable& table, const BlockDrive&, bool) { table.remove(name); });
}

NamespaceList rename_namespace(const std::filesystem::path& image, const std::string& name,
                               const std::string& new_name) {
  return with_table(
      image, ImageUse::kWrite,
      [&](block::NamespaceTable& table, const BlockDrive&, bool) { table.rename(name, new_name); });
}

}  // namespace omniflash
