// The two stores. The clock and the device must outlive them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "driver/base/clock.hpp"
#include "host/files/store.hpp"

namespace omniflash {

class Device;

// Lays an empty file store over all of the device's flash.
void format_flash_store(Clock& clock, Device& device);

struct FlashOptions {
  // What copying to and from the card's staging memory is charged in simulated time.
  double copy_bytes_per_ns = 8.0;
  // Ends every sync. A simulated card writes its image to the host's disk here.
  std::function<void()> persist;
  // Every change then throws EROFS, before it reaches a cache or the catalog.
  bool read_only = false;
  // Comes before each write of files' data, and may refuse it by throwing.
  std::function<void(std::uint64_t bytes)> require_room;
};

// Replays the journal. Throws InputError if the flash holds no file store that this version reads.
std::unique_ptr<Store> open_flash_store(Clock& clock, Device& device, FlashOptions options = {});

struct DirectoryOptions {
  // Empty for ordinary files: paths are then the process's own, absolute ones too.
  std::string root;
  // What one transfer of so many bytes takes. Used only in simulated time.
  std::function<Nanos(std::uint64_t bytes)> transfer_ns;
  // False to go through the kernel's page cache.
  bool direct = true;
  // What goes to or from the host's memory is no faster than this, in simulated time. 0 for no
  // limit.
  double link_gb_per_s = 0;
};

// Files of the host's file system, moved with O_DIRECT where it allows that. `device` is null when
// there is no card.
std::unique_ptr<Store> open_directory_store(Clock& clock, Device* device, DirectoryOptions options);

}  // namespace omniflash
