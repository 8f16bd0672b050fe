#include "host/open/tenant_repair.hpp"

#include <fmt/core.h>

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

bool has_lost_first_entries(const sim::Card& card) {
  return sim::image::Losses(card, card.image()->damage()).is_lost(card.layout().ftl.stamps, 1);
}

// Whether the newest table may have gone with the write buffer. The log's map would have named it.
bool table_may_be_old(const sim::Card& card) {
  if (card.profile().is_log() && !has_lost_first_entries(card)) return false;
  const sim::image::Losses losses(card, card.image()->damage());
  const std::uint64_t bytes = std::uint64_t{card.config().buffer_pages} * sizeof(ftl::BufferSlot);
  for (std::uint64_t at = 0; at < bytes; at += kPageBytes) {
    if (losses.is_lost(card.layout().ftl.slots + at, 1)) return true;
  }
  return false;
}

// An old table may put a deleted namespace's name on a later one's pages, and leave others out.
// So no host is to find one by its name, and nothing is to be erased for being unlisted.
std::optional<std::string> distrust(block::NamespaceTable& table, block::BlockDevice& drive) try {
  if (table.divided()) {
    for (const block::Namespace& space : table.list()) {
      const std::string marked = fmt::format("recovered-{}-{}", space.id, space.name);
      table.rename(space.name, marked.substr(0, block::kLongestName));
    }
  }
  table.follow_controller();
  if (table.divided()) {
    table.adopt_unlisted("recovered-rest");
    return "the namespace table may be an old one, so each namespace is now called recovered-N or "
           "the like, and may hold another's data; look at it before `omniflash namespace rename`";
  }
  constexpr PageRange kTablesChunk{0, block::kLeastChunkPages};
  if (block::holds_data(drive, kTablesChunk)) return std::nullopt;
  return "if the drive had namespaces, their table is lost, and `default` has the data of them all";
} catch (const Error& error) {
  return fmt::format(
      "the namespace table may be an old one, so a namespace may hold another's data, and it could "
      "not be changed: {}",
      error.what());
}

}  // namespace

void restore_listed_tenants(sim::Card& card) {
  if (!card.image()->raw() || !sim::lacks_tenants(card)) return;
  DriveAtRest drive(card);
  const auto table = table_on(drive, nullptr);
  if (!table || table->tenancy().chunk_shift == 0) return;
  sim::restore_tenants(card, table->tenancy(),
                       table_may_be_old(card) ? std::vector<PageRange>{} : table->unused_pages());
}

std::optional<std::string> restore_table(const BlockDrive& drive) try {
  const sim::Card& card = drive.backend().card();
  const bool may_be_old = table_may_be_old(card);
  if (drive.holds_files() || !(may_be_old || has_lost_first_entries(card))) return std::nullopt;
  block::NamespaceTable table(drive.blocks(), &drive.device());
  if (may_be_old) return distrust(table, drive.blocks());
  if (!table.follow_controller()) return std::nullopt;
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
