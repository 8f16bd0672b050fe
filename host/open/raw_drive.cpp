#include "host/open/raw_drive.hpp"

namespace omniflash {

RawDrive::RawDrive(const std::filesystem::path& image, const BackendOptions& options,
                   bool allow_files)
    : backend_(image, options, clock_),
      device_(backend_.transport(), clock_),
      blocks_(device_, [this] { sync_image(); }) {
  if (!backend_.raw() && !allow_files) {
    throw InputError(image.string() +
                     ": holds a file store, which a block client would overwrite; use `omniflash "
                     "mount`, or make a block device with `omniflash format --raw`");
  }
}

}  // namespace omniflash
