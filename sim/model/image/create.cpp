#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "driver/base/error.hpp"
#include "driver/base/output_file.hpp"
#include "sim/model/image.hpp"
#include "sim/model/image/header.hpp"

namespace omniflash::sim {
namespace {

void write_new_image(image::File& file, const Profile& profile, bool raw) {
  const image::Layout layout(profile);
  const image::Header header = image::make_header(profile, raw);
  const auto map = image::make_map(0, std::vector<image::Place>(layout.places()));
  file.resize(layout.end);
  for (const unsigned copy : {0U, 1U}) {
    file.write(copy == 0 ? 0 : layout.second_header, header.bytes);
    file.write(layout.roots[copy], image::bytes_of(image::make_root(0, 0)));
    file.write(layout.map_at(copy, 0), std::as_bytes(std::span(map)));
  }
}

}  // namespace

void Image::create(const std::filesystem::path& path, const Profile& profile, bool raw,
                   bool force) try {
  if (!profile.has_flash()) {
    throw InputError(fmt::format("profile {} has no NAND to format; use a directory as the drive",
                                 profile.name));
  }
  std::error_code error;
  const bool exists = std::filesystem::exists(path, error);
  if (exists && !std::filesystem::is_regular_file(path)) {
    throw InputError(
        fmt::format("{}: not a regular file, so it cannot become an image", path.string()));
  }
  if ((exists || std::filesystem::is_symlink(path, error)) && !force) {
    throw InputError(fmt::format("{}: already exists; add --force to replace it", path.string()));
  }
  if (exists && image::File(path, false).read_only()) image::fail(path, "replace it", EACCES);

  OutputFile output(path);
  {
    image::File draft(output.path(), false, path);
    write_new_image(draft, profile, raw);
  }
  // Any file may be put on a drive, so a new one is its owner's alone.
  output.publish(exists ? Readers{} : Readers::only_owner());
  const FileDescriptor folder(
      open(output.destination().parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) fsync(folder.get());
} catch (const std::filesystem::filesystem_error& failure) {
  image::fail(path, "create it", failure.code().value());
}

}  // namespace omniflash::sim
