// The streams between the control blocks and the parts of a simulated card that only execute.
#pragma once

#include "driver/abi/memory.hpp"
#include "hls/common/stream.hpp"
#include "hls/ftl/ports.hpp"

namespace omniflash {

struct QueuePorts {
  Stream<FetchedCommand, kCommandSlots> fetched;
  Stream<FinishedCommand, kCommandSlots> finished;
};

struct LanePorts {
  Stream<Job, kLaneDepth> jobs;
  Stream<JobDone, kLaneDepth> done;
};

struct FlashPorts {
  Stream<FlashOp, kFlashDepth> ops;
  Stream<FlashDone, kFlashDepth> done;
};

namespace sim {

struct MemoryPorts {
  Stream<MemoryRequest, 256> requests;
  Stream<MemoryResponse, 256> responses;
};

}  // namespace sim
}  // namespace omniflash
