#include "sim/rtl/board.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "driver/base/error.hpp"
#include "driver/base/output_file.hpp"
#include "sim/model/flash_plan.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint64_t kPicosPerNano = 1000;
constexpr int kResetCycles = 8;
// An input takes a clock to enter the design, and idle_o is a register.
constexpr std::uint64_t kSettleCycles = 3;
// A design that is busy for this long with nothing on any pin has hung. Time then jumps as if it
// were idle, so that the driver's time-out comes in seconds and not in hours.
constexpr std::uint64_t kHungCycles = std::uint64_t{1} << 18U;
constexpr int kRegisterPatienceCycles = 100;
// From a write's response until pending_o shows a doorbell. A host's next access is slower still.
constexpr int kDoorbellCycles = 3;
constexpr std::uint32_t kRegisterSpace = 0x2000;
// The type and length of an FST file's first block.
constexpr std::string_view kFstStart("\0\0\0\0\0\0\0\x01\x49", 9);

thread_local Board* current_board = nullptr;

template <typename Stream>
void read_into(Stream& stream, void* record) {
  const auto item = stream.read();
  std::memcpy(record, &item, sizeof item);
}

template <typename Record, unsigned Depth>
void write_from(Stream<Record, Depth>& stream, const void* record) {
  Record item;
  std::memcpy(&item, record, sizeof item);
  stream.write(item);
}

// Verilator's writer empties its file, which might be the drive's image, and aborts if it cannot
// seek in it.
void claim_waves_file(const std::string& path) {
  const auto refusal = [&](const char* reason) {
    return InputError(fmt::format("--waves {}: {}", path, reason));
  };
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) {
    if (!std::filesystem::is_regular_file(path, ignored)) throw refusal("is not a regular file");
    std::string start(kFstStart.size(), ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (start != kFstStart && std::filesystem::file_size(path, ignored) != 0) {
      throw refusal("would overwrite a file that is not a finished FST trace; choose another name");
    }
  }
  try {
    open_live_output(path, Readers::only_owner());  // waves show all the data that passes
  } catch (const std::filesystem::filesystem_error& error) {
    throw refusal(error.code().message().c_str());
  }
}

}  // namespace

Board::Board(Card& card, HlsStreams streams, const BoardOptions& options)
    : card_(card),
      streams_(streams),
      bus_(card),
      design_(card.has_flash() ? make_alveo_design() : make_smartssd_design()),
      period_ps_(std::max<std::int64_t>(2, std::llround(1e6 / card.profile().clock_mhz))),
      next_edge_ps_(period_ps_) {
  reset();
  during_access_ = options.during_access;
  if (options.waves.empty()) return;
  claim_waves_file(options.waves);
  design_->record_waves(options.waves);
}

Board& Board::current() { return *current_board; }

void Board::reset() {
  Design& top = *design_;
  *top.write_address.valid = *top.write_data.valid = *top.read_address.valid = 0;
  *top.write_response.ready = *top.read_data.ready = 1;
  *top.can_move = 0;
  *top.reset_n = 0;
  for (int cycle = 0; cycle < kResetCycles; ++cycle) clock();
  *top.reset_n = 1;
  bus_.clear();
  if (card_.has_flash()) {
    const CardLayout& at = card_.layout();
    for (const auto [offset, value] :
         emulator_for(card_.profile(), at.nand_pages, at.nand_spares)) {
      write_register(offset, value);
    }
  }
  stir();
  while (next_event() != kNever) clock();
  notice_streams();
}

void Board::clock() {
  current_board = this;
  now_ = next_edge_ps_ / kPicosPerNano;
  *design_->now = now_;
  const bool sound = design_->clock(next_edge_ps_, period_ps_);
  if (!sound && *design_->reset_n != 0) throw std::logic_error("an assertion failed in the RTL");
  next_edge_ps_ += period_ps_;
  ++cycles_;
  bus_.clock();
  if (crossed_) notice_streams();
  if (bus_.beats() != last_beats_) {
    last_beats_ = bus_.beats();
    last_progress_ = cycles_;
  }
}

void Board::stir() {
  next_edge_ps_ = std::max(next_edge_ps_, now_ * kPicosPerNano);
  settled_at_ = cycles_ + kSettleCycles;
  last_progress_ = cycles_;
}

