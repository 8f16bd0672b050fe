// The records between dispatch and the FTL, and the on-chip queues at a control block's edge. Its
// top, or a simulator, moves records between those queues and the streams. Each queue is deep
// enough for all that its writer may have outstanding, so a step never waits.
#pragma once

#include "driver/abi/ports.hpp"
#include "hls/common/fifo.hpp"

namespace omniflash {

// How many requests dispatch may have with the FTL at once.
constexpr unsigned kFtlRequests = 256;
// How many descriptors a control block may have with its lane at once.
constexpr unsigned kLaneDepth = 256;
// A plane has at most an array operation and a suspend outstanding, and a channel one transfer.
constexpr unsigned kFlashDepth = 2048;

enum class FtlRequestKind : std::uint8_t {
  kRead,
  kWrite,
  kTrim,
  kCounters,
  kSetGcWindow,
  kPlacementStatus,
  kUpdateHandle,
  kSetTenancy,
  kTenancy,
};

// Dispatch has checked the range and the address.
struct FtlRequest {
  CardAddress data;
  std::uint32_t first_page;
  std::uint32_t pages;
  std::uint8_t tag;
  FtlRequestKind kind;
  Deadline deadline;  // from now
  GcWindow turns;
  PlacementHandle handle;
};

struct FtlReply {
  Status status;
  std::uint8_t tag;
  std::uint32_t result;  // the completion's
};

struct FtlLink {
  Fifo<FtlRequest, kFtlRequests> requests;
  Fifo<FtlReply, kFtlRequests> replies;
};

struct LaneLink {
  Fifo<Job, kLaneDepth> jobs;
  Fifo<JobDone, kLaneDepth> done;
};

struct FlashLink {
  Fifo<FlashOp, kFlashDepth> ops;
  Fifo<FlashDone, kFlashDepth> done;
};

}  // namespace omniflash
