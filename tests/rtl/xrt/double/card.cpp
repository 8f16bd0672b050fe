#include "tests/rtl/xrt/double/card.hpp"

#include "driver/registers.hpp"
#include "hls/ftl/ftl.hpp"
#include "hls/ftl/log/log.hpp"
#include "hls/ftl/log/log_boot.hpp"

namespace omniflash::xrt_double {
namespace {

constexpr Nanos kStepNs = 50;
// A poll of a register that shows a stop lets this many events pass, so a stop can be interrupted.
constexpr int kEventsInPoll = 16;
constexpr std::uint32_t kEmulator = offsetof(omniflash_regs_t, emulator);
constexpr std::uint32_t kDataBase = kEmulator + offsetof(omniflash_regs__emulator_t, data_base);

constexpr std::uint32_t kApStart = 1;
constexpr std::uint32_t kApDone = 2;
constexpr std::uint32_t kApIdle = 4;
constexpr std::uint32_t kApContinue = 16;
constexpr std::uint32_t kFirstArgument = 0x10;

template <typename From, typename To>
void receive(From& stream, To& fifo) {
  while (!stream.empty() && !fifo.full()) fifo.push(stream.read());
}

template <typename From, typename To>
void send(From& fifo, To& stream) {
  while (!fifo.empty() && !stream.full()) stream.write(fifo.pop());
}

template <typename From, typename To>
void pass_on(From& from, To& to) {
  while (!from.empty() && !to.full()) to.push(from.pop());
}

template <typename... Streams>
void drop_all(Streams&... streams) {
  const auto drop = [](auto& stream) {
    while (!stream.empty()) stream.read();
  };
  (drop(streams), ...);
}

std::uint64_t wide(std::map<std::uint32_t, std::uint32_t>& registers, std::uint32_t offset) {
  return registers[offset] | std::uint64_t{registers[offset + 4]} << 32U;
}

}  // namespace

// Each has 64 bits, and is followed by a reserved word.
std::vector<Argument> arguments_of(Unit unit) {
  std::vector<Argument> arguments(unit == Unit::kFtl ? 1 : 5);
  for (std::uint32_t index = 0; index < arguments.size(); ++index) {
    arguments[index] = {kFirstArgument + 12 * index, 8};
  }
  return arguments;
}

// The profile only picks the top. The whole bank stands where a simulated card has shared memory.
Card::Card(Top top)
    : top_(top),
      bank_(sim::load_profile(has_flash(top) ? "small" : "smartssd"),
            {.shared_bytes = Memory::kBytes}),
      memory_(bank_.memory()),
      board_(bank_, {queues_, compute_lane_, ftl_lane_, flash_, dispatch_memory_, ftl_memory_}) {
  // A Board programs the NAND emulator, which here is the host's job.
  for (std::uint32_t offset = 0; offset < sizeof(omniflash_regs__emulator_t); offset += 4) {
    board_.write_register(kEmulator + offset, 0);
  }
}

Card::~Card() {
  bench().running_blocks -= (dispatch_block_.running ? 1 : 0) + (ftl_block_.running ? 1 : 0);
}

std::uint32_t Card::read(Unit unit, std::uint32_t offset) {
  if (bench().unplugged) return ~0U;
  if (unit != Unit::kShell) {
    require(offset == 0, "only a block's control register is worth reading");
    if (wrapper_[xclbin::kRun] == 0) drain();
    return (block(unit).running ? kApStart : kApIdle) | (block(unit).done ? kApDone : 0);
  }
  if (offset == reg::kInterrupt) {
    while (board_.pending() == 0 && advance()) continue;
  } else if (offset == reg::kStatus) {
    for (int event = 0; event < kEventsInPoll && advance(); ++event) continue;
  }
  return board_.read_register(offset);
}

void Card::write(Unit unit, std::uint32_t offset, std::uint32_t value) {
  if (bench().unplugged) return;
  unit == Unit::kShell ? write_shell(offset, value) : write_block(unit, offset, value);
}

// The registers from kCard to kRun are rtl/vitis's, which is not in the Verilated top.
void Card::write_shell(std::uint32_t offset, std::uint32_t value) {
  if (offset >= xclbin::kCard && offset <= xclbin::kRun) {
    require(
        (offset == xclbin::kRun && value == 0) || !(dispatch_block_.running || ftl_block_.running),
        "the shell is set up while an earlier process's blocks are still running");
    wrapper_[offset] = value;
    return;
  }
  if (offset == kDataBase) {
    require(value == xclbin::kNandWindow / kPageBytes, "the NAND's pages are not in their window");
    value = (wide(wrapper_, xclbin::kNandPages) - Memory::kAddress) / kPageBytes;
  }
  board_.write_register(offset, value);
}

void Card::write_block(Unit unit, std::uint32_t offset, std::uint32_t value) {
  Block& target = block(unit);
  if (offset != 0) {
    target.registers[offset] = value;
    return;
  }
  if ((value & kApContinue) != 0) target.done = false;
  if ((value & kApStart) == 0) return;
  require(!target.running, "a block is started while it runs");
  require(!target.done, "a block that has returned does not start until ap_continue");
  require(wrapper_[xclbin::kRun] == 1, "a block that starts without kRun returns at once");
  require(wide(wrapper_, xclbin::kCard) == Memory::kAddress,
          "the shell lacks the buffer's address");
  memory_.require_all_written();
  unit == Unit::kFtl ? start_ftl() : start_dispatch();
  target = {.running = true};
  ++bench().running_blocks;
}

std::uint64_t Card::argument(Unit unit, int index) {
  const auto [offset, bytes] = arguments_of(unit).at(index);
  Registers& registers = block(unit).registers;
  require(registers.contains(offset) && registers.contains(offset + 4) == (bytes == 8),
          "a block's argument was not set, or not at its size");
  return wide(registers, offset);
}

void Card::start_dispatch() {
  const auto given = [&](int index) { return argument(Unit::kDispatch, index); };
  dispatch_ = std::make_unique<dispatch::Dispatch>();
  dispatch::start(*dispatch_,
                  {given(xclbin::kDispatchCapacityPages), given(xclbin::kDispatchSharedBytes),
                   low_word(given(xclbin::kDispatchStripePages)),
                   low_word(given(xclbin::kDispatchPlacementHandles)),
                   low_word(given(xclbin::kDispatchTenants))});
}

void Card::start_ftl() {
  const auto boot = [&](const auto& state) {
    ask_for_boot(*state, argument(Unit::kFtl, xclbin::kFtlBoot));
    ftl_ = state;
  };
  top_ == Top::kAlveoLog ? boot(std::make_shared<ftl::log::Log>())
                         : boot(std::make_shared<ftl::Ftl>());
  booted_ = false;
}

template <typename State>
Nanos Card::step_ftl(State& ftl) {
  if (booted_) return step(ftl, board_.now());
  booted_ = continue_boot(ftl);
  return booted_ || !ftl.memory.responses.empty() ? board_.now() : kNever;
}

// What the blocks have queued goes out even while they stop, as in hls/tops/control_loop.hpp.
void Card::send_outputs() {
  if (ftl_block_.running) {
    send(ftl_->memory.requests, ftl_memory_.requests);
    send(ftl_->flash.ops, flash_.ops);
    send(ftl_->lane.jobs, ftl_lane_.jobs);
  }
  if (dispatch_block_.running) {
    send(dispatch_->memory.requests, dispatch_memory_.requests);
    send(dispatch_->finished, queues_.finished);
    send(dispatch_->lane.jobs, compute_lane_.jobs);
  }
  board_.notice_streams();
}

// Blocks that take no more steps drop the replies to what they had begun, and then return.
void Card::drain() {
  for (int event = 0;; ++event) {
    drop_all(flash_.done, ftl_lane_.done, ftl_memory_.responses, dispatch_memory_.responses);
    send_outputs();
    if (board_.next_event() == kNever) break;
    if (event == kEventsInPoll) return;
    board_.run(kNever);
  }
  for (Block* stopped : {&dispatch_block_, &ftl_block_}) {
    if (!stopped->running) continue;
    stopped->running = false;
    stopped->done = true;
    --bench().running_blocks;
  }
}

// Returns when the blocks next have work.
Nanos Card::step_blocks() {
  const Nanos now = board_.now();
  Nanos wake = kNever;
  if (ftl_block_.running) {
    receive(ftl_lane_.done, ftl_->lane.done);
    receive(flash_.done, ftl_->flash.done);
    receive(ftl_memory_.responses, ftl_->memory.responses);
    wake = top_ == Top::kAlveoLog ? step_ftl(static_cast<ftl::log::Log&>(*ftl_)) : step_ftl(*ftl_);
    pass_on(ftl_->dispatch.replies, dispatch_->ftl.replies);
  }
  receive(queues_.fetched, dispatch_->fetched);
  receive(compute_lane_.done, dispatch_->lane.done);
  receive(dispatch_memory_.responses, dispatch_->memory.responses);
  wake = std::min(wake, dispatch::step(*dispatch_, now));
  if (ftl_block_.running) pass_on(dispatch_->ftl.requests, ftl_->dispatch.requests);
  send_outputs();
  if (has_input(*dispatch_) || (ftl_block_.running && booted_ && has_input(*ftl_))) wake = now;
  return wake == kNever ? kNever : std::max(wake, now) + kStepNs;
}

// To the next event. Returns whether there was one.
bool Card::advance() {
  if (!dispatch_block_.running || wrapper_[xclbin::kRun] == 0 || bench().frozen) return false;
  const Nanos wake = step_blocks();
  if (wake == kNever && board_.next_event() == kNever) return false;
  board_.run(wake);
  return true;
}

}  // namespace omniflash::xrt_double
