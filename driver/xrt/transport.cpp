#include "driver/xrt/transport.hpp"

#include <algorithm>
#include <chrono>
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
// Another process's runs cannot be waited for. They end with the flash operations under way.
constexpr Nanos kStaleRunNs = 20'000'000;

// What PCIe returns for a device that does not answer.
constexpr std::uint32_t kNoAnswer = 0xFFFF'FFFF;
constexpr const char* kResetCure = "reset the card with `xbutil reset`";

std::string in_mib(std::uint64_t bytes) { return std::to_string(bytes >> 20U) + " MiB"; }

// Every release of xrt::ip takes a kernel's bare name, and only later ones "kernel:{instance}".
std::string without_instance(const std::string& name) { return name.substr(0, name.find(':')); }

}  // namespace

XrtTransport::XrtTransport(unsigned index, const std::string& xclbin, Clock& clock)
    : clock_(clock),
      device_(
          calling_xrt("open card " + std::to_string(index), [&] { return xrt::device(index); })),
      xclbin_id_(calling_xrt(
          "load " + xclbin, [&] { return device_.load_xclbin(xclbin); },
          "it must be built for this card's platform, and no other process may be using the card")),
      shell_(calling_xrt(
          "take the omniflash shell",
          [&] { return xrt::ip(device_, xclbin_id_, without_instance(xclbin::kShell)); },
          "the xclbin must come from `make bitstream`, and one process has the card at a time")) {
  if (read_register(reg::kIdentity) != reg::kMagic ||
      (read_register(reg::kCapabilities) & reg::kAbiMask) != reg::kAbiVersion) {
    throw Error(xclbin + ": its registers are not this version's; build it again from this tree");
  }
}

XrtTransport::~XrtTransport() {
  const auto patience = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::nanoseconds(kStopPatienceNs));
  try {
    if (runs_.empty()) return;
    const bool idle = halt();
    for (xrt::run& run : runs_) {
      if (!idle || run.wait(patience) == ERT_CMD_STATE_TIMEOUT) run.abort();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost card is stopped
  }
}

bool XrtTransport::has_flash() { return (read_register(reg::kCapabilities) & reg::kHasFlash) != 0; }

void XrtTransport::start(const CardPlan& plan) {
  // XRT does not reload the xclbin that a card already has, so a killed process leaves it running.
  if (!halt()) throw Error(std::string("the card is stuck in an earlier command; ") + kResetCure);
  clock_.sleep_until(clock_.now() + kStaleRunNs);

  dispatch_ = take_kernel(has_flash() ? xclbin::kDispatch : xclbin::kDispatchOnly);
  const int group = calling_xrt("find the card's memory bank",
                                [&] { return dispatch_.group_id(xclbin::kDispatchCard); });
  shared_bytes_ = plan.shared_bytes;
  allocate_card(plan.flash ? plan.flash->card_bytes : shared_bytes_, group);
  for (const std::uint32_t port : {xclbin::kCardForQueues, xclbin::kCardForData,
                                   xclbin::kCardForPages, xclbin::kCardForNand}) {
    write_address(port, card_->object().address());
  }
  if (plan.flash) prepare_flash(*plan.flash, group);
  write_register(xclbin::kRun, 1);
  if (plan.flash) calling_xrt("start the FTL", [&] { start_ftl(*plan.flash); });
  calling_xrt("start dispatch", [&] { start_dispatch(plan); });
}

xrt::kernel XrtTransport::take_kernel(const char* name) {
  return calling_xrt(std::string("take the kernel ") + name, [&] {
    return xrt::kernel(device_, xclbin_id_, name, xrt::kernel::cu_access_mode::exclusive);
  });
}

void XrtTransport::allocate_card(std::uint64_t bytes, int group) {
  if (!has_flash()) {
    try {
      card_.emplace(device_, bytes, group, true);
      return;
    } catch (const std::exception& error) {
      peer_failure_ = error.what();
    }
  }
  calling_xrt(
      "allocate " + in_mib(bytes) + " of card memory",
      [&] { card_.emplace(device_, bytes, group, false); }, "use a smaller cache or profile");
}

