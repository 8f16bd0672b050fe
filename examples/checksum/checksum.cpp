// Has the device compute a file's CRC32C: checksum FILE [XCLBIN]
// With an xclbin it runs on a card, and without one on the model.

#include <cstdio>

#include "host/open/drive.hpp"

int main(int count, char** arguments) try {
  if (count != 2 && count != 3) throw omniflash::InputError("usage: checksum FILE [XCLBIN]");
  omniflash::DriveOptions options;
  if (count == 3) options.backend = {.backend = "xrt", .xrt = {.xclbin = arguments[2]}};
  const omniflash::Drive drive("", options);  // no path: the process's ordinary files

  const omniflash::File file = drive.files().open(arguments[1]);
  const omniflash::CrcResult result =
      drive.compute().crc(file, {}, {omniflash::Placement::kDevice});
  std::printf("%08x, %ju bytes on the device\n", result.crc32c,
              std::uintmax_t{result.device_bytes});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "checksum: %s\n", error.what());
  return 1;
}
