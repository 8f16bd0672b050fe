#include "host/open/tenant_repair.hpp"

#include <algorithm>
#include <optional>

#include "driver/base/assert.hpp"
#include "host/block/namespaces.hpp"
#include "host/open/backend.hpp"
#include "sim/model/image/losses.hpp"
#include "sim/model/log/tenant_repair.hpp"

namespace omniflash {
namespace {

// Single pages of a drive whose controller has not started.
class DriveAtRest final : public block::BlockDevice {
 public:
  explicit DriveAtRest(sim::Card& card) : card_(card) {}

  std::uint64_t size_bytes() const override {
    return std::uint64_t{card_.config().capacity_pages} * kPageBytes;
  }
  void read(std::uint64_t offset, std::span<std::byte> target) override {
    OMNIFLASH_ASSERT(offset % kPageBytes == 0 && target.size() == kPageBytes);
    if (offset >= size_bytes() ||
        !sim::read_at_rest(card_, offset / kPageBytes, target.first<kPageBytes>())) {
      throw Error("the page cannot be read");
    }
  }
  void write(std::uint64_t /*offset*/, std::span<const std::byte> /*source*/) override { flush(); }
  void trim(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) override { flush(); }
  void flush() override { throw Error("the drive has not started"); }

 private:
  sim::Card& card_;
};

// A table that is damaged must not stop the rest of the repair.
std::optional<block::NamespaceTable> table_on(block::BlockDevice& drive, Device* device) try {
  block::NamespaceTable table(drive, device);
  return table.divided() ? std::optional(table) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

void restore_listed_tenants(sim::Card& card) {
  if (!card.image()->raw() || !sim::lacks_tenants(card)) return;
  DriveAtRest drive(card);
  const auto table = table_on(drive, nullptr);
  if (table && table->tenancy().chunk_shift != 0)
    sim::restore_tenants(card, table->tenancy(), table->unused_pages());
}

std::optional<std::string> restore_table(const BlockDrive& drive) try {
  const sim::Card& card = drive.backend().card();
  const sim::image::Losses losses(card, card.image()->damage());
  if (drive.holds_files() || !losses.is_lost(card.layout().ftl.stamps, 1) ||
      !block::NamespaceTable(drive.blocks(), &drive.device()).follow_controller()) {
    return std::nullopt;
  }
  return "the namespace table was rebuilt from the record of tenants, so a namespace may be called "
         "recovered-N, and one with no isolation may be gone";
} catch (const Error&) {
  return std::nullopt;
}

// A table that was copied from another drive may name a sequence that this one has not reached.
void trim_former_tenants(const BlockDrive& drive, std::span<const sim::image::Guess> guesses) {
  if (guesses.empty() || drive.holds_files() || drive.backend().controller().is_read_only()) return;
  const auto table = table_on(drive.blocks(), nullptr);
  if (!table) return;
  for (const block::Namespace& space : table->list()) {
    if (space.born_at() > drive.backend().controller().ftl().sequence) continue;
    for (const PageRange& extent : space.extents) {
      auto guess =
          std::ranges::lower_bound(guesses, extent.first_page, {}, &sim::image::Guess::page);
      for (; guess != guesses.end() && guess->page - extent.first_page < extent.pages; ++guess) {
        if (guess->sequence <= space.born_at())
          drive.blocks().trim(std::uint64_t{guess->page} * kPageBytes, kPageBytes);
      }
    }
  }
}

bool settle_listed_tenants(const BlockDrive& drive) {
  auto table = drive.holds_files() ? std::nullopt : table_on(drive.blocks(), &drive.device());
  if (!table) return false;
  try {
    table->finish_change();
  } catch (const Error&) {
    return false;
  }
  return !table->is_changing();
}

}  // namespace omniflash
