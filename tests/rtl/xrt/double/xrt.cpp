// The members of XRT 2.13's classes that driver/xrt calls, defined against XRT's own headers. The
// transport's object files link to this in place of libxrt_coreutil.

#include <xrt/xrt_kernel.h>

#include <cstring>
#include <fstream>
#include <utility>

#include "driver/xrt/api.hpp"
#include "tests/rtl/xrt/double/slot.hpp"

// NOLINTBEGIN(readability-*,performance-*): the names and signatures are XRT's
using namespace omniflash::xrt_double;
namespace names = omniflash::xclbin;

class xrt_core::device {
 public:
  unsigned index;
  Slot& slot = Slot::number(index);
  Top loaded{};
};

namespace {

constexpr std::uint32_t kHlsRegisterBytes = 0x1000;

std::optional<Unit> find_unit(Top top, const std::string& kernel) {
  const auto is = [&](std::string_view full) { return full.substr(0, full.find(':')) == kernel; };
  if (is(names::kShell)) return Unit::kShell;
  if (is(has_flash(top) ? names::kDispatch : names::kDispatchOnly)) return Unit::kDispatch;
  if (is(names::kFtl) && top == Top::kAlveo) return Unit::kFtl;
  if (is(names::kLogFtl) && top == Top::kAlveoLog) return Unit::kFtl;
  return std::nullopt;
}

// One process's hold on a compute unit.
class Context {
 public:
  Context(const xrt::device& owner, const std::string& name) : slot_(owner.get_handle()->slot) {
    const std::optional<Unit> found = find_unit(owner.get_handle()->loaded, name);
    require(found.has_value(), "No IP matching that name");
    unit_ = found.value_or(unit_);
    call(Call::kOpen);
  }
  ~Context() { call(Call::kClose); }

  std::uint64_t call(Call::Kind kind, std::uint32_t offset = 0, std::uint32_t value = 0) const {
    const std::uint32_t range =
        unit_ == Unit::kShell ? bench().packaged_range.load() : kHlsRegisterBytes;
    require(offset + 4 <= range, "Cannot read or write outside kernel register space");
    return slot_.call({kind, unit_, offset, value});
  }

 private:
  Slot& slot_;
  Unit unit_{};
};

}  // namespace

namespace xrt {

class ip_impl : public Context {
  using Context::Context;
};

// Only a test of the rule against them makes a kernel or a run.
class kernel_impl : public Context {
  using Context::Context;
};

class run_impl {
 public:
  std::shared_ptr<kernel_impl> kernel;
};

class xclbin_impl {
 public:
  Top top;
};

class xclbin::kernel_impl {
 public:
  Unit unit;
};

class xclbin::arg_impl {
 public:
  Argument place;
  bool pointer;
};

class xclbin::mem_impl {
 public:
  int index;
};

class bo_impl {
 public:
  bo_impl(xclDeviceHandle owner, void* memory, std::size_t size, memory_group group)
      : slot(static_cast<xrt_core::device*>(owner)->slot),
        host(static_cast<std::byte*>(memory)),
        bytes(size) {
    require(group == Memory::kGroup, "the buffer is not in the group that the ports reach");
    require(reinterpret_cast<std::uintptr_t>(host) % omniflash::kPageBytes == 0,
            "userptr is not aligned");
    address = slot.call({Call::kAllocate, {}, host == nullptr, size});
  }
  ~bo_impl() { slot.call({Call::kFree, {}, address}); }

