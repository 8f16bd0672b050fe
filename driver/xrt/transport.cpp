#include "driver/xrt/transport.hpp"

#include <algorithm>
#include <stdexcept>

#include "driver/abi/xclbin.hpp"
#include "driver/registers.hpp"
#include "driver/xrt/calling.hpp"

namespace omniflash {
namespace {

// A wait reads a register without pause for this long, and then sleeps for a share of the time that
// it has waited, so that polling adds at most that share to a latency.
constexpr Nanos kSpinNs = 200'000;
constexpr Nanos kSleepDivisor = 8;
constexpr Nanos kLongestSleepNs = 1'000'000;

constexpr Nanos kStopPatienceNs = 5'000'000'000;

// What PCIe returns for a device that does not answer.
constexpr std::uint32_t kNoAnswer = 0xFFFF'FFFF;
constexpr const char* kResetCure =
    "reset the card with `xrt-smi reset --device BDF`, which before XRT 2024.2 is `xbutil reset`";

// In the name of a SmartSSD's platform. No other card has a drive beside it.
constexpr const char* kSmartSsd = "_u2_";

static_assert(sizeof(omniflash_regs_t) <= xclbin::kRegisterBytes);

std::string in_mib(std::uint64_t bytes) { return std::to_string(bytes >> 20U) + " MiB"; }

std::uint32_t answer_of(const ComputeUnit& unit, std::uint32_t offset) {
  const std::uint32_t value = unit.read(offset);
  if (value != kNoAnswer) return value;
  throw Error(std::string("the card has stopped answering; ") + kResetCure);
}

xrt::xclbin load(xrt::device& device, const std::string& path) {
  const xrt::xclbin xclbin(path);
  // The newest releases prefer a hardware context, which 2022.1 lacks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  device.load_xclbin(xclbin);
#pragma GCC diagnostic pop
  return xclbin;
}

// Returns whether the shell has flash.
bool check_shell(const ComputeUnit& shell, const std::string& path) {
  if (answer_of(shell, reg::kIdentity) != reg::kMagic ||
      (shell.read(reg::kCapabilities) & reg::kAbiMask) != reg::kAbiVersion) {
    throw Error(path + ": its registers are not this version's; build it again from this tree");
  }
  try {
    shell.read(reg::completion_head(0));
  } catch (const Error& error) {
    throw Error(path + ": the doorbells are beyond its register range, so build it again from " +
                "this tree: " + error.what());
  }
  return (shell.read(reg::kCapabilities) & reg::kHasFlash) != 0;
}

}  // namespace

XrtTransport::XrtTransport(unsigned index, const std::string& xclbin, Clock& clock)
    : clock_(clock),
      device_(
          calling_xrt("open card " + std::to_string(index), [&] { return xrt::device(index); })),
      xclbin_(calling_xrt(
          "load " + xclbin, [&] { return load(device_, xclbin); },
          "it must be built for this card's platform, and no other process may be using the card")),
      shell_(device_, xclbin_, xclbin::kShell),
      has_flash_(check_shell(shell_, xclbin)),
      has_log_layout_(ComputeUnit::exists(xclbin_, xclbin::kLogFtl)),
      dispatch_(device_, xclbin_, has_flash_ ? xclbin::kDispatch : xclbin::kDispatchOnly) {
  if (has_flash_) ftl_.emplace(device_, xclbin_, has_log_layout_ ? xclbin::kLogFtl : xclbin::kFtl);
}

XrtTransport::~XrtTransport() {
  try {
    if (card_) halt();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost card is stopped
  }
}

std::vector<RegisterValue> XrtTransport::registers() {
  std::vector<RegisterValue> values;
  const auto add = [&](const std::string& name, std::uint32_t offset) {
    values.push_back({name, shell_.read(offset)});
  };
  add("identity", reg::kIdentity);
  add("capabilities", reg::kCapabilities);
  add("control", reg::kControl);
  add("status", reg::kStatus);
  add("progress", reg::kProgress);
  add("interrupt", reg::kInterrupt);
  for (unsigned queue = 0; queue < kQueuePairs; ++queue) {
    const std::string prefix = "queue" + std::to_string(queue) + ".";
    add(prefix + "submission_base", reg::submission_base(queue));
    add(prefix + "completion_base", reg::completion_base(queue));
    add(prefix + "entries", reg::entries(queue));
    add(prefix + "submission_tail", reg::submission_tail(queue));
    add(prefix + "completion_head", reg::completion_head(queue));
  }
  values.push_back({"dispatch.control", dispatch_.read(ComputeUnit::kControl)});
  if (ftl_) values.push_back({"ftl.control", ftl_->read(ComputeUnit::kControl)});
  return values;
}

void XrtTransport::start(const CardPlan& plan) {
  // XRT does not reload the xclbin that a card already has, so a killed process leaves it running,
  // in memory that XRT is about to give out again.
  if (const char* trouble = halt()) {
    throw Error(std::string("the card is stuck, since ") + trouble + "; " + kResetCure);
  }
  const int group = shell_.memory_group(0);
  shared_bytes_ = plan.shared_bytes;
  allocate_card(plan.flash ? plan.flash->card_bytes : shared_bytes_, group);
  shell_.write_address(xclbin::kCard, card_->bus_address());
  if (plan.flash) prepare_flash(*plan.flash, group);
  write_register(xclbin::kRun, 1);
  if (plan.flash) start_ftl(*plan.flash);
  start_dispatch(plan);
}

void XrtTransport::allocate_card(std::uint64_t bytes, int group) {
  if (xclbin_.get_xsa_name().find(kSmartSsd) != std::string::npos) {
    try {
      card_.emplace(device_, bytes, group, true);
      return;
    } catch (const std::exception& error) {
      peer_failure_ = error.what();
    }
  }
  calling_xrt(
      "allocate and clear " + in_mib(bytes) + " of card memory",
      [&] { card_.emplace(device_, bytes, group, false); }, "use a smaller cache or profile");
}

// The NAND's buffer has a host side only to be cleared from: XRT 2022.1 cannot write one without.
void XrtTransport::prepare_flash(const FlashPlan& flash, int group) {
  calling_xrt(
      "allocate and clear " + in_mib(flash.nand_bytes) + " of card memory for the NAND",
      [&] { nand_.emplace(device_, flash.nand_bytes, group, false); }, "use a smaller profile");
  std::ranges::copy(flash.boot, &card_->host()[flash.boot_at]);
  card_->to_device(flash.boot_at, flash.boot.size());
  shell_.write_address(xclbin::kNandPages, nand_->bus_address());
  for (const auto [offset, value] : flash.emulator) write_register(offset, value);
}

void XrtTransport::start_ftl(const FlashPlan& flash) {
  ftl_->set_argument(xclbin::kFtlBoot, flash.boot_at);
  ftl_->start();
}

void XrtTransport::start_dispatch(const CardPlan& plan) {
  const Identity drive = plan.flash ? plan.flash->identity : Identity{};
  dispatch_.set_argument(xclbin::kDispatchCapacityPages, drive.capacity_pages);
  dispatch_.set_argument(xclbin::kDispatchSharedBytes, shared_bytes_);
  dispatch_.set_argument(xclbin::kDispatchStripePages, drive.stripe_pages);
  dispatch_.set_argument(xclbin::kDispatchPlacementHandles, drive.placement_handles);
  dispatch_.set_argument(xclbin::kDispatchTenants, drive.tenants);
  dispatch_.start();
}

// Returns what did not stop, or null. The blocks are left running for a command that has not ended,
// which may yet do so.
const char* XrtTransport::halt() {
  const auto becomes = [&](const ComputeUnit& unit, std::uint32_t offset, std::uint32_t bits) {
    return poll(unit, offset, bits, deadline_after(clock_, kStopPatienceNs));
  };
  write_register(reg::kControl, 0);
  if (!becomes(shell_, reg::kStatus, reg::kIdle)) return "an earlier command has not ended";
  write_register(xclbin::kRun, 0);
  if (!becomes(dispatch_, ComputeUnit::kControl, ComputeUnit::kStopped)) {
    return "dispatch does not return";
  }
  if (ftl_ && !becomes(*ftl_, ComputeUnit::kControl, ComputeUnit::kStopped)) {
    return "the FTL does not return";
  }
  return nullptr;
}

// Returns whether there is anything to move.
bool XrtTransport::count_transfer(CardAddress address, std::size_t bytes,
                                  std::atomic<std::uint64_t>& total) {
  if (address > shared_bytes_ || bytes > shared_bytes_ - address) {
    throw std::out_of_range("a sync reaches past the shared card memory");
  }
  total += bytes;
  ++transfers_;
  return bytes != 0;
}

void XrtTransport::to_device(CardAddress address, std::size_t bytes) {
  if (count_transfer(address, bytes, bytes_to_device_)) card_->to_device(address, bytes);
}

void XrtTransport::from_device(CardAddress address, std::size_t bytes) {
  if (count_transfer(address, bytes, bytes_from_device_)) card_->from_device(address, bytes);
}

// The shell's interrupt is not wired on a card.
bool XrtTransport::wait(std::uint32_t queues, Nanos deadline) {
  return poll(shell_, reg::kInterrupt, queues, deadline);
}

bool XrtTransport::poll(const ComputeUnit& unit, std::uint32_t offset, std::uint32_t bits,
                        Nanos deadline) {
  const Nanos began = clock_.now();
  while ((answer_of(unit, offset) & bits) == 0) {
    const Nanos now = clock_.now();
    if (now >= deadline) return false;
    if (now - began < kSpinNs) continue;
    const Nanos pause = std::min((now - began) / kSleepDivisor, kLongestSleepNs);
    clock_.sleep_until(std::min(deadline, now + pause));
  }
  return true;
}

}  // namespace omniflash
