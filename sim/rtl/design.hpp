// omniflash_sim under Verilator, seen through its pins.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace omniflash::sim {

// The streams between the RTL and the HLS blocks, as omniflash_sim numbers them.
enum class HlsStream : std::uint8_t {
  kFetched,
  kFinished,
  kJob,
  kJobDone,
  kPageJob,
  kPageJobDone,
  kFlashOp,
  kFlashDone,
  kDispatchMemory,
  kDispatchMemoryDone,
  kFtlMemory,
  kFtlMemoryDone,
};

// One AXI4-Lite channel. Every pointer leads into the Verilated model.
template <typename Payload>
struct LiteChannel {
  std::uint8_t* valid;
  std::uint8_t* ready;
  Payload* payload;
};

class Design {
 public:
  virtual ~Design() = default;

  // One clock, whose rising edge is at `time_ps`. Returns false if an assertion has failed.
  virtual bool clock(std::uint64_t time_ps, std::uint64_t period_ps) = 0;
  // Writes every later clock to an FST file.
  virtual void record_waves(const std::string& path) = 0;

  std::uint8_t* reset_n = nullptr;
  std::uint64_t* now = nullptr;
  std::uint16_t* can_move = nullptr;  // a bit for each HlsStream
  const std::uint8_t* idle = nullptr;
  const std::uint8_t* waking = nullptr;
  const std::uint32_t* wake_at = nullptr;
  const std::uint8_t* pending = nullptr;
  LiteChannel<std::uint16_t> write_address{}, read_address{};
  LiteChannel<std::uint32_t> write_data{}, read_data{};
  LiteChannel<std::uint8_t> write_response{};
};

// The Alveo's top, which is the whole drive, and the SmartSSD's, which has no FTL and no NAND.
std::unique_ptr<Design> make_alveo_design();
std::unique_ptr<Design> make_smartssd_design();

}  // namespace omniflash::sim
