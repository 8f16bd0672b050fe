// What the dies' operations do to the pages.
#include <cstring>

#include "sim/model/nand/dies.hpp"
#include "sim/model/nand/tear.hpp"

namespace omniflash::sim {

void Dies::load(Die& die, const FlashOp& op) {
  const std::byte* memory = card_.memory().data();
  die.loading = false;
  ++die.loaded;
  if (store_.is_blank()) return;
  if (!store_.holds_whole_pages()) {
    std::memcpy(&die.stand_ins[op.page], memory + op.data, sizeof(StandIn));
    return;
  }
  std::memcpy(&die.buffer[op.page].spare, memory + op.spare, sizeof(Spare));
  std::memcpy(die.buffer[op.page].data.data(), memory + op.data, kPageBytes);
}

FlashStatus Dies::unload(Die& die, const FlashOp& op, SpareHeader& header) {
  Register& reg = die.registers[op.reg];
  std::byte* data = &card_.memory()[op.data];
  reg.units &= ~ftl::bit(op.page);
  if (store_.is_blank()) return FlashStatus::kOk;
  if (!store_.holds_whole_pages()) {
    std::memcpy(data, &store_.stand_in(reg.first + op.page), sizeof(StandIn));
    return FlashStatus::kOk;
  }
  Spare spare;
  store_.read(reg.first + op.page, data, spare);
  const bool is_hopeless = spare.bit_errors > config_.ecc_bits;
  if (is_hopeless) {
    // What ECC gives up on must not pass for the page, even with a reader that ignores the status.
    std::memset(data, 0xFF, kPageBytes);
    std::memset(&spare, 0xFF, sizeof spare);
  }
  std::memcpy(&card_.memory()[op.spare], &spare, sizeof spare);
  card_.wrote(op.data, kPageBytes);
  if (is_hopeless) return FlashStatus::kFailed;
  std::memcpy(&header, &spare, sizeof header);
  return crc32c_of(data, kPageBytes) == spare.crc ? FlashStatus::kOk : FlashStatus::kBadCrc;
}

bool Dies::program(Die& die) {
  const std::uint64_t first = first_page(die.work);
  const std::uint32_t units = shape_.program_units();
  const std::uint32_t block = first / config_.pages_per_block;
  const std::uint32_t offset = first % config_.pages_per_block;
  std::uint16_t& written = blocks_[block].written;
  require(written == 0 || offset == written, "NAND: a block must be programmed in order, once");
  written = offset + units;
  die.loaded = 0;
  counts_.programs += units;
  if (store_.is_blank()) return true;
  if (!store_.holds_whole_pages()) {
    std::memcpy(&store_.stand_in(first), die.stand_ins.data(), units * sizeof(StandIn));
    return true;
  }
  Media& media = store_.media();
  if (media.is_dead(die.work.plane)) return false;
  bool failed = false;
  for (std::uint32_t unit = 0; unit < units && !failed; ++unit) {
    failed = !store_.is_erased(first + unit) || media.program_fails(block);
  }
  for (std::uint32_t unit = 0; unit < units; ++unit) {
    Loaded& page = die.buffer[unit];
    page.spare.bit_errors = failed ? kHopelessErrors : media.new_bit_errors(block);
    store_.program(first + unit, page.data.data(), page.spare);
  }
  return !failed;
}

bool Dies::erase(const Die& die) {
  const std::uint32_t block = first_page(die.work) / config_.pages_per_block;
  for (const Register& reg : die.registers) {
    require(reg.units == 0 || reg.first / config_.pages_per_block != block,
            "NAND: a block was erased while it was being read");
  }
  ++counts_.erases;
  if (store_.holds_whole_pages() && store_.media().erase_fails(block)) return false;
  blocks_[block].written = 0;
  ++blocks_[block].erase_count;
  store_.erase(std::uint64_t{block} * config_.pages_per_block);
  return true;
}

// A cut program can spoil any of its pages, since they share their cells. So can a cut between its
// loads, as the emulator stores each at once.
void Dies::tear(PageStore& store, std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  for (const Die& die : dies_) {
    const bool erases = die.state != Long::kNone && die.work.kind == FlashOpKind::kErase;
    const std::uint64_t first = erases ? first_page(die.work) : die.loads_at;
    if (erases) store.erase(first);
    for (std::uint32_t unit = 0; unit < (erases ? config_.pages_per_block : die.loaded); ++unit) {
      Loaded page = die.buffer[erases ? 0 : unit];
      if (erases) store_.read(first + unit, page.data.data(), page.spare);
      leave_torn(store, first + unit, page.data.data(), page.spare, random);
    }
  }
}

}  // namespace omniflash::sim
