// The records on the streams between the blocks that decide (hls/) and the parts that only execute
// (rtl/ and sim/).
#pragma once

#include <cstdint>

#include "driver/abi/command.hpp"

namespace omniflash {

// Queue engine to dispatch. The engine keeps at most kCommandSlots commands between fetch and
// completion, and fetches one only when its completion ring is sure to have room for it.
struct FetchedCommand {
  Command command;
  Nanos fetched_at;
  std::uint8_t queue;
};

// Dispatch to the queue engine, which adds the ring's head and the phase.
struct FinishedCommand {
  std::uint32_t result;
  std::uint16_t id;
  Status status;
  std::uint8_t queue;
};

// A lane overlaps this many jobs. They end in order, and give the bytes that they would give if
// they ran one at a time.
constexpr std::uint32_t kLaneJobs = 4;
// Dispatch's lanes, which work at the same time. driver/abi/lanes.hpp gives their kernels.
constexpr std::uint32_t kComputeLanes = 4;

// One piece of work for a lane of the data path. There are two lanes: the FTL's has kCopy and
// kRain, and dispatch's has every kernel. Descriptors with `more` set join the next one, and their
// sources become one message. Every descriptor of a job carries the same fields but `source`,
// `source_bytes` and `more`. The lane writes nothing past `target_capacity`, and reports
// kOutputTooLarge if it had to drop output.
struct Job {
  CardAddress source;
  CardAddress target;
  std::uint32_t source_bytes;  // never zero
  std::uint32_t target_capacity;
  KernelParams params;
  std::uint32_t tag;
  KernelId kernel;
  bool more;
  std::uint8_t lane;  // which of dispatch's; the FTL's ignores it
};

// Sent once the job's output is in card memory.
struct JobDone {
  std::uint32_t tag;
  KernelStatus status;
  std::uint32_t output_bytes;
  std::uint32_t execute_ns;  // since the lane began this job, or ended the last if that is later
};

constexpr std::uint32_t kMaxStripeWidth = 32;

enum class PageKind : std::uint32_t { kErased = 0, kData = 1, kParity = 2, kMetadata = 3 };

// Stored beside every page. Copyback copies it unchanged.
struct Spare {
  PageKind kind;
  std::uint32_t crc;  // CRC32C of the page
  std::uint64_t sequence;
  std::uint32_t logical;     // the logical page, or for parity the stripe
  std::uint32_t members;     // parity: a bit for each data member that holds data
  std::uint32_t bit_errors;  // loaded as zero. After kUnload, the bits that ECC had to correct
  std::uint32_t reserved[10];
  std::uint32_t member_crc[kMaxStripeWidth - 1];  // parity: a blocked page's own is out of reach
};
static_assert(sizeof(Spare) == 3 * kBeatBytes, "three beats follow the page on a channel");

// The first bytes of a Spare.
struct SpareHeader {
  PageKind kind;
  std::uint32_t crc;
  std::uint64_t sequence;
  std::uint32_t logical;
  std::uint32_t members;
  std::uint32_t bit_errors;
  std::uint32_t reserved;
};

// Each plane has an array and two page registers. The FTL issues an operation only when the array
// or channel that it needs is free, so an executor needs no queue and decides nothing.
enum class FlashOpKind : std::uint8_t {
  kSense,        // array: `page` into `reg`
  kUnload,       // channel: `reg` to `data` and `spare`; checks the page against the spare's CRC
  kLoad,         // channel: `data` and `spare` into `reg`
  kProgram,      // array: `reg` into `page`
  kCopyback,     // array: `page` through `reg` into `target_page`, with no channel
  kErase,        // array: the block that holds `page`
  kSuspend,      // pauses the running program, copyback or erase, so that the array can sense
  kResume,       // continues it. Has no FlashDone of its own: the paused operation's follows
  kUnloadSpare,  // channel: the spare alone from `reg`, unchecked, in 1/16 of the transfer time
};

struct FlashOp {
  FlashOpKind kind;
  std::uint8_t reg;
  bool untimed;         // take no modelled time: for the `nogc` baseline
  std::uint16_t plane;  // its channel is plane % channels
  std::uint32_t page;   // within the plane
  std::uint32_t target_page;
  CardAddress data;  // on a 64-byte boundary, like `spare`
  CardAddress spare;
};

enum class FlashStatus : std::uint8_t {
  kOk,
  kBadCrc,
  kFailed,  // a sense got no answer, ECC gave up in an unload, or a program or an erase failed
  // For kSuspend: the operation would end within the suspend time, or has ended, so it was left
  // alone. Its own FlashDone comes before or after this one.
  kTooLate,
};

struct FlashDone {
  FlashOpKind kind;
  std::uint8_t reg;
  FlashStatus status;
  std::uint16_t plane;
  SpareHeader spare;  // for kUnload and kUnloadSpare, unless they have kFailed; otherwise zeros
};

// The NAND's timing: what an executor takes, and what the FTL predicts from.
struct FlashTiming {
  std::uint32_t read_ns;
  std::uint32_t program_ns;
  std::uint32_t slow_read_ns;  // for slow pages; the same as above on NAND with one kind of page
  std::uint32_t slow_program_ns;
  std::uint32_t erase_ns;
  std::uint32_t transfer_ns;  // one page over a channel
  std::uint32_t suspend_ns;   // from kSuspend until the array is free
};

// Two-bit cells hold a fast and a slow page. In the NAND that H. Li measured for FEMU, pages 7 and
// 10 of a block are slow, and from page 11 on two fast pages alternate with two slow ones.
constexpr bool is_slow_page(std::uint32_t page_in_block) {
  return page_in_block > 10 ? ((page_in_block - 11) & 2U) != 0
                            : page_in_block == 7 || page_in_block == 10;
}

}  // namespace omniflash
