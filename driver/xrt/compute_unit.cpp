#include "driver/xrt/compute_unit.hpp"

#include <algorithm>

#include "driver/xrt/calling.hpp"

namespace omniflash {
namespace {

constexpr std::uint32_t kStart = 1U << 0U;
constexpr std::uint32_t kContinue = 1U << 4U;

// Every release takes a kernel's bare name, and only later ones "kernel:{instance}".
std::string bare(const std::string& name) { return name.substr(0, name.find(':')); }

xrt::ip take(const xrt::device& device, const xrt::xclbin& xclbin, const std::string& name) {
  // The newest releases prefer a hardware context, which 2022.1 lacks, and make one for this call.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return {device, xclbin.get_uuid(), name};
#pragma GCC diagnostic pop
}

}  // namespace

bool ComputeUnit::exists(const xrt::xclbin& xclbin, const std::string& name) {
  return static_cast<bool>(xclbin.get_kernel(bare(name)));
}

ComputeUnit::ComputeUnit(const xrt::device& device, const xrt::xclbin& xclbin,
                         const std::string& name)
    : name_(bare(name)),
      description_(xclbin.get_kernel(name_)),
      registers_(calling_xrt(
          "take " + name_, [&] { return take(device, xclbin, name_); },
          "the xclbin must come from `make bitstream`, and one process has the card at a time")) {}

std::uint32_t ComputeUnit::read(std::uint32_t offset) const {
  return calling_xrt("read a register", [&] { return registers_.read_register(offset); });
}

void ComputeUnit::write(std::uint32_t offset, std::uint32_t value) {
  calling_xrt("write a register", [&] { registers_.write_register(offset, value); });
}

void ComputeUnit::write_address(std::uint32_t offset, std::uint64_t address) {
  write(offset, static_cast<std::uint32_t>(address));
  write(offset + 4, static_cast<std::uint32_t>(address >> 32U));
}

xrt::xclbin::arg ComputeUnit::describe(int argument) const {
  return calling_xrt(
      "find the arguments of " + name_, [&] { return description_.get_arg(argument); },
      "build the xclbin again from this tree");
}

// A port on several banks lists each of them, and then the group of them all.
int ComputeUnit::memory_group(int argument) const {
  int group = -1;
  for (const xrt::xclbin::mem& memory : describe(argument).get_mems()) {
    group = std::max(group, memory.get_index());
  }
  if (group < 0) throw Error("the xclbin joins " + name_ + " to no memory; check its link.cfg");
  return group;
}

void ComputeUnit::set_argument(int argument, std::uint64_t value) {
  const xrt::xclbin::arg place = describe(argument);
  const auto offset = static_cast<std::uint32_t>(place.get_offset());
  if (place.get_size() == sizeof value) return write_address(offset, value);
  write(offset, static_cast<std::uint32_t>(value));
}

// Vitis gives its kernels ap_ctrl_chain, under which a block that has returned does not start again
// until it is told to continue.
void ComputeUnit::start() {
  write(kControl, kContinue);
  write(kControl, kStart);
}

}  // namespace omniflash
