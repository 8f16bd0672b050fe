// A drive of blocks, divided among tenants. docs/guides/tenants.md has the table's format.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/tenancy.hpp"
#include "host/block/block_device.hpp"

namespace omniflash::block {

// The one namespace of a drive that has no table.
constexpr std::string_view kWholeDrive = "default";

constexpr std::size_t kLongestName = 40;
constexpr std::uint64_t kLeastChunkPages = 256;

// A page that cannot be read is taken to hold data.
bool holds_data(BlockDevice& drive, PageRange range);

struct Namespace {
  static Namespace whole(std::uint64_t drive_pages);

  // Where `range` of its own pages lies on the drive, in order.
  std::vector<PageRange> locate(PageRange range) const;
  // The controller's sequence once its pages had been erased. A copy no newer was never its own.
  std::uint64_t born_at() const;

  std::uint32_t id = 0;  // from 1, as NVMe's
  std::string name;
  // Eight random bytes, so that no later namespace is taken for it, and then born_at().
  std::array<std::uint8_t, 16> birth{};
  std::uint64_t pages = 0;
  std::vector<PageRange> extents;
  Isolation isolation = Isolation::kNone;
  std::uint32_t tenant = 0;  // the controller's number for it. All with no isolation share 0
};

// The table in a drive's first chunk. A change is durable when it returns, and a cut leaves it done
// or not begun: the table decides, and the controller's tenancy follows it. A request that cannot
// be met throws InputError.
class NamespaceTable {
 public:
  // Throws Error if the table is damaged. Without the drive's `device`, nothing can be isolated.
  explicit NamespaceTable(BlockDevice& drive, Device* device = nullptr);

  // Brings the controller's tenancy up to the table, in case a cut came between the two. Call it
  // before writing to a namespace. It leaves a read-only drive as it is.
  void finish_change();
  // The reverse, for a table that may be lost or old. A tenant that it lacks is listed as
  // "recovered-" and its number. Returns whether that changed anything.
  bool follow_controller();
  // Whether finish_change() has anything to do.
  bool is_changing() const;
  // What the controller is to be told.
  Tenancy tenancy() const;
  // Those of no namespace, but for the table's own. Only on a divided drive.
  std::vector<PageRange> unused_pages() const;

  // A drive with no table is one namespace, which has every page.
  bool divided() const { return divided_; }
  std::vector<Namespace> list() const;
  Namespace find(std::string_view name) const;
  bool can_isolate() const { return device_ != nullptr && device_->identity().tenants != 0; }
  // The most that a new namespace could have.
  std::uint64_t free_bytes(Isolation isolation = Isolation::kNone) const;

  // It reads as zeros. On a drive with no table it takes the place of the one namespace.
  // `sequence` reads the controller's, if the caller can.
  Namespace create(std::string_view name, std::uint64_t bytes,
                   Isolation isolation = Isolation::kNone,
                   const std::function<std::uint64_t()>& sequence = {});
  void remove(std::string_view name);
  void rename(std::string_view name, std::string_view new_name);
  // Lists the free chunks that hold data, if there are any, as a namespace with no isolation.
  void adopt_unlisted(std::string_view name);

 private:
  struct Entry {
    std::uint64_t pages;  // zero if the entry is free
    std::array<std::uint8_t, 16> birth;
    std::array<char, kLongestName> name;
  };

  struct Record {
    std::array<char, 8> magic;
    std::uint32_t version;
    std::uint32_t crc;  // CRC32C of the record, with this field zero
    std::uint64_t chunk_pages;
    std::array<std::uint8_t, 32>
        tenants;  // by id, less one: 16 times the Isolation, plus the tenant
    std::array<std::byte, 8> reserved;
    std::array<Entry, 32> entries;          // by id, less one
    std::array<std::uint8_t, 1984> owners;  // of each chunk: an id, or zero
  };
  static_assert(sizeof(Record) == kPageBytes, "the drive writes a page whole or not at all");

  std::uint64_t drive_pages() const { return drive_.size_bytes() / kPageBytes; }
  std::uint64_t chunks() const { return drive_pages() / record_.chunk_pages; }
  Record empty_record() const;
  bool is_sound(const Record& record) const;
  Namespace describe(const Record& record, std::uint32_t id) const;
  std::vector<Namespace> describe_all(const Record& record) const;
  void require_new_name(std::string_view name) const;
  std::uint64_t free_chunk_pages() const;
  // Why no namespace of this isolation could be added, whatever its size, or nothing.
  std::string lack_of_entry(Isolation isolation) const;
  // The record with one more namespace, which has no name yet, and its id.
  std::pair<Record, std::uint32_t> with_namespace(std::uint64_t pages, Isolation isolation) const;
  Refusal judge(std::uint64_t pages, Isolation isolation) const;
  void require_room(std::uint64_t bytes, Isolation isolation) const;
  Refusal tell_controller();
  void commit(Record record);
  void erase(const std::vector<PageRange>& extents);

  BlockDevice& drive_;
  Device* device_;
  Record record_;
  bool divided_ = false;
};

}  // namespace omniflash::block
