#include "sim/model/nand/nand.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "sim/model/nand/dies.hpp"

namespace omniflash::sim {
namespace {

void require(bool holds, const char* message) {
  if (!holds) [[unlikely]]
    throw std::logic_error(message);
}

// A spare is about this much smaller than its page.
constexpr std::uint32_t kSpareTransferDivisor = 16;

}  // namespace

Nand::Nand(Card& card)
    : config_(card.config()),
      store_(card.store()),
      card_(card.memory().data()),
      mover_(card.profile(), card.memory_timing()),
      arrays_(config_.channels * config_.planes_per_channel),
      channels_(config_.channels),
      registers_(arrays_.size() * 2),
      programmed_(arrays_.size() * config_.blocks_per_plane) {
  if (card.profile().is_log()) dies_ = std::make_unique<Dies>(card, counts_);
}

Nand::~Nand() = default;

std::uint64_t Nand::drive_page(const FlashOp& op, std::uint32_t page) const {
  return std::uint64_t{op.plane} * config_.blocks_per_plane * config_.pages_per_block + page;
}

Nanos Nand::array_time(const FlashOp& op) const {
  const FlashTiming& timing = config_.timing;
  const auto pick = [&](std::uint32_t page, Nanos fast, Nanos slow) {
    return fast != slow && is_slow_page(page % config_.pages_per_block) ? slow : fast;
  };
  if (op.untimed) return 0;
  if (op.kind == FlashOpKind::kErase) return timing.erase_ns;
  if (op.kind == FlashOpKind::kProgram)
    return pick(op.page, timing.program_ns, timing.slow_program_ns);
  const Nanos sense = pick(op.page, timing.read_ns, timing.slow_read_ns);
  if (op.kind == FlashOpKind::kSense) return sense;
  return sense + pick(op.target_page, timing.program_ns, timing.slow_program_ns);
}

void Nand::start(const FlashOp& op, Nanos now) {
  if (dies_) {
    dies_->start(op, now);
    dies_due_ = dies_->next_event();
  } else {
    begin(op, now);
  }
  if (observer_) observer_(op);
}

void Nand::begin(const FlashOp& op, Nanos now) {
  Array& array = arrays_.at(op.plane);
  switch (op.kind) {
    case FlashOpKind::kUnload:
    case FlashOpKind::kUnloadSpare:
    case FlashOpKind::kLoad:
      return start_transfer(op, now);
    case FlashOpKind::kSuspend:
      return suspend(op, now);
    case FlashOpKind::kResume:
      require(array.paused, "NAND: resume with nothing suspended");
      array.paused = false;
      return start_array(array.suspended, now + array.remaining, now);
    default:
      if (!store_.is_blank()) __builtin_prefetch(&store_.stand_in(drive_page(op, op.page)));
      require(!array.paused || op.kind == FlashOpKind::kSense, "NAND: only reads run in a suspend");
      if (op.kind == FlashOpKind::kProgram) take_copy(register_of(op));
      return start_array(op, now + array_time(op), op.untimed ? now : mover_.move(op.kind, now));
  }
}

void Nand::start_array(const FlashOp& op, Nanos until, Nanos moved_at) {
  Array& array = arrays_[op.plane];
  require(!array.busy, "NAND: an operation was issued to a busy plane");
  array.busy = true;
  array.running = op;
  array.until = until;
  events_.push({std::max(until, moved_at), op.plane, array.generation, Ends::kArray});
}

void Nand::start_transfer(const FlashOp& op, Nanos now) {
  Channel& channel = channels_[op.plane % config_.channels];
  const Array& array = arrays_[op.plane];
  require(!channel.busy, "NAND: a transfer was issued to a busy channel");
  if (array.busy && array.running.kind != FlashOpKind::kErase) {
    require(array.running.reg != op.reg,
            "NAND: a transfer uses a register that the array is using");
  }
  require(!array.busy || config_.registers == 2 || config_.suspend,
          "NAND: with one register, a transfer cannot overlap the array's work");
  channel = {true, op};
  if (!store_.is_blank()) __builtin_prefetch(card_ + op.data);
  Nanos duration = config_.timing.transfer_ns;
  if (op.kind == FlashOpKind::kUnloadSpare) duration /= kSpareTransferDivisor;
  events_.push({std::max(now + duration, mover_.move(op.kind, now)), op.plane, 0, Ends::kChannel});
}

void Nand::suspend(const FlashOp& op, Nanos now) {
  Array& array = arrays_[op.plane];
  require(config_.suspend && !array.paused, "NAND: this suspend is not possible");
  const Nanos paused_at = now + config_.timing.suspend_ns;
  const Nanos in_turn_at = mover_.move(op.kind, now);
  if (!array.busy || array.until <= paused_at)
    return events_.push({in_turn_at, op.plane, 0, Ends::kRefusal});
  array.suspended = array.running;
  array.remaining = array.until - paused_at;
  events_.push({std::max(paused_at, in_turn_at), op.plane, ++array.generation, Ends::kSuspend});
}

bool Nand::finish(FlashDone& done) {
  if (dies_) {
    const bool reported = dies_->finish(done);
    dies_due_ = dies_->next_event();
    return reported;
  }
  const Event event = events_.top();
  events_.pop();
  Array& array = arrays_[event.plane];
  done = {FlashOpKind::kSuspend, 0, FlashStatus::kOk, event.plane};
  if (event.what == Ends::kChannel) {
    Channel& channel = channels_[event.plane % config_.channels];
    channel.busy = false;
    done.kind = channel.running.kind;
    done.reg = channel.running.reg;
    if (done.kind == FlashOpKind::kLoad) {
      finish_load(channel.running);
    } else {
      done.status = finish_unload(channel.running, done.spare);
    }
  } else if (event.what == Ends::kArray) {
    if (event.generation != array.generation) return false;
    array.busy = false;
    const FlashStatus status =
        finish_array(array.running) ? FlashStatus::kOk : FlashStatus::kFailed;
    done = {array.running.kind, array.running.reg, status, event.plane};
  } else if (event.what == Ends::kSuspend) {
    array.busy = false;
    array.paused = true;
  } else {
    done.status = FlashStatus::kTooLate;
  }
  return true;
}

void Nand::sense(const FlashOp& op) {
  if (store_.is_blank()) return;
  Register& reg = register_of(op);
  const std::uint64_t page = drive_page(op, op.page);
  if (store_.holds_whole_pages()) {
    reg.sensed = page;
  } else {
    reg.stand_in = store_.stand_in(page);
  }
}

void Nand::take_copy(Register& reg) {
  if (reg.sensed != kNoPage) store_.read(std::exchange(reg.sensed, kNoPage), reg.data, reg.spare);
}

// Copyback passes no ECC, so the errors of the old copy are among those of the new one.
bool Nand::program(const FlashOp& op, std::uint32_t page) {
  const std::uint32_t block = op.plane * config_.blocks_per_plane + page / config_.pages_per_block;
  const std::uint32_t offset = page % config_.pages_per_block;
  require(programmed_[block] == 0 || offset == programmed_[block],
          "NAND: a block must be programmed in order, once");
  programmed_[block] = offset + 1;
  ++counts_.programs;
  if (store_.is_blank()) return true;
  Register& reg = register_of(op);
  if (!store_.holds_whole_pages()) {
    // Memory that is only ever read costs nothing, and a timing run's pages are all zeros.
    StandIn& cell = store_.stand_in(drive_page(op, page));
    if (cell != reg.stand_in) cell = reg.stand_in;
    return true;
  }
  take_copy(reg);
  Register& other = registers_[op.plane * 2U + 1 - op.reg];
  if (other.sensed == drive_page(op, page)) take_copy(other);
  Media& media = store_.media();
  if (media.is_dead(op.plane)) return false;
  const bool failed = !store_.is_erased(drive_page(op, page)) || media.program_fails(block);
  const std::uint32_t errors = failed ? kHopelessErrors : media.new_bit_errors(block);
  reg.spare.bit_errors = std::min(reg.spare.bit_errors, kHopelessErrors) + errors;
  store_.program(drive_page(op, page), reg.data, reg.spare);
  return !failed;
}

bool Nand::erase(const FlashOp& op) {
  const std::uint32_t in_plane = op.page / config_.pages_per_block;
  const std::uint32_t block = op.plane * config_.blocks_per_plane + in_plane;
  ++counts_.erases;
  if (store_.holds_whole_pages() && store_.media().erase_fails(block)) return false;
  programmed_[block] = 0;
  for (const unsigned reg : {0U, 1U}) take_copy(registers_[op.plane * 2U + reg]);
  store_.erase(drive_page(op, in_plane * config_.pages_per_block));
  return true;
}

bool Nand::finish_array(const FlashOp& op) {
  if (op.kind == FlashOpKind::kErase) return erase(op);
  if (op.kind != FlashOpKind::kProgram) sense(op);
  if (op.kind == FlashOpKind::kSense) return !store_.media().is_dead(op.plane);
  return program(op, op.kind == FlashOpKind::kProgram ? op.page : op.target_page);
}

void Nand::finish_load(const FlashOp& op) {
  if (store_.is_blank()) return;
  Register& reg = register_of(op);
  if (!store_.holds_whole_pages()) {
    std::memcpy(&reg.stand_in, card_ + op.data, sizeof(StandIn));
    return;
  }
  reg.sensed = kNoPage;
  std::memcpy(&reg.spare, card_ + op.spare, sizeof(Spare));
  std::memcpy(reg.data, card_ + op.data, kPageBytes);
}

FlashStatus Nand::finish_unload(const FlashOp& op, SpareHeader& header) {
  if (store_.is_blank()) return FlashStatus::kOk;
  Register& reg = register_of(op);
  if (!store_.holds_whole_pages()) {
    std::memcpy(card_ + op.data, &reg.stand_in, sizeof(StandIn));
    return FlashStatus::kOk;
  }
  std::byte* data = op.kind == FlashOpKind::kUnload ? card_ + op.data : nullptr;
  if (reg.sensed != kNoPage) {
    store_.read(reg.sensed, data, reg.spare);
  } else if (data != nullptr) {
    std::memcpy(data, reg.data, kPageBytes);
  }
  if (reg.spare.bit_errors > config_.ecc_bits) {
    // What ECC gives up on must not pass for the page, even with a reader that ignores the status.
    std::memset(card_ + op.spare, 0xFF, sizeof(Spare));
    if (data != nullptr) std::memset(data, 0xFF, kPageBytes);
    return FlashStatus::kFailed;
  }
  std::memcpy(card_ + op.spare, &reg.spare, sizeof(Spare));
  std::memcpy(&header, &reg.spare, sizeof header);
  const bool damaged = data != nullptr && crc32c_of(data, kPageBytes) != reg.spare.crc;
  return damaged ? FlashStatus::kBadCrc : FlashStatus::kOk;
}

}  // namespace omniflash::sim
