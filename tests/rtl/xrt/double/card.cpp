#include "tests/rtl/xrt/double/card.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "driver/abi/xclbin.hpp"
#include "driver/registers.hpp"
#include "hls/ftl/ftl.hpp"
#include "hls/tops/ftl_arguments.hpp"

namespace omniflash::xrt_double {
namespace {

constexpr std::uint64_t kBankBytes = std::uint64_t{8} << 30U;  // a U50's
// A new buffer holds rubbish. This much of the bank reaches past a small drive's tables.
constexpr std::uint64_t kRubbishBytes = std::uint64_t{80} << 20U;
constexpr Nanos kStepNs = 50;
constexpr std::uint32_t kEmulator = offsetof(omniflash_regs_t, emulator);
constexpr std::uint32_t kDataBase = kEmulator + offsetof(omniflash_regs__emulator_t, data_base);

void require(bool condition, const char* rule) {
  if (!condition) throw std::runtime_error(rule);
}

std::uint64_t argument(const Arguments& arguments, int index, std::size_t bytes) {
  const auto found = arguments.find(index);
  require(found != arguments.end(), "a kernel argument was not set");
  require(found->second.bytes == bytes, "a kernel argument has the wrong type");
  return found->second.value;
}

}  // namespace

Bench& bench() {
  static Bench settings;
  return settings;
}

// The profile only picks the top. The whole bank stands where a simulated card has shared memory.
Card::Card(bool has_flash)
    : bank_(sim::load_profile(has_flash ? "small" : "smartssd"), {.shared_bytes = kBankBytes}),
      board_(bank_, {queues_, compute_lane_, ftl_lane_, flash_}) {
  // A Board programs the NAND emulator, which here is the host's job.
  for (std::uint32_t offset = 0; offset < sizeof(omniflash_regs__emulator_t); offset += 4) {
    board_.write_register(kEmulator + offset, 0);
  }
}

std::uint64_t Card::allocate(std::uint64_t bytes) {
  require(bytes <= kBankBytes - used_bytes_, "std::bad_alloc");
  const std::uint64_t address = kBankAddress + used_bytes_;
  if (used_bytes_ == 0) std::memset(at(address), 0xA5, std::min(bytes, kRubbishBytes));
  used_bytes_ += pages_for(bytes) * kPageBytes;
  ++buffers_;
  ++bench().buffers;
  return address;
}

void Card::release() {
  if (--buffers_ == 0) used_bytes_ = 0;
  --bench().buffers;
}

std::byte* Card::at(std::uint64_t bus_address) const {
  require(bus_address - kBankAddress < kBankBytes, "a bus address lies outside the bank");
  return &bank_.memory()[bus_address - kBankAddress];
}

std::uint32_t Card::read_register(std::uint32_t offset) {
  if (bench().unplugged) return ~0U;
  if (offset == reg::kInterrupt || offset == reg::kStatus) run();
  return board_.read_register(offset);
}

// The registers from kCardForQueues to kRun are rtl/vitis's, which is not in the Verilated top.
void Card::write_register(std::uint32_t offset, std::uint32_t value) {
  if (bench().unplugged) return;
  if (offset >= xclbin::kCardForQueues && offset <= xclbin::kRun) {
    wrapper_registers_[offset] = value;
    if (offset == xclbin::kRun) finish();
    return;
  }
  if (offset == kDataBase) {
    require(value == xclbin::kNandWindow / kPageBytes, "the NAND's pages are not in their window");
    value = (at(address_in(xclbin::kNandPages)) - at(kBankAddress)) / kPageBytes;
  }
  board_.write_register(offset, value);
}

std::uint64_t Card::address_in(std::uint32_t offset) {
  return wrapper_registers_[offset] | std::uint64_t{wrapper_registers_[offset + 4]} << 32U;
}

void Card::require_addresses() {
  for (const std::uint32_t port : {xclbin::kCardForQueues, xclbin::kCardForData,
                                   xclbin::kCardForPages, xclbin::kCardForNand}) {
    require(address_in(port) == kBankAddress, "a port does not have the card buffer's address");
  }
  require(wrapper_registers_[xclbin::kRun] == 1,
          "a block that starts without kRun returns at once");
}

void Card::start_dispatch(const Arguments& arguments) {
  require_addresses();
  require(!dispatch_, "dispatch is still running");
  auto state = std::make_unique<dispatch::Dispatch>();
  state->card = reinterpret_cast<std::uint8_t*>(at(argument(arguments, xclbin::kDispatchCard, 0)));
  state->identity.capacity_pages = argument(arguments, xclbin::kDispatchCapacityPages, 8);
  state->identity.shared_bytes = argument(arguments, xclbin::kDispatchSharedBytes, 8);
  state->identity.stripe_pages = argument(arguments, xclbin::kDispatchStripePages, 4);
  dispatch_ = std::move(state);
  ++bench().running_blocks;
}

void Card::start_ftl(const Arguments& arguments) {
  require_addresses();
  require(!ftl_, "the FTL is still running");
  tops::FtlBoot boot;
  std::memcpy(&boot, at(argument(arguments, xclbin::kFtlBoot, 0)), sizeof boot);
  require(boot.config.channels - 1 < ftl::kMaxChannels, "the FTL's boot record is rubbish");
  std::array<std::byte*, tops::kFtlTables> tables{};
  int index = xclbin::kFtlFirstTable;
  for (std::byte*& table : tables) table = at(argument(arguments, index++, 0));
  ftl_ = std::make_unique<ftl::Ftl>();
  ftl::start(*ftl_, boot.config, boot.layout, std::bit_cast<ftl::Tables>(tables));
  ++bench().running_blocks;
}

// Blocks that take no more steps still take the replies to what they had begun.
bool Card::finish() {
  if (wrapper_registers_[xclbin::kRun] != 0) return !dispatch_ && !ftl_;
  bench().running_blocks -= (dispatch_ ? 1 : 0) + (ftl_ ? 1 : 0);
  dispatch_.reset();
  ftl_.reset();
  do {
    board_.run(kNever);
    for (FlashDone done; flash_.done.read_nb(done);) continue;
    for (JobDone done; ftl_lane_.done.read_nb(done);) continue;
    board_.notice_streams();
  } while (board_.next_event() != kNever);
  return true;
}

// Returns when the blocks next have work.
Nanos Card::step_blocks() {
  const Nanos now = board_.now();
  Nanos wake = kNever;
  if (ftl_) {
    FtlPorts ports{link_, ftl_lane_, flash_};
    wake = ftl::step(*ftl_, now, ports);
  }
  DispatchPorts ports{queues_, link_, compute_lane_};
  wake = std::min(wake, dispatch::step(*dispatch_, now, ports));
  board_.notice_streams();
  const bool serving = ftl_ && ftl_->mode == ftl::Mode::kServing;
  const bool input = !queues_.fetched.empty() || !compute_lane_.done.empty() ||
                     !link_.replies.empty() || !flash_.done.empty() || !ftl_lane_.done.empty() ||
                     (serving && !link_.requests.empty());
  if (input) wake = now;
  return wake == kNever ? kNever : std::max(wake, now) + kStepNs;
}

// Until there is a completion, or no command is left.
void Card::run() {
  if (!dispatch_ || bench().frozen) return;
  while (board_.pending() == 0) {
    const Nanos wake = step_blocks();
    if (wake == kNever && board_.next_event() == kNever) return;
    board_.run(wake);
  }
}

}  // namespace omniflash::xrt_double