  Slot& slot;
  std::byte* host;  // null for a peer-to-peer buffer
  std::size_t bytes;
  std::uint64_t address = 0;
};

unsigned system::enumerate_devices() { return bench().cards; }

device::device(unsigned index) {
  require(index < bench().cards, "Could not open device");
  handle = std::make_shared<xrt_core::device>(xrt_core::device{index});
}

device::operator xclDeviceHandle() const { return handle.get(); }

std::any device::get_info_std(info::device what, const detail::abi&) const {
  if (what == info::device::bdf) return "0000:3" + std::to_string(handle->index) + ":00.1";
  return std::string("XRT test double on the Verilated design");
}

uuid device::load_xclbin(const xclbin& file) {
  handle->loaded = file.get_handle()->top;
  handle->slot.call({Call::kLoad, {}, 0, static_cast<std::uint64_t>(handle->loaded)});
  return {};
}

xclbin::xclbin(const std::string& path) {
  const std::map<std::string, Top> tops{{"alveo", Top::kAlveo},
                                        {"alveo-log", Top::kAlveoLog},
                                        {"alveo-kernels", Top::kAlveoKernels},
                                        {"smartssd", Top::kSmartSsd}};
  std::string magic;
  std::string top;
  std::ifstream(path) >> magic >> top;
  require(tops.contains(top), "failed to load xclbin");
  handle = std::make_shared<xclbin_impl>(xclbin_impl{tops.at(top)});
}

uuid xclbin::get_uuid() const { return {}; }

std::string xclbin::get_xsa_name() const {
  return handle->top == Top::kSmartSsd ? "xilinx_u2_gen3x4_xdma_gc_2_202110_1"
                                       : "xilinx_u250_gen3x16_xdma_4_1_202210_1";
}

xclbin::kernel xclbin::get_kernel(const std::string& name) const {
  const std::optional<Unit> unit = find_unit(handle->top, name);
  return unit ? kernel(std::make_shared<kernel_impl>(kernel_impl{*unit})) : kernel();
}

xclbin::arg xclbin::kernel::get_arg(std::int32_t index) const {
  const bool shell = handle->unit == Unit::kShell;
  return arg(std::make_shared<arg_impl>(
      arg_impl{shell ? Argument{} : arguments_of(handle->unit).at(index), shell}));
}

std::uint64_t xclbin::arg::get_offset() const { return handle->place.offset; }

std::uint64_t xclbin::arg::get_size() const { return handle->place.bytes; }

std::vector<xclbin::mem> xclbin::arg::get_mems() const {
  std::vector<mem> banks;
  for (const int index : {0, Memory::kGroup, 1}) {
    if (handle->pointer) banks.emplace_back(std::make_shared<mem_impl>(mem_impl{index}));
  }
  return banks;
}

std::int32_t xclbin::mem::get_index() const { return handle->index; }

ip::ip(const device& owner, const uuid&, const std::string& name) {
  handle = std::make_shared<ip_impl>(owner, name);
}

std::uint32_t ip::read_register(std::uint32_t offset) const {
  return handle->call(Call::kRead, offset);
}

void ip::write_register(std::uint32_t offset, std::uint32_t value) {
  handle->call(Call::kWrite, offset, value);
}

kernel::kernel(const device& owner, const uuid&, const std::string& name, cu_access_mode)
    : handle(std::make_shared<kernel_impl>(owner, name)) {}

run::run(const kernel& of) : handle(std::make_shared<run_impl>(run_impl{of.get_handle()})) {}

void run::start() { handle->kernel->call(Call::kSubmit); }

bo::bo(xclDeviceHandle owner, void* memory, std::size_t bytes, flags, memory_group group)
    : handle(std::make_shared<bo_impl>(owner, memory, bytes, group)) {}

bo::bo(xclDeviceHandle owner, std::size_t bytes, flags kind, memory_group group) {
  require(kind == flags::p2p, "the double has no other buffer without a user pointer");
  require(bench().peer_to_peer, "P2P is disabled");
  handle = std::make_shared<bo_impl>(owner, nullptr, bytes, group);
}

std::uint64_t bo::address() const { return handle->address; }

void* bo::map() { return handle->host ? handle->host : handle->slot.memory().at(handle->address); }

void bo::sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset) {
  require(offset + bytes <= handle->bytes, "unable to sync BO");
  if (handle->host == nullptr) return;
  Slot& slot = handle->slot;
  const std::uint64_t card = handle->address + offset;
  std::byte* host = handle->host + offset;
  if (direction == XCL_BO_SYNC_BO_TO_DEVICE) {
    if (bytes >= bench().lose_to_device) return;
    slot.call({Call::kDmaTo, {}, card, bytes}, [&] { slot.memory().store(card, {host, bytes}); });
  } else if (bytes < bench().lose_from_device) {
    slot.call({Call::kDmaFrom, {}, card, bytes},
              [&] { std::memcpy(host, slot.memory().at(card), bytes); });
  }
}

}  // namespace xrt
// NOLINTEND(readability-*,performance-*)
