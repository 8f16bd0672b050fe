#include "host/open/namespaces.hpp"

#include <fmt/core.h>

#include "host/block/array/assembly.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/images.hpp"

namespace omniflash {
namespace {

// Calls change(table, whether the drive is one namespace that may hold data).
template <typename Change>
NamespaceList with_table(const std::filesystem::path& image, ImageUse use, Change change) {
  const BlockDrive drive(image, {.backend = {.image_use = use}, .allow_files = true});
  try {
    block::NamespaceTable table(drive.blocks());
    const bool is_member = !table.divided() && array::has_superblock(drive.blocks());
    if (drive.holds_files() || is_member) {
      if (use == ImageUse::kRead) return {table.list()};
      throw InputError(fmt::format("it {}; divide a new image made by `omniflash format --raw`",
                                   is_member ? "is a member of an array" : "holds files"));
    }
    const auto is_full = [&] { return !table.divided() && !never_written(drive); };
    change(table, is_full());
    return {table.list(), is_full() ? 0 : table.free_bytes()};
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
