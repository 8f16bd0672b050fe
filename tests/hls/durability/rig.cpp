#include "tests/hls/durability/rig.hpp"

#include <gtest/gtest.h>

#include "driver/commands.hpp"

namespace omniflash::test {
namespace {

constexpr std::uint16_t kDepth = 8;
constexpr std::uint32_t kMostPages = 8;
constexpr std::size_t kWorkDepth = 4;
constexpr Opcode kOffload = compute_opcode(KernelId::kCrc32c);
constexpr Nanos kPatienceNs = 60'000'000'000;

// Each command has its pages, and one more for the records of a compound one.
constexpr CardAddress buffer_of(std::uint32_t id) {
  return CardAddress{id + 1} * (kMostPages + 1) * kPageBytes;
}
constexpr CardAddress records_of(std::uint32_t id) { return buffer_of(id + 1) - kPageBytes; }

CardOptions card_options(const std::string& policy) {
  return {.policy = policy, .shared_bytes = buffer_of(kDepth), .lasting = true};
}

void fill_version(std::byte* data, std::uint32_t page, std::uint32_t version) {
  if (version != 0) return sim::fill_pattern(data, page, version);
  std::memset(data, 0, kPageBytes);
}

bool holds_version(const std::byte* data, std::uint32_t page, std::uint32_t version) {
  std::byte expected[kPageBytes];
  fill_version(expected, page, version);
  return std::memcmp(data, expected, kPageBytes) == 0;
}

}  // namespace

sim::Profile tiny_profile(const std::vector<std::string>& changes) {
  std::vector<std::string> all{"channels=4",         "planes_per_channel=1", "blocks_per_plane=8",
                               "pages_per_block=8",  "stripe_width=4",       "export_share=0.33",
                               "buffer_bytes=32KiB", "wear_spread=3"};
  all.insert(all.end(), changes.begin(), changes.end());
  return sim::load_profile("small", all);
}

Rig::Rig(std::unique_ptr<sim::Card> card, std::span<Promise> promises)
    : card_(std::move(card)),
      controller_(*card_),
      device_(*card_, controller_),
      transport_(device_, *card_, clock_),
      own_promises_(capacity()),
      promises_(promises.empty() ? own_promises_ : promises) {
  for (const Promise& promise : promises_) {
    last_version_ = std::max({last_version_, promise.acknowledged, promise.offered});
  }
}

Rig::Rig(const sim::Profile& profile, const std::string& policy, const sim::Scrambling& how)
    : Rig(std::make_unique<sim::Card>(profile, card_options(policy)), {}) {
  controller_.ftl_memory_port().scramble(how);
}

Rig::Rig(const std::filesystem::path& image, const std::string& policy, std::span<Promise> promises)
    : Rig(std::make_unique<sim::Card>(std::make_unique<sim::Image>(image), card_options(policy)),
          promises) {}

Rig::Rig(Rig& before, std::uint64_t seed)
    : Rig(before.card_->profile(), before.card_->options().policy, {.seed = seed}) {
  cut_power(*before.card_, before.nand(), *card_, seed);
  before.controller_.ftl_memory_port().tear(card_->memory(), card_->layout().ftl.header, seed);
  std::ranges::copy(before.promises_, promises_.begin());
  last_version_ = before.last_version_;
  handle_for = before.handle_for;
}

void Rig::recover() {
  while (!controller_.ready()) step();
  pair_.emplace(transport_, 0, 0, kDepth);
  enable_device(transport_);
}

void Rig::fill_offload(Command& command, std::uint32_t first, std::uint32_t pages) {
  const CardAddress records = records_of(command.id);
  const Segment segments[] = {
      {SegmentKind::kLoad, pages * kPageBytes, buffer_of(command.id), first},
      {SegmentKind::kInput, pages * kPageBytes, buffer_of(command.id)}};
  std::memcpy(&transport_.memory()[records + 64], segments, sizeof segments);
  transport_.to_device(records + 64, sizeof segments);
  command.compute = {records, records + 64, records + 128, 64, 2};
}

std::uint16_t Rig::start(Opcode opcode, std::uint32_t first, std::uint32_t pages,
                         std::span<const std::byte> record) {
  std::uint16_t id = 0;
  while (in_flight_.contains(id)) ++id;
  if (in_flight_.empty()) last_completion_ = device_.now();
  in_flight_[id] = {opcode, first, pages};
  for (std::uint32_t i = 0; i < pages; ++i) {
    if (opcode == Opcode::kWriteZeroes) promises_[first + i].offered = 0;
    if (opcode != Opcode::kWrite) continue;
    promises_[first + i].offered = ++last_version_;
    fill_version(&transport_.memory()[buffer_of(id) + i * kPageBytes], first + i, last_version_);
  }
  if (opcode == Opcode::kWrite) transport_.to_device(buffer_of(id), pages * kPageBytes);
  if (!record.empty()) {
    std::ranges::copy(record, &transport_.memory()[buffer_of(id)]);
    transport_.to_device(buffer_of(id), record.size());
  }
  Command command = io_command(opcode, first, pages, buffer_of(id));
  command.id = id;
  if (opcode == Opcode::kWrite && handle_for) name_handle(command, handle_for(first));
  if (opcode == Opcode::kUpdateHandle) command.io.handle = std::exchange(command.io.first_page, 0);
  if (opcode == kOffload) fill_offload(command, first, pages);
  pair_->submit(command);
  return id;
}

void Rig::step() {
  const Nanos limit = last_completion_ + kPatienceNs;
  device_.run_until(std::min(device_.next_event(), limit), 0);
  if (device_.now() == limit) throw Error("the drive hangs");
  while (device_.pending() != 0) complete(pair_->poll().value());
}

void Rig::complete(const Completion& completion) {
  const InFlight command = in_flight_.extract(completion.id).mapped();
  const Status status = status_of(ended_[completion.id] = completion);
  const bool reads = command.opcode == Opcode::kRead || command.opcode == kOffload;
  last_completion_ = device_.now();
  if (command.opcode == Opcode::kSetTenancy) {
    EXPECT_EQ(status == Status::kSuccess, completion.result == 0);
  } else if (status != Status::kSuccess) {
    EXPECT_EQ(status, reads ? Status::kUnrecoveredRead : refusal);
    ++(reads ? failed_reads : failed_writes);
  } else if (reads) {
    check_read(completion.id, command);
    if (command.opcode == kOffload) check_offload(completion.id, command);
  } else {
    for (Promise& promise : promises_.subspan(command.first, command.pages)) {
      promise.acknowledged = promise.offered;
    }
  }
}

// Once a write that was never acknowledged has been seen to count or not, that must not change.
void Rig::check_read(std::uint16_t id, const InFlight& read) {
  transport_.from_device(buffer_of(id), read.pages * kPageBytes);
  for (std::uint32_t i = 0; i < read.pages; ++i) {
    const std::byte* data = &transport_.memory()[buffer_of(id) + i * kPageBytes];
    Promise& promise = promises_[read.first + i];
    if (holds_version(data, read.first + i, promise.acknowledged)) {
      promise.offered = promise.acknowledged;
    } else if (holds_version(data, read.first + i, promise.offered)) {
      promise.acknowledged = promise.offered;
    } else {
      ++wrong_pages;
    }
  }
}

void Rig::check_offload(std::uint16_t id, const InFlight& offload) {
  ResultRecord record;
  transport_.from_device(records_of(id), sizeof record);
  std::memcpy(&record, &transport_.memory()[records_of(id)], sizeof record);
  const std::byte* checked = &transport_.memory()[buffer_of(id)];
  EXPECT_EQ(record.kernel.value, sim::crc32c_of(checked, offload.pages * kPageBytes));
}

Status Rig::finish(std::uint16_t id) {
  while (in_flight_.contains(id)) step();
  return status_of(ended_.at(id));
}

Status Rig::read(std::uint32_t first, std::uint32_t pages) {
  return finish(start(Opcode::kRead, first, pages));
}
Status Rig::write(std::uint32_t first, std::uint32_t pages) {
  return finish(start(Opcode::kWrite, first, pages));
}
Status Rig::trim(std::uint32_t first, std::uint32_t pages) {
  return finish(start(Opcode::kWriteZeroes, first, pages));
}
Status Rig::offload(std::uint32_t first, std::uint32_t pages) {
  return finish(start(kOffload, first, pages));
}

Status Rig::update(PlacementHandle handle) {
  return finish(start(Opcode::kUpdateHandle, handle, 0));
}

template <typename Record>
Record Rig::query(Opcode opcode) {
  const std::uint16_t id = start(opcode, 0, 0);
  EXPECT_EQ(finish(id), Status::kSuccess);
  Record record;
  transport_.from_device(buffer_of(id), sizeof record);
  std::memcpy(&record, &transport_.memory()[buffer_of(id)], sizeof record);
  return record;
}

PlacementStatus Rig::placement() { return query<PlacementStatus>(Opcode::kPlacementStatus); }

Refusal Rig::divide(const Tenancy& tenancy, const std::function<void()>& each_event) {
  const std::uint16_t id = start(Opcode::kSetTenancy, 0, 0, std::as_bytes(std::span(&tenancy, 1)));
  while (in_flight_.contains(id)) {
    step();
    if (each_event) each_event();
  }
  return static_cast<Refusal>(ended_.at(id).result);
}

TenancyReport Rig::tenancy() { return query<TenancyReport>(Opcode::kTenancy); }

void Rig::write_all() {
  for (std::uint32_t first = 0; first < capacity(); first += kMostPages) {
    write(first, std::min(kMostPages, capacity() - first));
  }
}

std::uint32_t Rig::read_all() {
  drain();
  std::uint32_t errors = 0;
  for (std::uint32_t page = 0; page < capacity(); ++page) errors += read(page) != Status::kSuccess;
  return errors;
}

bool Rig::overlaps_flight(std::uint32_t first, std::uint32_t pages) const {
  return std::ranges::any_of(in_flight_, [&](const auto& entry) {
    return first < entry.second.first + entry.second.pages && entry.second.first < first + pages;
  });
}

bool Rig::work(std::mt19937_64& random, unsigned commands, std::uint32_t first,
               const std::function<bool()>& until) {
  for (; commands != 0; --commands) {
    const std::uint32_t page = first + random() % (capacity() - first);
    const std::uint32_t longest = random() % 2 == 0 ? 2 : kMostPages;
    const std::uint32_t pages = std::min<std::uint32_t>(1 + random() % longest, capacity() - page);
    const std::uint64_t kind = random() % 10;
    while (in_flight_.size() == kWorkDepth || overlaps_flight(page, pages)) {
      step();
      if (until && until()) return true;
    }
    if (handle_for && random() % 30 == 0) {
      start(Opcode::kUpdateHandle, handle_for(page), 0);
      continue;
    }
    // A refused write may have changed its pages, and a second would hide which version they hold.
    const bool writes = kind < 7 && failed_writes == 0 &&
                        (!may_change || (may_change(page) && may_change(page + pages - 1)));
    start(!writes ? Opcode::kRead : kind == 0 ? Opcode::kWriteZeroes : Opcode::kWrite, page, pages);
  }
  drain();
  return false;
}

void Rig::drain() {
  while (!in_flight_.empty()) step();
}

void Rig::settle(const std::function<bool()>& until) {
  drain();
  while (device_.next_event() != kNever && !(until && until())) step();
}

void Rig::request_repairs(std::span<const ftl::StripeId> stripes) {
  EXPECT_EQ(controller_.request_repairs(stripes, device_.now()), stripes.size());
}

void expect_whole(Rig& rig) {
  rig.read_all();
  EXPECT_EQ(rig.failed_reads, 0U);
  EXPECT_EQ(rig.wrong_pages, 0U);
  const sim::Audit audit = rig.audit();
  EXPECT_EQ(audit.map_errors, 0U);
  EXPECT_EQ(audit.damaged_pages, 0U);
  EXPECT_TRUE(audit.lost_pages.empty());
}

bool comes_back_whole(Rig& before, std::uint64_t seed) {
  Rig rig(before, seed);
  if (!sim::find_ram_damage(rig.card()).empty()) return false;
  rig.recover();
  return rig.audit().clean() && rig.read_all() == 0 && rig.wrong_pages == 0;
}

}  // namespace omniflash::test