void XrtTransport::prepare_flash(const FlashPlan& flash, int group) {
  ftl_ = take_kernel(xclbin::kFtl);
  nand_ = calling_xrt(
      "allocate " + in_mib(flash.nand_bytes) + " of card memory for the NAND",
      [&] {
        return xrt::bo(device_, flash.nand_bytes, xrt::bo::flags::device_only,
                       static_cast<xrt::memory_group>(group));
      },
      "use a smaller profile");
  const std::span<std::byte> tables = card_->host().subspan(shared_bytes_);
  std::ranges::fill(tables, std::byte{0});
  std::ranges::copy(flash.boot, &card_->host()[flash.boot_at]);
  card_->to_device(shared_bytes_, tables.size());
  write_address(xclbin::kNandPages, nand_.address());
  for (const auto [offset, value] : flash.emulator) write_register(offset, value);
}

// A sub-buffer only gives an argument its address: the FTL knows how long each table is.
void XrtTransport::start_ftl(const FlashPlan& flash) {
  xrt::run run(ftl_);
  const auto point = [&](int argument, CardAddress address) {
    run.set_arg(argument,
                ftl_arguments_.emplace_back(card_->object(), flash.card_bytes - address, address));
  };
  point(xclbin::kFtlBoot, flash.boot_at);
  int argument = xclbin::kFtlFirstTable;
  for (const CardAddress table : flash.tables) point(argument++, table);
  run.start();
  runs_.push_back(run);
}

void XrtTransport::start_dispatch(const CardPlan& plan) {
  xrt::run run(dispatch_);
  run.set_arg(xclbin::kDispatchCard, card_->object());
  run.set_arg(xclbin::kDispatchCapacityPages,
              std::uint64_t{plan.flash ? plan.flash->capacity_pages : 0});
  run.set_arg(xclbin::kDispatchSharedBytes, std::uint64_t{shared_bytes_});
  run.set_arg(xclbin::kDispatchStripePages,
              std::uint32_t{plan.flash ? plan.flash->stripe_pages : 0});
  run.start();
  runs_.push_back(run);
}

// Returns whether every command had ended.
bool XrtTransport::halt() {
  write_register(reg::kControl, 0);
  const bool idle = poll(reg::kStatus, reg::kIdle, deadline_after(clock_, kStopPatienceNs));
  write_register(xclbin::kRun, 0);
  return idle;
}

std::uint32_t XrtTransport::read_register(std::uint32_t offset) {
  return calling_xrt("read a register", [&] { return shell_.read_register(offset); });
}

void XrtTransport::write_register(std::uint32_t offset, std::uint32_t value) {
  calling_xrt("write a register", [&] { shell_.write_register(offset, value); });
}

void XrtTransport::write_address(std::uint32_t offset, std::uint64_t address) {
  write_register(offset, static_cast<std::uint32_t>(address));
  write_register(offset + 4, static_cast<std::uint32_t>(address >> 32U));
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
  return poll(reg::kInterrupt, queues, deadline);
}

bool XrtTransport::poll(std::uint32_t offset, std::uint32_t bits, Nanos deadline) {
  const Nanos began = clock_.now();
  for (;;) {
    const std::uint32_t value = read_register(offset);
    if (value == kNoAnswer)
      throw Error(std::string("the card has stopped answering; ") + kResetCure);
    if ((value & bits) != 0) return true;
    const Nanos now = clock_.now();
    if (now >= deadline) return false;
    if (now - began < kSpinNs) continue;
    const Nanos pause = std::min((now - began) / kSleepDivisor, kLongestSleepNs);
    clock_.sleep_until(std::min(deadline, now + pause));
  }
}

}  // namespace omniflash
