// What the XRT module offers. It is loaded only for `--backend xrt`, so nothing else needs XRT, and
// this header needs none of AMD's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/base/clock.hpp"
#include "driver/flash_plan.hpp"
#include "driver/transport.hpp"

namespace omniflash {

struct CardInfo {
  unsigned index = 0;
  std::string address;   // on the PCIe bus
  std::string platform;  // the name of the card's shell
};

struct CardPlan {
  std::uint64_t shared_bytes = 0;
  std::optional<FlashPlan> flash;  // without it, only dispatch and the kernels run
};

struct RegisterValue {
  std::string name;
  std::uint32_t value = 0;
};

// A card that one process has taken. Destroying it stops what it started, and frees its memory.
class CardTransport : public Transport {
 public:
  // Whether the xclbin has the FTL and the NAND emulator.
  virtual bool has_flash() = 0;
  // Whether that FTL is the log layout's. No xclbin has both.
  virtual bool has_log_layout() = 0;
  // The registers that show where the card stands. Reading them changes nothing.
  virtual std::vector<RegisterValue> registers() = 0;
  // Call it once, before any use of the memory.
  virtual void start(const CardPlan& plan) = 0;
  // Why a SmartSSD has no peer_memory(), if it has none.
  virtual std::string peer_failure() const = 0;

  virtual std::uint64_t bytes_to_device() const = 0;
  virtual std::uint64_t bytes_from_device() const = 0;
  virtual std::uint64_t transfers() const = 0;
};

// Both functions throw Error, with what XRT said.
struct XrtModule {
  const char* built_against;  // XRT's version
  std::vector<CardInfo> (*list_cards)();
  // Loads the xclbin and takes its kernels. `clock` runs in wall time, and outlives the result.
  std::unique_ptr<CardTransport> (*open_card)(unsigned index, const std::string& xclbin,
                                              Clock& clock);
};

// The name of the module's XrtModule. Its number changes whenever what this header
// declares does.
constexpr const char* kXrtModuleSymbol = "omniflash_xrt_module_4";

}  // namespace omniflash
