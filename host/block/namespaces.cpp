#include "host/block/namespaces.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <random>

#include "host/block/tenants.hpp"
#include "host/kernels/crc32c.hpp"

namespace omniflash::block {
namespace {

constexpr std::array kMagic{'O', 'M', 'N', 'I', 'N', 'S', 'P', 'C'};
constexpr std::uint32_t kVersion = 1;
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

unsigned tenant_in(std::uint8_t code) { return code % kMaxTenants; }
Isolation isolation_in(std::uint8_t code) { return static_cast<Isolation>(code / kMaxTenants); }
std::uint8_t code_for(Isolation isolation, unsigned tenant) {
  return static_cast<unsigned>(isolation) * kMaxTenants + tenant;
}

void forget(auto& record, std::uint32_t id) {
  record.entries[id - 1] = {};
  record.tenants[id - 1] = 0;
  std::ranges::replace(record.owners, id, 0);
}

std::array<std::uint8_t, 16> birth_at(std::uint64_t sequence) {
  std::random_device random;
  return std::bit_cast<std::array<std::uint8_t, 16>>(
      std::array{std::uint64_t{random()} << 32U | random(), sequence});
}

// The pages before `end` that are neither copy.
std::vector<PageRange> around_table(std::uint64_t end) {
  const std::uint64_t second = kSecondCopyAt / kPageBytes;
  return {{1, second - 1}, {second + 1, end - second - 1}};
}

void require_name(std::string_view name) {
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (!name.empty() && name.size() <= kLongestName &&
      name.find_first_not_of(kAllowed) == name.npos && name[0] != '-' && name[0] != '.') {
    return;
  }
  throw InputError(fmt::format(
      "a namespace's name is 1 to {} of a-z, A-Z, 0-9, '_', '-' and '.', and opens with neither of "
      "the last two",
      kLongestName));
}

}  // namespace

bool holds_data(BlockDevice& drive, PageRange range) try {
  std::vector<std::byte> data;
  for (std::uint64_t done = 0; done < range.pages; done += kLeastChunkPages) {
    data.resize(std::min(kLeastChunkPages, range.pages - done) * kPageBytes);
    drive.read((range.first_page + done) * kPageBytes, data);
    if (std::ranges::count(data, std::byte{}) != std::ssize(data)) return true;
  }
  return false;
} catch (const Error&) {
  return true;
}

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

std::uint64_t Namespace::born_at() const {
  return std::bit_cast<std::array<std::uint64_t, 2>>(birth)[1];
}

// The second copy counts only if the first may be lost. With no table, that page is a user's.
NamespaceTable::NamespaceTable(BlockDevice& drive, Device* device)
    : drive_(drive), device_(device), record_(empty_record()) {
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
  return describe_all(record_);
}

void NamespaceTable::finish_change() try {
  const Refusal refusal = tell_controller();
  if (refusal == Refusal::kNone) return;
  throw Error(
      fmt::format("the drive refuses the tenants that its table lists, since {}; open it read-only "
                  "and copy what you need",
                  omniflash::describe(refusal)));
} catch (const DeviceError& error) {
  if (error.status() != Status::kWriteProtected) throw;
}

bool NamespaceTable::follow_controller() {
  if (!can_isolate()) return false;
  const Tenancy kept = report_tenancy(*device_).tenancy;
  if (kept.tenants[0].pages < kTablePages || kept.owners[0] != 0 ||
      std::uint64_t{1} << kept.chunk_shift != record_.chunk_pages || are_alike(kept, tenancy())) {
    return false;
  }
  Record next = record_;
  for (const Namespace& space : describe_all(record_)) {
    if (!is_as_told(space, kept)) forget(next, space.id);
  }
  for (std::uint32_t tenant = 1; tenant < kMaxTenants; ++tenant) {
    const TenantTerms& terms = kept.tenants[tenant];
    const auto entry = std::ranges::find(next.entries, 0U, &Entry::pages);
    if (terms.pages == 0 || std::ranges::count(next.tenants, tenant, tenant_in) != 0 ||
        entry == next.entries.end()) {
      continue;
    }
    const auto id = static_cast<std::uint8_t>(entry - next.entries.begin() + 1);
    *entry = {terms.pages, birth_at(0)};
    fmt::format_to(entry->name.data(), "recovered-{}", tenant);
    next.tenants[id - 1] = code_for(terms.isolation, tenant);
    for (std::uint64_t chunk = 1; chunk < chunks(); ++chunk) {
      if (kept.owners[chunk] == tenant) next.owners[chunk] = id;
    }
  }
  next.crc = checksum_of(next);
  if (!is_sound(next)) return false;
  commit(next);
  return true;
}

bool NamespaceTable::is_changing() const {
  if (!divided_ || !can_isolate()) return false;
  const TenancyReport present = report_tenancy(*device_);
  return !are_alike(present.tenancy, tenancy()) || holds_unlisted_pages(present, list());
}

Tenancy NamespaceTable::tenancy() const { return tenancy_of(list(), record_.chunk_pages); }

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

std::uint64_t NamespaceTable::free_bytes(Isolation isolation) const {
  if (!lack_of_entry(isolation).empty()) return 0;
  const auto fits = [&](std::uint64_t pages) { return judge(pages, isolation) == Refusal::kNone; };
  return largest_that(free_chunk_pages(), fits) * kPageBytes;
}

Namespace NamespaceTable::create(std::string_view name, std::uint64_t bytes, Isolation isolation,
                                 const std::function<std::uint64_t()>& sequence) {
  require_new_name(name);
  if (bytes == 0) throw InputError("a namespace cannot be empty; give it a size");
  finish_change();
  // A cut may have come between a deletion and its erasing. What it left must neither keep the
  // dies from being grouped for channels, nor show in the new namespace.
  if (divided_ && can_isolate() && isolation == Isolation::kChannel) erase(unused_pages());
  require_room(bytes, isolation);
  auto [next, id] = with_namespace(pages_for(bytes), isolation);
  Entry& entry = next.entries[id - 1];
  name.copy(entry.name.data(), name.size());
  erase(describe(next, id).extents);
  entry.birth = birth_at(sequence ? sequence() : 0);
  Namespace made = describe(next, id);
  const Record before = record_;
  commit(next);
  const Refusal refusal = tell_controller();
  if (refusal == Refusal::kNone) return made;
  commit(before);
  throw InputError(
      fmt::format("{} bytes do not fit, since {}", bytes, omniflash::describe(refusal)));
}

void NamespaceTable::remove(std::string_view name) {
  Namespace space = find(name);
  if (!divided_ && chunks() < 2) throw InputError("the drive is too small to be divided");
  if (!divided_) space.extents = around_table(drive_pages());
  Record next = record_;
  forget(next, space.id);
  commit(next);
  erase(space.extents);
  finish_change();
}

void NamespaceTable::rename(std::string_view name, std::string_view new_name) {
  const std::uint32_t id = find(name).id;
  if (!divided_) throw InputError("it was never divided, so its one namespace keeps its name");
  require_new_name(new_name);
  Record next = record_;
  next.entries[id - 1].name = {};
  new_name.copy(next.entries[id - 1].name.data(), new_name.size());
  commit(next);
}

void NamespaceTable::adopt_unlisted(std::string_view name) {
  require_new_name(name);
  Record next = record_;
  const auto entry = std::ranges::find(next.entries, 0U, &Entry::pages);
  if (entry == next.entries.end()) return;
  for (std::uint64_t chunk = 1; chunk < chunks(); ++chunk) {
    if (next.owners[chunk] != 0 ||
        !holds_data(drive_, {chunk * next.chunk_pages, next.chunk_pages}))
      continue;
    next.owners[chunk] = static_cast<std::uint8_t>(entry - next.entries.begin() + 1);
    entry->pages += next.chunk_pages;
  }
  if (entry->pages == 0) return;
  entry->birth = birth_at(0);
  name.copy(entry->name.data(), name.size());
  commit(next);
}

void NamespaceTable::require_new_name(std::string_view name) const {
  require_name(name);
  if (divided_ && std::ranges::count(list(), name, &Namespace::name) != 0) {
    throw InputError(fmt::format("a namespace is already called '{}'", name));
  }
}

std::uint64_t NamespaceTable::free_chunk_pages() const {
  if (chunks() == 0) return 0;
  return std::ranges::count(std::span(record_.owners).subspan(1, chunks() - 1), 0) *
         record_.chunk_pages;
}

std::string NamespaceTable::lack_of_entry(Isolation isolation) const {
  if (std::ranges::count(record_.entries, 0U, &Entry::pages) == 0) {
    return fmt::format("a drive holds at most {} namespaces", record_.entries.size());
  }
  if (isolation == Isolation::kNone) return "";
  if (!can_isolate()) {
    return "the fixed layout cannot isolate a namespace; give it no isolation, or format the image "
           "with a profile of the log layout, such as tlc-small";
  }
  const auto tenants = record_.tenants.size() - std::ranges::count(record_.tenants, 0);
  return tenants < kMaxTenants - 1
             ? ""
             : fmt::format("a drive holds at most {} namespaces that have an isolation", tenants);
}

std::pair<NamespaceTable::Record, std::uint32_t> NamespaceTable::with_namespace(
    std::uint64_t pages, Isolation isolation) const {
  Record next = record_;
  const auto entry = std::ranges::find(next.entries, 0U, &Entry::pages);
  const auto id = static_cast<std::uint8_t>(entry - next.entries.begin() + 1);
  *entry = {pages};
  for (std::uint64_t chunk = 1, held = 0; held < pages; ++chunk) {
    if (next.owners[chunk] != 0) continue;
    next.owners[chunk] = id;
    held += next.chunk_pages;
  }
  if (isolation != Isolation::kNone) {
    unsigned tenant = 1;
    while (std::ranges::count(next.tenants, tenant, tenant_in) != 0) ++tenant;
    next.tenants[id - 1] = code_for(isolation, tenant);
  }
  return {next, id};
}

// Whatever is left in unused pages will be erased first.
Refusal NamespaceTable::judge(std::uint64_t pages, Isolation isolation) const {
  if (!can_isolate()) return Refusal::kNone;
  const Record next = with_namespace(pages, isolation).first;
  const Tenancy tenancy = tenancy_of(describe_all(next), next.chunk_pages);
  const Refusal refusal =
      tenancy.chunk_shift == 0 ? Refusal::kNone : check_tenancy(*device_, tenancy);
  return refusal == Refusal::kHoldsData ? Refusal::kNone : refusal;
}

void NamespaceTable::require_room(std::uint64_t bytes, Isolation isolation) const {
  if (const std::string lack = lack_of_entry(isolation); !lack.empty()) throw InputError(lack);
  const bool has_chunks = bytes <= free_chunk_pages() * kPageBytes;
  Refusal refusal = has_chunks ? judge(pages_for(bytes), isolation) : Refusal::kNone;
  if (has_chunks && refusal == Refusal::kNone) return;
  const std::uint64_t free = free_bytes(isolation);
  if (free == 0 && free_chunk_pages() != 0) refusal = judge(1, isolation);
  throw InputError(fmt::format(
      "{} bytes do not fit{}{}: {} are free, which is {} MiB", bytes,
      isolation == Isolation::kNone ? "" : fmt::format(" with isolation '{}'", name_of(isolation)),
      refusal != Refusal::kNone ? fmt::format(", since {}", omniflash::describe(refusal)) : "",
      free, free >> 20U));
}

Refusal NamespaceTable::tell_controller() {
  if (!divided_ || !can_isolate()) return Refusal::kNone;
  const Tenancy wanted = tenancy();
  const TenancyReport present = report_tenancy(*device_);
  const bool is_told = are_alike(present.tenancy, wanted);
  if (holds_unlisted_pages(present, list()) || (!is_told && may_hold_leftovers(present, wanted)))
    erase(unused_pages());
  if (is_told) return Refusal::kNone;
  const Refusal refusal = set_tenancy(*device_, wanted);
  drive_.flush();
  return refusal;
}

std::vector<PageRange> NamespaceTable::unused_pages() const {
  std::vector<PageRange> used;
  for (const Namespace& space : list())
    used.insert(used.end(), space.extents.begin(), space.extents.end());
  used.push_back({drive_pages(), 0});
  std::ranges::sort(used, {}, &PageRange::first_page);
  std::vector<PageRange> unused = around_table(used.front().first_page);
  for (std::size_t i = 1; i < used.size(); ++i) {
    const std::uint64_t first = used[i - 1].first_page + used[i - 1].pages;
    if (first != used[i].first_page) unused.push_back({first, used[i].first_page - first});
  }
  return unused;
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
    const std::uint64_t pages = record.entries[id - 1].pages;
    const std::uint8_t code = record.tenants[id - 1];
    const bool is_tenant = pages != 0 && tenant_in(code) != 0 &&
                           isolation_in(code) != Isolation::kNone &&
                           isolation_in(code) <= Isolation::kChannel &&
                           std::ranges::count(record.tenants, tenant_in(code), tenant_in) == 1;
    if (pages > held || (code != 0 && !is_tenant)) return false;
  }
  return true;
}

Namespace NamespaceTable::describe(const Record& record, std::uint32_t id) const {
  const Entry& entry = record.entries[id - 1];
  Namespace space{id, {entry.name.data(), strnlen(entry.name.data(), entry.name.size())}};
  space.birth = entry.birth;
  space.isolation = isolation_in(record.tenants[id - 1]);
  space.tenant = tenant_in(record.tenants[id - 1]);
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

std::vector<Namespace> NamespaceTable::describe_all(const Record& record) const {
  std::vector<Namespace> all;
  for (std::uint32_t id = 1; id <= record.entries.size(); ++id) {
    if (record.entries[id - 1].pages != 0) all.push_back(describe(record, id));
  }
  return all;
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
