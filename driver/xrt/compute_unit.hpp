// One kernel of the loaded xclbin, driven through its registers.
//
// Nothing here goes through XRT's scheduler. Dispatch and the FTL run until they are stopped, and
// when a process dies with such a run outstanding, the driver refuses the card to everyone until it
// is reset.
#pragma once

#include <cstdint>
#include <string>

#include "driver/xrt/api.hpp"

namespace omniflash {

// Every call throws Error, with what XRT said.
class ComputeUnit {
 public:
  static bool exists(const xrt::xclbin& xclbin, const std::string& name);

  // Takes it for this process alone. `name` is one of driver/abi/xclbin.hpp's.
  ComputeUnit(const xrt::device& device, const xrt::xclbin& xclbin, const std::string& name);

  std::uint32_t read(std::uint32_t offset) const;
  void write(std::uint32_t offset, std::uint32_t value);
  void write_address(std::uint32_t offset, std::uint64_t address);
  // Where the buffer for this pointer argument must lie.
  int memory_group(int argument) const;

  // For an HLS block.
  static constexpr std::uint32_t kControl = 0;
  static constexpr std::uint32_t kStopped = 0b110;  // ap_idle, or ap_done
  void set_argument(int argument, std::uint64_t value);
  void start();

 private:
  xrt::xclbin::arg describe(int argument) const;

  std::string name_;
  xrt::xclbin::kernel description_;
  xrt::ip registers_;
};

}  // namespace omniflash
