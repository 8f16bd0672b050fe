// A drive's image file: its profile, its capacitor-backed RAM and its NAND. It takes the drive's
// changes in order, and after a kill or a crash of the host opens as it was after one of them: no
// earlier than the last acknowledge() or the last sync(), respectively. docs/reference/image.md has
// the format. Any thread may call any method.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "driver/abi/ports.hpp"
#include "driver/card_options.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

namespace image {
struct Damage;
struct Fill;
}  // namespace image

class Image {
 public:
  // Pages of flash in a row, within one block.
  struct Run {
    std::uint64_t first;
    std::uint32_t pages;
  };

  // Makes the image of a new drive. It appears whole or not at all, and replaces a file only with
  // `force`. `raw` marks a block device, as opposed to a file store.
  static void create(const std::filesystem::path& path, const Profile& profile, bool raw,
                     bool force);

  // Takes the image, and reads its header. Throws InputError if it is foreign, damaged, truncated
  // or newer, and Error if another process has it.
  explicit Image(const std::filesystem::path& path, ImageUse use = ImageUse::kWrite);
  // Syncs what it can.
  ~Image();

  const std::filesystem::path& path() const;
  const Profile& profile() const;
  bool raw() const;
  bool read_only() const;
  ImageUse use() const { return use_; }
  std::uint32_t version() const;

  // Fills `ram`, which holds zeros, from the controller's header to the end of its buffer. Comes
  // before any call below.
  const image::Damage& load(std::span<std::byte> ram);
  const image::Damage& damage() const;
  // The offsets of the pages of the tables that may hold anything but zeros.
  std::vector<std::uint64_t> used_table_pages() const;
  // Takes the tables of `ram` in place of those that were loaded. Not after begin_changes().
  void replace_tables(std::span<const std::byte> ram);

  // The file is untouched until this call, and the drive's changes wait in memory. So what a drive
  // does unasked, such as flushing its buffer, is forgotten if nobody writes to it.
  void begin_changes();

  // Whether the host's disk has room for so many more bytes of the drive's data, and afterwards for
  // a sync, some trims and a close.
  bool take_room(std::uint64_t bytes);

  // Whole words of the tables, or one whole page of the buffer, at an offset in the RAM.
  void store(std::uint64_t offset, std::span<const std::byte> bytes);
  // The CRC32C that a page of the buffer had when it was saved.
  std::uint32_t saved_crc(std::uint32_t buffer_page) const;

  // As PageStore's. A page that is not erased stays as it is. `crc` is that of `data`.
  void read(std::uint64_t page, std::byte* data, Spare& spare) const;
  void program(std::uint64_t page, const std::byte* data, std::uint32_t crc, const Spare& spare);
  void erase(std::uint32_t block);
  image::Fill fill(std::uint32_t block) const;
  void set_fill(std::uint32_t block, image::Fill fill);
  // Syncs, and then frees the host's space under pages that nothing needs any more.
  void give_back(std::span<const Run> runs);

  // Every change so far now survives the process.
  void acknowledge();
  // And a crash of the host. Once this or a change has failed, all that follow fail too.
  void sync();
  // Nothing more reaches the file, and every change and sync throws Error with `reason`.
  void stop(const std::string& reason);

 private:
  struct Parts;

  ImageUse use_;
  std::unique_ptr<Parts> parts_;
  std::uint64_t room_bytes_ = 0;
  mutable std::mutex mutex_;
  std::mutex syncing_;
};

}  // namespace omniflash::sim
