// Keeps a drive from filling the host's disk under its image. Trims need a little room too, and
// they alone can give space back.
#pragma once

#include <cerrno>
#include <cstdint>
#include <functional>

#include "host/block/block_device.hpp"
#include "sim/model/image.hpp"

namespace omniflash {

// To be called before so many bytes are written to the drive. Empty if there is no image.
inline std::function<void(std::uint64_t bytes)> room_check(sim::Image* image) {
  if (image == nullptr) return {};
  return [image](std::uint64_t bytes) {
    if (image->take_room(bytes)) return;
    throw block::RequestError(image->path().string() +
                                  ": cannot grow the image, since the host's disk is nearly full; "
                                  "make room there, or remove or trim some of the drive's data",
                              ENOSPC);
  };
}

}  // namespace omniflash
