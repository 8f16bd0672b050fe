// The FTL's streams. Each is deep enough for all that its writer may have outstanding, so a write
// never blocks a step.
#pragma once

#include "driver/abi/ports.hpp"
#include "hls/common/stream.hpp"

namespace omniflash {

// How many requests dispatch may have with the FTL at once.
constexpr unsigned kFtlRequests = 256;
// How many descriptors a control block may have with its lane at once.
constexpr unsigned kLaneDepth = 256;

enum class FtlRequestKind : std::uint8_t { kRead, kWrite, kTrim, kCounters, kSetGcWindow };

// Dispatch has checked the range and the address.
struct FtlRequest {
  CardAddress data;
  std::uint32_t first_page;
  std::uint32_t pages;
  std::uint8_t tag;
  FtlRequestKind kind;
  Deadline deadline;  // from now
  GcWindow turns;
};

struct FtlReply {
  Status status;
  std::uint8_t tag;
  std::uint32_t result;  // the completion's
};

struct FtlLink {
  Stream<FtlRequest, kFtlRequests> requests;
  Stream<FtlReply, kFtlRequests> replies;
};

struct LanePorts {
  Stream<Job, kLaneDepth> jobs;
  Stream<JobDone, kLaneDepth> done;
};

// A plane has at most an array operation and a suspend outstanding, and a channel one transfer.
struct FlashPorts {
  Stream<FlashOp, 2048> ops;
  Stream<FlashDone, 2048> done;
};

struct FtlPorts {
  FtlLink& dispatch;
  LanePorts& lane;
  FlashPorts& flash;
};

}  // namespace omniflash
