// The members of XRT 2.13's classes that driver/xrt calls, defined against XRT's own headers. The
// transport's object files link to this in place of libxrt_coreutil.

#include <experimental/xrt_ip.h>
#include <experimental/xrt_system.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <cstring>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "driver/abi/xclbin.hpp"
#include "sim/model/nand/mapping.hpp"
#include "tests/rtl/xrt/double/card.hpp"

// NOLINTBEGIN(readability-*,performance-*): the names and signatures are XRT's
using omniflash::xrt_double::bench;
using omniflash::xrt_double::Card;
namespace names = omniflash::xclbin;

// A slot, which keeps its card, and so its loaded xclbin, from one user to the next.
class xrt_core::device {
 public:
  unsigned index = 0;
  std::shared_ptr<Card> card;
};

namespace xrt {

class ip_impl {
 public:
  explicit ip_impl(std::shared_ptr<Card> taken) : card(std::move(taken)) {
    const std::lock_guard lock(card->mutex);
    if (std::exchange(card->shell_taken, true))
      throw std::runtime_error("failed to open cu context");
  }
  ~ip_impl() {
    const std::lock_guard lock(card->mutex);
    card->shell_taken = false;
  }

  std::shared_ptr<Card> card;
};

class kernel_impl {
 public:
  std::shared_ptr<Card> card;
  bool is_ftl;
};

class run_impl {
 public:
  std::shared_ptr<kernel_impl> kernel;
  omniflash::xrt_double::Arguments arguments;
};

class bo_impl {
 public:
  bo_impl(std::shared_ptr<Card> owner, std::size_t size, bo::flags kind)
      : card(std::move(owner)),
        bytes(size),
        flags(kind),
        host(kind == bo::flags::normal ? size : 0) {
    const std::lock_guard lock(card->mutex);
    address = card->allocate(size);
  }
  bo_impl(const std::shared_ptr<bo_impl>& whole, std::size_t size, std::size_t offset)
      : parent(whole), address(whole->address + offset), bytes(size), host(0) {
    if (size + offset > whole->bytes) throw std::runtime_error("sub buffer size and offset");
  }
  ~bo_impl() {
    if (parent) return;
    const std::lock_guard lock(card->mutex);
    card->release();
  }

  std::shared_ptr<Card> card;
  std::shared_ptr<bo_impl> parent;
  std::uint64_t address = 0;
  std::size_t bytes;
  // The transport neither maps nor syncs a sub-buffer.
  bo::flags flags = bo::flags::device_only;
  omniflash::sim::Mapping host;
};

unsigned system::enumerate_devices() { return bench().cards; }

device::device(unsigned index) {
  // Never destroyed, since Verilator's own statics may go first.
  static auto& slots = *new std::map<unsigned, std::shared_ptr<xrt_core::device>>;
  static std::mutex mutex;
  if (index >= bench().cards) throw std::runtime_error("Could not open device");
  const std::lock_guard lock(mutex);
  if (!slots[index]) slots[index] = std::make_shared<xrt_core::device>(xrt_core::device{index});
  handle = slots[index];
}

device::operator xclDeviceHandle() const { return handle.get(); }

std::any device::get_info_std(info::device what, const detail::abi&) const {
  if (what == info::device::bdf) return "0000:3" + std::to_string(handle->index) + ":00.1";
  return std::string("XRT test double on the Verilated design");
}

uuid device::load_xclbin(const std::string& path) {
  std::string magic;
  std::string top;
  std::ifstream(path) >> magic >> top;
  if (top != "alveo" && top != "smartssd") throw std::runtime_error("failed to load xclbin");
  std::shared_ptr<Card>& card = handle->card;
  if (!card || card->has_flash() != (top == "alveo")) {
    if (card.use_count() > 1) throw std::runtime_error("the xclbin on the card is in use");
    card = std::make_shared<Card>(top == "alveo");
  }
  return {};
}

ip::ip(const device& owner, const uuid&, const std::string& name) {
  if (name + ":{shell}" != names::kShell) throw std::runtime_error("No IP matching " + name);
  handle = std::make_shared<ip_impl>(owner.get_handle()->card);
}

std::uint32_t ip::read_register(std::uint32_t offset) const {
  const std::lock_guard lock(handle->card->mutex);
  return handle->card->read_register(offset);
}

void ip::write_register(std::uint32_t offset, std::uint32_t value) {
  const std::lock_guard lock(handle->card->mutex);
  handle->card->write_register(offset, value);
}

kernel::kernel(const device& owner, const uuid&, const std::string& name, cu_access_mode) {
  const std::shared_ptr<Card>& card = owner.get_handle()->card;
  const bool known = card->has_flash() ? name == names::kDispatch || name == names::kFtl
                                       : name == names::kDispatchOnly;
  if (!known) throw std::runtime_error("No compute units matching " + name);
  handle = std::make_shared<kernel_impl>(kernel_impl{card, name == names::kFtl});
}

int kernel::group_id(int) const { return Card::kMemoryGroup; }

run::run(const kernel& of) : handle(std::make_shared<run_impl>(run_impl{of.get_handle()})) {}

void run::set_arg_at_index(int index, const void* value, std::size_t bytes) {
  auto& argument = handle->arguments[index] = {0, bytes};
  std::memcpy(&argument.value, value, std::min(bytes, sizeof argument.value));
}

void run::set_arg_at_index(int index, const bo& buffer) {
  handle->arguments[index] = {buffer.address(), 0};
}

void run::start() {
  Card& card = *handle->kernel->card;
  const std::lock_guard lock(card.mutex);
  handle->kernel->is_ftl ? card.start_ftl(handle->arguments)
                         : card.start_dispatch(handle->arguments);
}

ert_cmd_state run::wait(const std::chrono::milliseconds&) const {
  const std::lock_guard lock(handle->kernel->card->mutex);
  return handle->kernel->card->finish() ? ERT_CMD_STATE_COMPLETED : ERT_CMD_STATE_TIMEOUT;
}

// XRT forgets the command, and the kernel runs on.
ert_cmd_state run::abort() { return ERT_CMD_STATE_ABORT; }

bo::bo(xclDeviceHandle owner, std::size_t bytes, flags kind, memory_group group) {
  if (group != Card::kMemoryGroup) throw std::runtime_error("the kernels cannot reach that bank");
  if (kind == flags::p2p && !bench().peer_to_peer) throw std::runtime_error("P2P is disabled");
  handle = std::make_shared<bo_impl>(static_cast<xrt_core::device*>(owner)->card, bytes, kind);
}

bo::bo(const bo& parent, std::size_t bytes, std::size_t offset)
    : handle(std::make_shared<bo_impl>(parent.handle, bytes, offset)) {}

std::uint64_t bo::address() const { return handle->address; }

void* bo::map() {
  if (handle->flags == flags::device_only) throw std::runtime_error("it has no host buffer");
  return handle->flags == flags::p2p ? handle->card->at(handle->address)
                                     : handle->host.bytes().data();
}

void bo::sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset) {
  if (offset + bytes > handle->bytes) throw std::runtime_error("unable to sync BO");
  std::byte* host = map<std::byte*>() + offset;
  if (handle->flags == flags::p2p) return;
  const std::lock_guard lock(handle->card->mutex);
  std::byte* card = handle->card->at(handle->address + offset);
  if (direction == XCL_BO_SYNC_BO_TO_DEVICE) {
    if (bytes < bench().lose_to_device) std::memcpy(card, host, bytes);
  } else if (bytes < bench().lose_from_device) {
    std::memcpy(host, card, bytes);
  }
}

}  // namespace xrt
// NOLINTEND(readability-*,performance-*)
