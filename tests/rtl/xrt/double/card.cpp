#include "tests/rtl/xrt/double/card.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "driver/registers.hpp"
#include "hls/ftl/ftl.hpp"
#include "hls/tops/ftl_arguments.hpp"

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

std::uint64_t wide(std::map<std::uint32_t, std::uint32_t>& registers, std::uint32_t offset) {
  return registers[offset] | std::uint64_t{registers[offset + 4]} << 32U;
}

}  // namespace

// Each is followed by a reserved word.
std::vector<Argument> arguments_of(Unit unit) {
  std::vector<std::uint32_t> sizes{8, 8, 8, 4};
  if (unit == Unit::kFtl) sizes.assign(tops::kFtlTables + 1, 8);
  std::vector<Argument> arguments;
  std::uint32_t offset = kFirstArgument;
  for (const std::uint32_t bytes : sizes) {
    arguments.push_back({offset, bytes});
    offset += bytes + 4;
  }
  return arguments;
}

// The profile only picks the top. The whole bank stands where a simulated card has shared memory.
Card::Card(Top top)
    : top_(top),
      bank_(sim::load_profile(top == Top::kAlveo ? "small" : "smartssd"),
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

// The registers from kCardForQueues to kRun are rtl/vitis's, which is not in the Verilated top.
void Card::write_shell(std::uint32_t offset, std::uint32_t value) {
  if (offset >= xclbin::kCardForQueues && offset <= xclbin::kRun) {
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
  for (const std::uint32_t port : {xclbin::kCardForQueues, xclbin::kCardForData,
                                   xclbin::kCardForPages, xclbin::kCardForNand}) {
    require(wide(wrapper_, port) == Memory::kAddress, "a port lacks the card buffer's address");
  }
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
  dispatch_->card = reinterpret_cast<std::uint8_t*>(memory_.at(given(xclbin::kDispatchCard)));
  dispatch_->identity.capacity_pages = given(xclbin::kDispatchCapacityPages);
  dispatch_->identity.shared_bytes = given(xclbin::kDispatchSharedBytes);
  dispatch_->identity.stripe_pages = given(xclbin::kDispatchStripePages);
}

void Card::start_ftl() {
  tops::FtlBoot boot;
  std::memcpy(&boot, memory_.at(argument(Unit::kFtl, xclbin::kFtlBoot)), sizeof boot);
  require(boot.config.channels - 1 < ftl::kMaxChannels, "the FTL's boot record is rubbish");
  std::array<std::byte*, tops::kFtlTables> tables{};
  int index = xclbin::kFtlFirstTable;
  for (std::byte*& table : tables) table = memory_.at(argument(Unit::kFtl, index++));
  ftl_ = std::make_unique<ftl::Ftl>();
  ftl::start(*ftl_, boot.config, boot.layout, std::bit_cast<Tables>(tables));
}

// Blocks that take no more steps drop the replies to what they had begun, and then return.
void Card::drain() {
  for (int event = 0; board_.next_event() != kNever; ++event) {
    if (event == kEventsInPoll) return;
    board_.run(kNever);
    for (FlashDone done; flash_.done.read_nb(done);) continue;
    for (JobDone done; ftl_lane_.done.read_nb(done);) continue;
    board_.notice_streams();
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
    FtlPorts ports{link_, ftl_lane_, flash_};
    wake = ftl::step(*ftl_, now, ports);
  }
  DispatchPorts ports{queues_, link_, compute_lane_};
  wake = std::min(wake, dispatch::step(*dispatch_, now, ports));
  board_.notice_streams();
  const bool serving = ftl_block_.running && ftl_->mode == ftl::Mode::kServing;
  const bool input = !queues_.fetched.empty() || !compute_lane_.done.empty() ||
                     !link_.replies.empty() || !flash_.done.empty() || !ftl_lane_.done.empty() ||
                     (serving && !link_.requests.empty());
  if (input) wake = now;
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
