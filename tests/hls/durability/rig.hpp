// A tiny model drive that can be stopped at any event, with a record of what each page may hold.
// Unless it is in an image, its memory reorders whatever no fence orders.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "driver/abi/placement.hpp"
#include "driver/abi/tenancy.hpp"
#include "driver/base/error.hpp"
#include "driver/base/wall_clock.hpp"
#include "driver/queue_pair.hpp"
#include "sim/model/audit.hpp"
#include "sim/model/health.hpp"
#include "sim/model/model_device.hpp"
#include "sim/model/sim_transport.hpp"
#include "tests/support/faults.hpp"

namespace omniflash::test {

// 4 planes of 8 blocks of 8 pages, in stripes of 3+1 and nearly as full as is allowed, with
// changes.
sim::Profile tiny_profile(const std::vector<std::string>& changes = {});

// The versions that a page may hold. They differ while a write is in flight. Version 0 is zeros.
struct Promise {
  std::uint32_t acknowledged = 0;
  std::uint32_t offered = 0;
};

class Rig {
 public:
  Rig(const sim::Profile& profile, const std::string& policy, const sim::Scrambling& how = {});
  // `promises` must outlive the rig.
  Rig(const std::filesystem::path& image, const std::string& policy, std::span<Promise> promises);
  // The drive after `before` has lost power now.
  Rig(Rig& before, std::uint64_t seed);

  // Each constructor leaves this to the caller, who may want to watch it.
  void recover();

  // These wait for the command. A read is checked, and counts in `wrong_pages`.
  Status read(std::uint32_t first, std::uint32_t pages = 1);
  Status write(std::uint32_t first, std::uint32_t pages = 1);
  Status trim(std::uint32_t first, std::uint32_t pages);
  // A compound command that loads the pages and has the device compute their CRC, which is checked.
  Status offload(std::uint32_t first, std::uint32_t pages);
  Status update(PlacementHandle handle);
  PlacementStatus placement();
  // Commands in flight go on meanwhile, and `each_event` is called after every event.
  Refusal divide(const Tenancy& tenancy, const std::function<void()>& each_event = {});
  TenancyReport tenancy();
  void write_all();
  // Reads page by page, and returns how many gave an error.
  std::uint32_t read_all();

  // Seeded reads, writes and trims, several at once, on the pages from `first` up. Stops early,
  // with commands still in flight, and returns true at the first event after which `until` holds.
  bool work(std::mt19937_64& random, unsigned commands, std::uint32_t first = 0,
            const std::function<bool()>& until = {});
  // Waits for the commands in flight.
  void drain();
  // Runs until the drive has nothing left to do, scrubbing included, or until `until` holds.
  void settle(const std::function<bool()>& until = {});
  void request_repairs(std::span<const ftl::StripeId> stripes);

  ftl::Ftl& ftl() { return controller_.ftl(); }
  sim::ControllerCosts& costs() { return controller_.costs; }
  // With every write landed that the FTL has sent.
  sim::Card& card() {
    controller_.ftl_memory_port().land_all();
    return *card_;
  }
  std::uint64_t ignored_fences() { return controller_.ftl_memory_port().ignored_fences(); }
  bool has_writes_in_flight() { return controller_.ftl_memory_port().holds_writes(); }
  sim::Nand& nand() { return device_.nand(); }
  sim::Media& media() { return card_->store().media(); }
  sim::Health health() { return sim::read_health(card()); }
  sim::Audit audit() { return sim::audit_drive(card(), ftl()); }
  std::uint32_t capacity() const { return card_->config().capacity_pages; }

  // The handle of a write that begins at a page. With this, work() also updates handles.
  std::function<PlacementHandle(std::uint32_t)> handle_for;
  // With this, work() reads where it may not write.
  std::function<bool(std::uint32_t)> may_change;
  Status refusal = Status::kWriteProtected;  // the only way in which a write may fail
  std::uint64_t wrong_pages = 0;
  std::uint64_t failed_reads = 0;
  std::uint64_t failed_writes = 0;

 private:
  struct InFlight {
    Opcode opcode;
    std::uint32_t first;
    std::uint32_t pages;
  };

  Rig(std::unique_ptr<sim::Card> card, std::span<Promise> promises);
  std::uint16_t start(Opcode opcode, std::uint32_t first, std::uint32_t pages,
                      std::span<const std::byte> record = {});
  void fill_offload(Command& command, std::uint32_t first, std::uint32_t pages);
  template <typename Record>
  Record query(Opcode opcode);
  Status finish(std::uint16_t id);
  void step();
  void complete(const Completion& completion);
  void check_read(std::uint16_t id, const InFlight& read);
  void check_offload(std::uint16_t id, const InFlight& offload);
  bool overlaps_flight(std::uint32_t first, std::uint32_t pages) const;

  WallClock clock_;
  std::unique_ptr<sim::Card> card_;
  sim::Controller controller_;
  sim::ModelDevice device_;
  sim::SimTransport transport_;
  std::optional<QueuePair> pair_;
  std::vector<Promise> own_promises_;
  std::span<Promise> promises_;
  std::uint32_t last_version_ = 0;
  std::map<std::uint16_t, InFlight> in_flight_;
  std::map<std::uint16_t, Completion> ended_;
  Nanos last_completion_ = 0;
};

// Reads everything and audits. Fails the test unless all is right.
void expect_whole(Rig& rig);
// The first checks that the sweeps make after a cut, for tests that plant a fault.
bool comes_back_whole(Rig& before, std::uint64_t seed);

}  // namespace omniflash::test
