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
Division with_table(const std::filesystem::path& image, ImageUse use, Change change) {
  const BlockDrive drive(image, {.backend = {.image_use = use}, .allow_files = true});
  try {
    if (drive.holds_files()) {
      throw InputError("it holds files; namespaces need an image made by `omniflash format --raw`");
    }
    block::NamespaceTable table(drive.blocks());
    if (!table.divided() && array::has_superblock(drive.blocks())) {
      throw InputError("it is a member of an array, which has no namespaces");
    }
    const bool written = sim::read_health(drive.backend().card()).lifetime.written_pages != 0;
    change(table, written && !table.divided());
    return {table.list(), written && !table.divided() ? 0 : table.free_bytes()};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", image.string(), error.what()));
  }
}

}  // namespace

Division list_namespaces(const std::filesystem::path& image) {
  return with_table(image, ImageUse::kRead, [](const block::NamespaceTable&, bool) {});
}

Division create_namespace(const std::filesystem::path& image, const std::string& name,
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

Division delete_namespace(const std::filesystem::path& image, const std::string& name) {
  return with_table(image, ImageUse::kWrite,
                    [&](block::NamespaceTable& table, bool) { table.remove(name); });
}

}  // namespace omniflash
