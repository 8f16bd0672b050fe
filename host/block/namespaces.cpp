#include "host/block/namespaces.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <random>

#include "host/kernels/crc32c.hpp"

namespace omniflash::block {
namespace {

constexpr std::array kMagic{'O', 'M', 'N', 'I', 'N', 'S', 'P', 'C'};
constexpr std::uint32_t kVersion = 1;
constexpr std::uint64_t kLeastChunkPages = 256;
// In another stripe than the first copy, which is at zero.
constexpr std::uint64_t kSecondCopyAt = kLeastChunkPages / 2 * kPageBytes;

std::uint32_t checksum_of(auto record) {
  record.crc = 0;
  return crc32c(std::as_bytes(std::span(&record, 1)));
}

template <typename Record>
std::optional<Record> read_copy(BlockDevice& drive, std::uint64_t offset) try {
  Record record;
  drive.read(offset, std::as_writable_bytes(std::span(&record, 1)));
  return record;
} catch (const Error&) {
  return std::nullopt;
}

void require_name(std::string_view name, std::size_t longest) {
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (!name.empty() && name.size() <= longest && name.find_first_not_of(kAllowed) == name.npos &&
      name[0] != '-' && name[0] != '.') {
    return;
  }
  throw InputError(fmt::format(
      "a namespace's name is 1 to {} of a-z, A-Z, 0-9, '_', '-' and '.', and opens with neither of "
      "the last two",
      longest));
}

}  // namespace

Namespace Namespace::whole(std::uint64_t drive_pages) {
  return {1, std::string(kWholeDrive), {}, drive_pages, {{0, drive_pages}}};
}

std::vector<PageRange> Namespace::locate(PageRange range) const {
  std::vector<PageRange> pieces;
  for (const PageRange& extent : extents) {
    const std::uint64_t skipped = std::min(range.first_page, extent.pages);
    const std::uint64_t taken = std::min(range.pages, extent.pages - skipped);
    if (taken != 0) pieces.push_back({extent.first_page + skipped, taken});
    range = {range.first_page - skipped, range.pages - taken};
  }
  return pieces;
}

// The second copy counts only if the first may be lost. With no table, that page is a user's.
NamespaceTable::NamespaceTable(BlockDevice& drive) : drive_(drive), record_(empty_record()) {
  const auto is_marked = [](const auto& copy) { return copy && copy->magic == kMagic; };
  const std::optional<Record> first = read_copy<Record>(drive, 0);
  if (first && !is_marked(first) && checksum_of(*first) != checksum_of(Record{})) return;
  if (is_marked(first) && first->version > kVersion && first->crc == checksum_of(*first)) {
    throw InputError("its namespaces were made by a newer omniflash; upgrade this one");
  }
  const auto copy = first && is_sound(*first) ? first : read_copy<Record>(drive, kSecondCopyAt);
  if ((first || copy) && !is_marked(first) && !is_marked(copy)) return;
  if (!copy || !is_sound(*copy)) {
    throw Error("the pages that would list its namespaces are damaged; run `omniflash check`");
  }
  record_ = *copy;
  divided_ = true;
}

std::vector<Namespace> NamespaceTable::list() const {
  if (!divided_) return {Namespace::whole(drive_pages())};
  std::vector<Namespace> all;
  for (std::uint32_t id = 1; id <= record_.entries.size(); ++id) {
    if (record_.entries[id - 1].pages != 0) all.push_back(describe(record_, id));
  }
  return all;
}

Namespace NamespaceTable::find(std::string_view name) const {
  std::vector<std::string> names;
  for (Namespace& space : list()) {
    if (space.name == name) return std::move(space);
    names.push_back(space.name);
  }
  if (names.empty()) names.emplace_back("none");
  throw InputError(
      fmt::format("no namespace is called '{}'; it has {}", name, fmt::join(names, ", ")));
}

std::uint64_t NamespaceTable::free_bytes() const {
  if (chunks() == 0) return 0;
  const auto owners = std::span(record_.owners).subspan(1, chunks() - 1);
  return std::ranges::count(owners, 0) * record_.chunk_pages * kPageBytes;
}

Namespace NamespaceTable::create(std::string_view name, std::uint64_t bytes) {
  require_name(name, Entry().name.size());
  if (divided_ && std::ranges::count(list(), name, &Namespace::name) != 0) {
    throw InputError(fmt::format("a namespace is already called '{}'", name));
  }
  if (bytes == 0) throw InputError("a namespace cannot be empty; give it a size");
  if (bytes > free_bytes()) {
    throw InputError(fmt::format("{} bytes do not fit: {} are free, which is {} MiB", bytes,
                                 free_bytes(), free_bytes() >> 20U));
  }
  Record next = record_;
  const auto entry = std::ranges::find(next.entries, 0U, &Entry::pages);
  if (entry == next.entries.end()) {
    throw InputError(fmt::format("a drive holds at most {} namespaces", next.entries.size()));
  }
  const auto id = static_cast<std::uint8_t>(entry - next.entries.begin() + 1);
  *entry = {pages_for(bytes)};
  name.copy(entry->name.data(), name.size());
  std::random_device random;
  std::ranges::generate(entry->birth, [&] { return static_cast<std::uint8_t>(random()); });
  for (std::uint64_t chunk = 1, held = 0; held < entry->pages; ++chunk) {
    if (next.owners[chunk] != 0) continue;
    next.owners[chunk] = id;
    held += next.chunk_pages;
  }
  // A cut may have come between a deletion and its erasing.
  Namespace made = describe(next, id);
  erase(made.extents);
  commit(next);
  return made;
}

void NamespaceTable::remove(std::string_view name) {
  Namespace space = find(name);
  if (!divided_ && chunks() < 2) throw InputError("the drive is too small to be divided");
  const std::uint64_t second = kSecondCopyAt / kPageBytes;
  if (!divided_) space.extents = {{1, second - 1}, {second + 1, drive_pages() - second - 1}};
  Record next = record_;
  next.entries[space.id - 1] = {};
  std::ranges::replace(next.owners, space.id, 0);
  commit(next);
  erase(space.extents);
}

NamespaceTable::Record NamespaceTable::empty_record() const {
  const std::uint64_t least = drive_pages() / Record().owners.size() + 1;
  return {kMagic, kVersion, 0, std::bit_ceil(std::max(least, kLeastChunkPages))};
}

bool NamespaceTable::is_sound(const Record& record) const {
  if (record.magic != kMagic || record.version != kVersion || record.crc != checksum_of(record) ||
      record.chunk_pages != record_.chunk_pages || chunks() < 2) {
    return false;
  }
  const auto owners = std::span(record.owners).subspan(1, chunks() - 1);
  for (std::uint32_t id = 1; id <= record.entries.size(); ++id) {
    const std::uint64_t held = std::ranges::count(owners, id) * record.chunk_pages;
    if (record.entries[id - 1].pages > held) return false;
  }
  return true;
}

Namespace NamespaceTable::describe(const Record& record, std::uint32_t id) const {
  const Entry& entry = record.entries[id - 1];
  Namespace space{id, {entry.name.data(), strnlen(entry.name.data(), entry.name.size())}};
  space.birth = entry.birth;
  for (std::uint64_t chunk = 1; space.pages < entry.pages; ++chunk) {
    if (record.owners[chunk] != id) continue;
    if (chunk == 1 || record.owners[chunk - 1] != id) {
      space.extents.push_back({chunk * record.chunk_pages, 0});
    }
    const std::uint64_t pages = std::min(record.chunk_pages, entry.pages - space.pages);
    space.extents.back().pages += pages;
    space.pages += pages;
  }
  return space;
}

// Writing the first copy makes the change. The second goes before it, so that it is never older,
// unless its page is still a user's.
void NamespaceTable::commit(Record record) {
  record.crc = checksum_of(record);
  for (const std::uint64_t offset : {divided_ ? kSecondCopyAt : 0, divided_ ? 0 : kSecondCopyAt}) {
    drive_.write(offset, std::as_bytes(std::span(&record, 1)));
    drive_.flush();
  }
  record_ = record;
  divided_ = true;
}

void NamespaceTable::erase(const std::vector<PageRange>& extents) {
  for (const PageRange& extent : extents) {
    drive_.trim(extent.first_page * kPageBytes, extent.pages * kPageBytes);
  }
  drive_.flush();
}

}  // namespace omniflash::block