std::uint16_t Board::movable_streams() const {
  const auto bit = [](HlsStream stream, bool set) {
    return static_cast<unsigned>(set) << static_cast<unsigned>(stream);
  };
  return bit(HlsStream::kFetched, !streams_.queues.fetched.full()) |
         bit(HlsStream::kFinished, !streams_.queues.finished.empty()) |
         bit(HlsStream::kJob, !streams_.compute_lane.jobs.empty()) |
         bit(HlsStream::kJobDone, !streams_.compute_lane.done.full()) |
         bit(HlsStream::kPageJob, !streams_.ftl_lane.jobs.empty()) |
         bit(HlsStream::kPageJobDone, !streams_.ftl_lane.done.full()) |
         bit(HlsStream::kFlashOp, !streams_.flash.ops.empty()) |
         bit(HlsStream::kFlashDone, !streams_.flash.done.full()) |
         bit(HlsStream::kDispatchMemory, !streams_.dispatch_memory.requests.empty()) |
         bit(HlsStream::kDispatchMemoryDone, !streams_.dispatch_memory.responses.full()) |
         bit(HlsStream::kFtlMemory, !streams_.ftl_memory.requests.empty()) |
         bit(HlsStream::kFtlMemoryDone, !streams_.ftl_memory.responses.full());
}

void Board::notice_streams() {
  const std::uint16_t movable = movable_streams();
  if (movable != *design_->can_move) stir();
  *design_->can_move = movable;
}

Nanos Board::next_event() const {
  const Nanos edge = next_edge_ps_ / kPicosPerNano;
  if (cycles_ < settled_at_) return edge;
  if (*design_->idle == 0) return cycles_ - last_progress_ < kHungCycles ? edge : kNever;
  if (*design_->waking == 0) return kNever;
  const auto ahead =
      static_cast<std::int32_t>(*design_->wake_at - static_cast<std::uint32_t>(now_));
  return std::max(edge, now_ + std::max(ahead, 0));
}

void Board::run(Nanos time) {
  const std::uint32_t was_pending = pending();
  for (crossed_ = false; !crossed_ && pending() == was_pending;) {
    const Nanos next = next_event();
    if (next > time || next == kNever) {
      if (time != kNever) now_ = std::max(now_, time);
      return;
    }
    if (*design_->idle != 0 && cycles_ >= settled_at_) {
      now_ = next;
      stir();
    }
    clock();
  }
}

void Board::clock_in_access() {
  clock();
  if (during_access_) during_access_();
}

// No valid or ready of the design's depends on an input within a clock, so each can be read before
// the edge that it applies to.
void Board::clock_until(const std::uint8_t* pin) {
  for (int cycle = 0; *pin == 0; ++cycle) {
    if (cycle == kRegisterPatienceCycles) throw std::logic_error("AXI-Lite: no answer");
    clock_in_access();
  }
}

template <typename Payload>
void Board::send(LiteChannel<Payload>& channel, std::uint32_t payload) {
  *channel.payload = static_cast<Payload>(payload);
  *channel.valid = 1;
  clock_until(channel.ready);
  clock_in_access();
  *channel.valid = 0;
}

std::uint32_t Board::read_register(std::uint32_t offset) {
  stir();
  send(design_->read_address, offset % kRegisterSpace);
  clock_until(design_->read_data.valid);
  const std::uint32_t value = *design_->read_data.payload;
  clock_in_access();
  stir();
  return value;
}

void Board::write_register(std::uint32_t offset, std::uint32_t value) {
  stir();
  send(design_->write_address, offset % kRegisterSpace);
  send(design_->write_data, value);
  clock_until(design_->write_response.valid);
  for (int cycle = 0; cycle < kDoorbellCycles; ++cycle) clock_in_access();
  stir();
}

void Board::pop(HlsStream stream, void* record) {
  crossed_ = true;
  if (stream == HlsStream::kFinished) read_into(streams_.queues.finished, record);
  if (stream == HlsStream::kJob) read_into(streams_.compute_lane.jobs, record);
  if (stream == HlsStream::kPageJob) read_into(streams_.ftl_lane.jobs, record);
  if (stream == HlsStream::kFlashOp) read_into(streams_.flash.ops, record);
  if (stream == HlsStream::kDispatchMemory) read_into(streams_.dispatch_memory.requests, record);
  if (stream == HlsStream::kFtlMemory) read_into(streams_.ftl_memory.requests, record);
}

void Board::push(HlsStream stream, const void* record) {
  crossed_ = true;
  if (stream == HlsStream::kFetched) write_from(streams_.queues.fetched, record);
  if (stream == HlsStream::kJobDone) write_from(streams_.compute_lane.done, record);
  if (stream == HlsStream::kPageJobDone) write_from(streams_.ftl_lane.done, record);
  if (stream == HlsStream::kFlashDone) write_from(streams_.flash.done, record);
  if (stream == HlsStream::kDispatchMemoryDone) {
    write_from(streams_.dispatch_memory.responses, record);
  }
  if (stream == HlsStream::kFtlMemoryDone) write_from(streams_.ftl_memory.responses, record);
}

}  // namespace omniflash::sim
