#include "host/open/namespaces.hpp"

#include <fmt/core.h>

#include "host/block/array/assembly.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "sim/model/health.hpp"

namespace omniflash {
namespace {

// Calls change(table, whether the drive is one namespace that may hold data).
template <typename Change>
NamespaceList with_table(const std::filesystem::path& image, ImageUse use, Change change) {
  const BlockDrive drive(image, {.backend = {.image_use = use}, .allow_files = true});
  try {
    const bool is_member = !drive.holds_files() && array::has_superblock(drive.blocks());
    if (drive.holds_files() || is_member) {
      const std::uint64_t pages = drive.blocks().size_bytes() / kPageBytes;
      if (use == ImageUse::kRead) return {{block::Namespace::whole(pages)}};
      throw InputError(fmt::format("it {}; divide a new image made by `omniflash format --raw`",
                                   is_member ? "is a member of an array" : "holds files"));
    }
    block::NamespaceTable table(drive.blocks());
    const bool written = sim::read_health(drive.backend().card()).lifetime.written_pages != 0;
    change(table, written && !table.divided());
    return {table.list(), written && !table.divided() ? 0 : table.free_bytes()};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", image.string(), error.what()));
  }
}

}  // namespace

NamespaceList list_namespaces(const std::filesystem::path& image) {
  return with_table(image, ImageUse::kRead, [](const block::NamespaceTable&, bool) {});
}

NamespaceList create_namespace(const std::filesystem::path& image, const std::string& name,
                               std::uint64_t bytes) {
  return with_table(image, ImageUse::kWrite, [&](block::NamespaceTable& table, bool full) {
    if (full) {
      throw InputError(fmt::format(
          "0 bytes are free, since the namespace '{}' is the whole drive and has been written to; "
          "copy what you need from it, and delete it",
          block::kWholeDrive));
    }
    table.create(name, bytes);
  });
}

NamespaceList delete_namespace(const std::filesystem::path& image, const std::string& name) {
  return with_table(image, ImageUse::kWrite,
                    [&](block::NamespaceTable& table, bool) { table.remove(name); });
}

}  // namespace omniflash
