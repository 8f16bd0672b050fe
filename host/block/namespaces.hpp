// A drive of blocks, divided among tenants. docs/guides/tenants.md has the table's format.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driver/device.hpp"
#include "host/block/block_device.hpp"

namespace omniflash::block {

// The one namespace of a drive that has no table.
constexpr std::string_view kWholeDrive = "default";

struct Namespace {
  static Namespace whole(std::uint64_t drive_pages);

  // Where `range` of its own pages lies on the drive, in order.
  std::vector<PageRange> locate(PageRange range) const;

  std::uint32_t id = 0;  // from 1, as NVMe's
  std::string name;
  std::array<std::uint8_t, 16> birth{};  // random, so that no later namespace is taken for it
  std::uint64_t pages = 0;
  std::vector<PageRange> extents;
};

// The table in a drive's first chunk. A change is durable when it returns, and a cut leaves it done
// or not begun. A request that cannot be met throws InputError.
class NamespaceTable {
 public:
  // Throws Error if the table is damaged.
  explicit NamespaceTable(BlockDevice& drive);

  // A drive with no table is one namespace, which has every page.
  bool divided() const { return divided_; }
  std::vector<Namespace> list() const;
  Namespace find(std::string_view name) const;
  std::uint64_t free_bytes() const;

  // It reads as zeros. On a drive with no table it takes the place of the one namespace.
  Namespace create(std::string_view name, std::uint64_t bytes);
  void remove(std::string_view name);

 private:
  struct Entry {
    std::uint64_t pages;  // zero if the entry is free
    std::array<std::uint8_t, 16> birth;
    std::array<char, 40> name;
  };

  struct Record {
    std::array<char, 8> magic;
    std::uint32_t version;
    std::uint32_t crc;  // CRC32C of the record, with this field zero
    std::uint64_t chunk_pages;
    std::array<std::byte, 40> reserved;
    std::array<Entry, 32> entries;          // by id, less one
    std::array<std::uint8_t, 1984> owners;  // of each chunk: an id, or zero
  };
  static_assert(sizeof(Record) == kPageBytes, "the drive writes a page whole or not at all");

  std::uint64_t drive_pages() const { return drive_.size_bytes() / kPageBytes; }
  std::uint64_t chunks() const { return drive_pages() / record_.chunk_pages; }
  Record empty_record() const;
  bool is_sound(const Record& record) const;
  Namespace describe(const Record& record, std::uint32_t id) const;
  void commit(Record record);
  void erase(const std::vector<PageRange>& extents);

  BlockDevice& drive_;
  Record record_;
  bool divided_ = false;
};

}  // namespace omniflash::block
