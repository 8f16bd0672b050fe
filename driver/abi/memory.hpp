// The memory port, which is all that dispatch and the FTL have of card memory. Each has its own: a
// stream of requests, and a stream of responses, with many in flight.
//
// The port promises no more order than this:
//   - Writes to one line land in the order sent, and each lands whole or not at all.
//   - A read sees every earlier write to its line, and may see later ones.
//   - No write after a kFence lands before every write ahead of the fence has.
//   - A kConfirm is answered once every write ahead of it has landed, and holds nothing up.
//     Confirmations come back in order. Reads come back in any order.
#pragma once

#include <cstdint>

#include "driver/abi/units.hpp"

namespace omniflash {

constexpr std::uint32_t kLineBytes = kBeatBytes;
constexpr std::uint32_t kLineWords = kLineBytes / 4;

// Little-endian, like all of card memory.
struct Line {
  std::uint32_t word[kLineWords];
};

enum class MemoryOp : std::uint8_t { kRead, kWrite, kFence, kConfirm };

struct MemoryRequest {
  Line data;            // kWrite
  std::uint64_t mask;   // kWrite: a bit for each byte that it changes
  CardAddress address;  // kRead and kWrite: of a line, so on a 64-byte boundary
  std::uint32_t tag;    // kRead and kConfirm: comes back in the response
  MemoryOp op;
};

// Answers a kRead or a kConfirm. The other two have no answer.
struct MemoryResponse {
  Line data;  // kRead
  std::uint32_t tag;
  // The bus refused this read, or for kConfirm a write since the last confirmation.
  bool failed;
};

static_assert(sizeof(MemoryRequest) == 88 && sizeof(MemoryResponse) == 72, "fixed by the RTL");

}  // namespace omniflash
