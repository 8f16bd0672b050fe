// When each operation ends. dies_contents.cpp has what it does.
#include "sim/model/nand/dies.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "sim/model/log/tables.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {

Dies::Dies(Card& card, Nand::Counts& counts)
    : card_(card),
      counts_(counts),
      config_(card.config()),
      shape_(log_settings(card.profile()).shape),
      timing_(log_settings(card.profile()).timing),
      store_(card.store()),
      mover_(card.profile(), card.memory_timing()),
      dies_(config_.channels * config_.planes_per_channel),
      channels_(config_.channels),
      blocks_(ftl::block_count(config_)) {
  for (Die& die : dies_) {
    die.buffer.resize(store_.holds_whole_pages() ? shape_.program_units() : 0);
    die.stand_ins.resize(shape_.program_units());
  }
  if (!config_.upkeep) return;
  const LogTables tables(card);
  for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
    blocks_[block].erase_count = tables.superblocks[tables.superblock_with(block)].erases;
  }
  store_.media().wear_as({card.profile().rated_erases, card.profile().bad_block_share},
                         blocks_.data(), card.tables().header->sequence);
}

void Dies::require(bool holds, const char* message) {
  if (!holds) [[unlikely]]
    throw std::logic_error(message);
}

Nanos Dies::duration_of(const FlashOp& work) const {
  return work.kind == FlashOpKind::kErase ? config_.timing.erase_ns : config_.timing.program_ns;
}

std::uint64_t Dies::first_page(const FlashOp& op) const {
  const std::uint64_t per_die = std::uint64_t{config_.blocks_per_plane} * config_.pages_per_block;
  std::uint64_t first = op.page;
  if (op.kind == FlashOpKind::kSense) first *= shape_.sense_units();
  if (op.kind == FlashOpKind::kProgram) first *= shape_.program_units();
  const std::uint32_t reach = op.kind == FlashOpKind::kErase ? config_.pages_per_block : 1;
  require(first + reach <= per_die, "NAND: an address lies beyond its die");
  return op.plane * per_die + first;
}

void Dies::start(const FlashOp& op, Nanos now) {
  Die& die = dies_.at(op.plane);
  switch (op.kind) {
    case FlashOpKind::kSense:
      return start_sense(die, op, now);
    case FlashOpKind::kUnload:
    case FlashOpKind::kLoad:
      return start_transfer(die, op, now);
    case FlashOpKind::kProgram:
    case FlashOpKind::kErase:
      return start_work(die, op, now);
    case FlashOpKind::kSuspend:
      return suspend(die, op, now);
    case FlashOpKind::kResume:
      require(die.state == Long::kPaused && !die.sensing, "NAND: this resume is not possible");
      return run_work(die, now + timing_.resume_ns);
    default:
      require(false, "NAND: these dies have no such operation");
  }
}

void Dies::start_sense(Die& die, const FlashOp& op, Nanos now) {
  require(!die.sensing && !die.loading && (die.state == Long::kNone || die.state == Long::kPaused),
          "NAND: a sense was issued to a busy die");
  require(op.reg < config_.registers && die.registers[op.reg].units == 0,
          "NAND: a sense needs a free register");
  require(op.target_page != 0 && op.target_page >> shape_.sense_units() == 0,
          "NAND: a sense must name units of its page");
  bool is_partial = true;
  for (std::uint32_t rest = op.target_page; rest != 0; rest >>= shape_.units_per_page) {
    is_partial = is_partial && std::popcount(rest & ftl::first_members(shape_.units_per_page)) < 2;
  }
  die.registers[op.reg].first = first_page(op);
  die.sensing = true;
  die.sense = op;
  const Nanos duration = is_partial ? timing_.partial_read_ns : config_.timing.read_ns;
  events_.push({now + duration, op.plane, 0, Ends::kSense});
}

