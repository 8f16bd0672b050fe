// Commands, completions and the records that they name. All are little-endian, and follow NVMe's
// layout, opcodes and status codes wherever NVMe has one.
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"
#include "driver/abi/units.hpp"

namespace omniflash {

constexpr std::uint32_t kQueuePairs = 4;
// How many commands the device works on at once. More wait in their rings.
constexpr std::uint32_t kCommandSlots = 64;
// The most that one read, write or flash segment moves.
constexpr std::uint32_t kMaxTransferPages = 512;
constexpr std::uint32_t kMaxSegments = 256;

enum class Opcode : std::uint8_t {
  kFlush = 0x00,
  kWrite = 0x01,
  kRead = 0x02,
  kWriteZeroes = 0x08,  // always deallocates
  kDeallocate = 0x09,   // NVMe's Dataset Management
  // These two stand for NVMe's I/O Management, and are for the tenant of io.first_page.
  kPlacementStatus = 0x12,  // writes a PlacementStatus at io.data
  kUpdateHandle = 0x1D,     // io.handle leaves the reclaim units that it has begun
  kSetGcWindow = 0x80,      // vendor: the result is the window's length in microseconds
  kSetTenancy = 0x81,       // vendor: reads a Tenancy, which is one page, at io.data
  kIdentify = 0x82,         // vendor: writes an Identity at io.data
  kCounters = 0x86,         // vendor: writes Counters at io.data
  kTenancy = 0x8A,          // vendor: writes a TenancyReport, which is one page, at io.data
  // 0x83, 0x87, ... 0xFF are compound operations: see compute_opcode.
};

// NVMe keeps the direction of data in an opcode's low two bits, and 3 means both ways.
constexpr Opcode compute_opcode(KernelId kernel) {
  return static_cast<Opcode>(0x83U | static_cast<unsigned>(kernel) << 2U);
}
constexpr bool is_compute(Opcode opcode) {
  return (static_cast<unsigned>(opcode) & 0x83U) == 0x83U;
}
constexpr KernelId kernel_of(Opcode opcode) {
  return static_cast<KernelId>(static_cast<unsigned>(opcode) >> 2U & 0x1FU);
}

// NVMe's status code type in the high byte, and its status code in the low byte.
enum class Status : std::uint16_t {
  kSuccess = 0x000,
  kInvalidOpcode = 0x001,
  kInvalidField = 0x002,
  kDataTransferError = 0x004,
  kInternalError = 0x006,
  kWriteProtected = 0x020,
  kLbaOutOfRange = 0x080,
  kCapacityExceeded = 0x081,  // the tenants do not fit, or no tenant has the page
  kWriteFault = 0x280,
  kUnrecoveredRead = 0x281,
  kKernelFailed = 0x7C0,  // vendor: the result record has the kernel's code
  kBusy = 0x7C1,          // vendor: the read would have missed its deadline, and nothing was read
};

// The read is served whatever the prediction, which only shows in the completion's result.
constexpr std::uint32_t kDeadlineAdvisory = 1;
// The read counts as late only if it would also wait for garbage collection.
constexpr std::uint32_t kDeadlineOnlyGc = 2;

struct Deadline {
  std::uint32_t within_ns;  // from when the device fetches the read; zero for none
  std::uint32_t flags;
};

// Refuses a read that would wait for garbage collection, and no other.
constexpr Deadline kFastFail{1, kDeadlineOnlyGc};

// Writes that name the same handle share reclaim units, and are kept apart from all others. Zero is
// the default, and also stands for any handle that the drive does not have.
using PlacementHandle = std::uint16_t;

// In a write's `control`: NVMe's directive type, and the one that names a placement handle.
constexpr std::uint16_t kDirectiveTypeMask = 0xF0;
constexpr std::uint16_t kPlacementDirective = 0x20;

struct IoFields {
  Deadline deadline;  // only a read looks at it
  std::uint64_t reserved;
  CardAddress data;  // NVMe's first PRP; here one contiguous buffer
  std::uint64_t reserved_prp;
  std::uint64_t first_page;  // for kDeallocate: the number of ranges less one, then attributes
  std::uint16_t pages_less_one;
  std::uint16_t control;
  std::uint16_t hints;
  PlacementHandle handle;  // a write looks at it only with kPlacementDirective
  std::uint32_t reserved_tail[2];
};

// The drives of an array take turns to collect garbage, each for one window. Until GC is forced, a
// drive starts only collections that will end inside its own. A drive forgets this when it stops.
struct GcWindow {
  Nanos elapsed_ns;         // since a window of drive 0 began
  std::uint32_t window_us;  // zero for the drive's choice: the shortest that fits any collection
  std::uint16_t drives;     // zero for no windows
  std::uint16_t position;   // below `drives`
};

struct WindowFields {
  GcWindow turns;
  std::uint64_t reserved[5];
};

constexpr std::uint64_t kDeallocateAttribute = std::uint64_t{1} << 34U;

// What kDeallocate finds at io.data.
struct DeallocateRange {
  std::uint32_t attributes;
  std::uint32_t pages;
  std::uint64_t first_page;
};

// A compound operation runs in this order: all its kLoad segments; the kernel, over its kInput
// segments joined into one message; with kChecksumOutput, a CRC32C of the output; all its kStore
// segments. It then writes the result record. With no kInput segment, no kernel runs.
struct ComputeFields {
  CardAddress result;    // a ResultRecord, on a 64-byte boundary
  CardAddress segments;  // `segment_count` Segments, on a 32-byte boundary
  CardAddress output;    // any alignment
  std::uint32_t output_capacity;
  std::uint16_t segment_count;
  std::uint16_t flags;
  KernelParams params;
  PlacementHandle handle;  // of its kStore segments
  std::uint16_t reserved[3];
};

constexpr std::uint16_t kChecksumOutput = 1;
// Only with kLz4Compress. Before anything else sees the block, the card decompresses it into the
// rest of the output's capacity, and gives kMismatch unless that has the input's CRC32C.
constexpr std::uint16_t kVerifyOutput = 2;

enum class SegmentKind : std::uint32_t {
  kLoad = 1,   // flash to card memory; whole pages, at a 64-byte boundary
  kInput = 2,  // card memory to the kernel; any length but zero, and any alignment
  kStore = 3,  // card memory to flash; whole pages, at a 64-byte boundary
};

struct Segment {
  SegmentKind kind;
  std::uint32_t bytes;
  CardAddress address;
  std::uint64_t first_page;  // for kLoad and kStore
  std::uint64_t reserved;
};

struct ResultRecord {
  KernelStatus kernel;
  std::uint32_t output_bytes;
  std::uint32_t output_crc32c;  // with kChecksumOutput
  Nanos queue_ns;               // waiting for a command slot and for the kernel
  Nanos transfer_ns;            // between flash and card memory
  Nanos execute_ns;             // in the kernels
  std::uint64_t reserved[3];
};

struct Command {
  Opcode opcode;
  std::uint8_t flags;
  std::uint16_t id;
  std::uint32_t namespace_id;
  union {
    IoFields io;
    WindowFields window;
    ComputeFields compute;
  };
};

// In a read's completion: one of its pages waited for garbage collection.
constexpr std::uint32_t kResultMetGc = 1;
// The read was predicted to miss its deadline.
constexpr std::uint32_t kResultLate = 2;
// If it had a deadline, the upper bits are the microseconds that it was predicted to need, rounded
// up, or all ones if they do not fit.
constexpr unsigned kResultRemainingShift = 8;

constexpr Nanos remaining_ns_of(std::uint32_t result) {
  return Nanos{result >> kResultRemainingShift} * 1000;
}

struct Completion {
  std::uint32_t result;
  std::uint32_t reserved;
  std::uint16_t submission_head;
  std::uint16_t queue;
  std::uint16_t id;
  std::uint16_t status_and_phase;  // the phase is bit 0
};

constexpr Status status_of(const Completion& completion) {
  return static_cast<Status>(completion.status_and_phase >> 1U & 0x7FFU);
}

struct Identity {
  std::uint64_t capacity_pages;  // zero with no flash
  std::uint64_t shared_bytes;    // commands may name card addresses below this
  std::uint32_t stripe_pages;    // data pages in a stripe: aligned writes of this size cost least
  std::uint32_t placement_handles;  // the most that a tenant has; zero if the drive has none
  std::uint32_t tenants;  // the most that it can keep apart; zero if it has no kSetTenancy
  std::uint32_t reserved[9];
};

// What the FTL has done since it started. The unit is pages, unless a name says otherwise.
struct Counters {
  std::uint64_t read_pages;
  std::uint64_t written_pages;
  std::uint64_t buffer_hits;
  std::uint64_t regenerated_pages;
  std::uint64_t host_programs;
  std::uint64_t gc_programs;
  std::uint64_t parity_programs;
  std::uint64_t metadata_programs;
  std::uint64_t erased_blocks;
  std::uint64_t victim_valid_pages;  // summed over the erased blocks, as each was chosen
  std::uint64_t forced_collections;
  std::uint64_t overlapped_collections;  // began while another plane of the group was collecting
  std::uint64_t wear_moves;              // blocks collected to level wear
  std::uint64_t suspensions;
  std::uint64_t free_blocks;     // now
  std::uint64_t buffered_pages;  // now
  std::uint64_t busy_reads;      // commands refused with kBusy
  std::uint64_t reserved[15];
};

static_assert(sizeof(Command) == 64, "NVMe's command size");
static_assert(sizeof(Completion) == 16, "NVMe's completion size");
static_assert(sizeof(DeallocateRange) == 16, "NVMe's range size");
static_assert(sizeof(Segment) == 32 && sizeof(ResultRecord) == 64, "fixed by the ABI");
static_assert(sizeof(Identity) == 64 && sizeof(Counters) == 256, "fixed by the ABI");

}  // namespace omniflash
