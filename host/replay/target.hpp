// What the replay loop sends its requests to: a lone drive, or an array.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "driver/abi/command.hpp"
#include "host/replay/result.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash {

class ReplayTarget {
 public:
  // A request, or a piece of one that is too long or wraps.
  struct Part {
    sim::TraceOp op;
    std::uint32_t first_page;
    std::uint32_t pages;
    Deadline deadline{};
    PlacementHandle handle = 0;
  };
  struct Ended {
    std::uint32_t slot = 0;
    std::uint32_t result = 0;  // as in a completion
    ByCause<Nanos> causes{};   // of a read; they add up to at most the time since it was sent
  };

  virtual ~ReplayTarget() = default;

  virtual std::uint32_t slots() const = 0;
  virtual std::uint32_t most_pages(sim::TraceOp op) const = 0;
  // A slot's pages: what a write will send, and what a read has brought.
  virtual std::byte* data(std::uint32_t slot, std::uint32_t pages) = 0;
  // The slot must be free. It is again once its part has ended.
  virtual void send(std::uint32_t slot, const Part& part) = 0;
  // The next part to end, unless the clock reaches `due` first. Throws Error if one has failed.
  virtual std::optional<Ended> next_end(Nanos due) = 0;

  // The workload's time counts from now.
  virtual void start() {}
  virtual void begin_measuring() {}
  // Adds what the drives have done since then. Nothing may be in flight.
  virtual void finish(ReplayResult& /*result*/) {}
};

}  // namespace omniflash