void Dies::start_transfer(Die& die, const FlashOp& op, Nanos now) {
  Channel& channel = channels_[op.plane % config_.channels];
  require(!channel.busy, "NAND: a transfer was issued to a busy channel");
  if (op.kind == FlashOpKind::kLoad) {
    require(!die.sensing && die.state == Long::kNone, "NAND: a load was issued to a busy die");
    require(op.page == die.loaded && op.page < shape_.program_units(),
            "NAND: a program's units must be loaded in order");
    const std::uint64_t first = first_page(program_op(op.plane, ProgramUnit{op.target_page}));
    require(die.loaded == 0 || first == die.loads_at,
            "NAND: a program's loads must name one address");
    die.loads_at = first;
    die.loading = true;
  } else {
    require(op.page < shape_.sense_units() && (die.registers.at(op.reg).units >> op.page & 1U) != 0,
            "NAND: an unload of a unit that was not sensed");
  }
  channel = {true, op};
  // The emulator copies a unit through a register, in either direction, as it does for a copyback.
  const Nanos moved_at = mover_.move(FlashOpKind::kCopyback, now);
  events_.push(
      {std::max(now + config_.timing.transfer_ns, moved_at), op.plane, 0, Ends::kTransfer});
}

void Dies::start_work(Die& die, const FlashOp& op, Nanos now) {
  require(!die.sensing && !die.loading && die.state == Long::kNone,
          "NAND: a program or an erase was issued to a busy die");
  require(op.kind == FlashOpKind::kErase || die.loaded == shape_.program_units(),
          "NAND: a program needs all its pages");
  const std::uint64_t first = first_page(op);
  require(op.kind == FlashOpKind::kErase || first == die.loads_at,
          "NAND: a program must have the address of its loads");
  die.work = op;
  die.done_ns = die.suspends = 0;
  run_work(die, now);
}

void Dies::run_work(Die& die, Nanos from) {
  die.state = Long::kRunning;
  die.until = from + duration_of(die.work) - die.done_ns;
  events_.push({die.until, die.work.plane, die.generation, Ends::kWork});
}

// The work goes on to its next chance to stop.
void Dies::suspend(Die& die, const FlashOp& op, Nanos now) {
  require(config_.suspend && die.state <= Long::kRunning, "NAND: this suspend is not possible");
  if (die.state == Long::kNone) return events_.push({now, op.plane, 0, Ends::kRefusal});
  const Pausing pausing = die.work.kind == FlashOpKind::kErase ? timing_.erase : timing_.program;
  require(++die.suspends <= pausing.most, "NAND: too many suspends in one operation");
  const Nanos duration = duration_of(die.work);
  const Nanos left = std::min(die.until - std::min(die.until, now), duration - die.done_ns);
  Nanos done_ns = duration - left;
  if (pausing.every_ns != 0) done_ns += pausing.every_ns - done_ns % pausing.every_ns;
  if (done_ns + config_.timing.suspend_ns >= duration) {
    return events_.push({now, op.plane, 0, Ends::kRefusal});
  }
  die.state = Long::kStopping;
  die.done_ns = done_ns;
  const Nanos stops_at = die.until - (duration - done_ns);
  events_.push({stops_at + config_.timing.suspend_ns, op.plane, ++die.generation, Ends::kSuspend});
}

bool Dies::finish(FlashDone& done) {
  const Event event = events_.top();
  events_.pop();
  Die& die = dies_[event.die];
  done = {FlashOpKind::kSuspend, 0, FlashStatus::kOk, event.die};
  if (event.what == Ends::kTransfer) {
    Channel& channel = channels_[event.die % config_.channels];
    channel.busy = false;
    done.kind = channel.running.kind;
    done.reg = channel.running.reg;
    if (done.kind == FlashOpKind::kLoad) {
      load(die, channel.running);
    } else {
      done.status = unload(die, channel.running, done.spare);
    }
  } else if (event.what == Ends::kSense) {
    const bool is_dead = store_.media().is_dead(event.die);
    die.sensing = false;
    die.registers[die.sense.reg].units = is_dead ? 0 : die.sense.target_page;
    done = {FlashOpKind::kSense, die.sense.reg, is_dead ? FlashStatus::kFailed : FlashStatus::kOk,
            event.die};
  } else if (event.what == Ends::kWork) {
    if (event.generation != die.generation) return false;
    die.state = Long::kNone;
    done.kind = die.work.kind;
    if (!(done.kind == FlashOpKind::kErase ? erase(die) : program(die))) {
      done.status = FlashStatus::kFailed;
    }
  } else if (event.what == Ends::kSuspend) {
    die.state = Long::kPaused;
  } else {
    done.status = FlashStatus::kTooLate;
  }
  return true;
}

}  // namespace omniflash::sim
