// The FTL's jobs for its lane: page copies and XORs. The lane runs them in order, so a buffer slot
// may be freed while a copy out of it is still queued.
#pragma once

#include "driver/abi/rain.hpp"
#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

enum class JobFor : std::uint32_t { kTask, kSlot, kRegeneration, kParity, kRepair, kCheckpoint };

// A tag names what the job is for, and how many descriptors its end gives back.
struct JobTag {
  JobFor purpose;
  std::uint32_t descriptors;
  std::uint32_t number;

  constexpr std::uint32_t pack() const { return raw(purpose) << 29U | descriptors << 23U | number; }
  static constexpr JobTag unpack(std::uint32_t tag) {
    return {static_cast<JobFor>(tag >> 29U), tag >> 23U & 0x3FU, tag & 0x7FFFFFU};
  }
};

// Enough for any one piece of work: a copy or an XOR source for each position of a stripe.
inline bool lane_has_room(const Ftl& ftl) {
  return ftl.lane_descriptors + kMaxStripeWidth <= kLaneDepth;
}

inline void copy_page(Ftl& ftl, FtlPorts& ports, CardAddress source, CardAddress target,
                      JobFor purpose, std::uint32_t number) {
  const std::uint32_t tag = JobTag{purpose, 1, number}.pack();
  ports.lane.jobs.write({source, target, kPageBytes, kPageBytes, {}, tag, KernelId::kCopy, false});
  ++ftl.lane_descriptors;
}

struct XorSources {
  void add(CardAddress page) { pages[count++] = page; }

  std::uint32_t count = 0;
  CardAddress pages[kRainMaxPages];
};

// The target may be the first source.
inline void xor_pages(Ftl& ftl, FtlPorts& ports, const XorSources& sources, CardAddress target,
                      JobFor purpose, std::uint32_t task) {
  const std::uint32_t tag = JobTag{purpose, sources.count, task}.pack();
  const KernelParams params = rain_params(kPageBytes, sources.count);
  for (std::uint32_t i = 0; i < sources.count; ++i) {
    const bool more = i + 1 < sources.count;
    ports.lane.jobs.write(
        {sources.pages[i], target, kPageBytes, kPageBytes, params, tag, KernelId::kRain, more});
  }
  ftl.lane_descriptors += sources.count;
  ++ftl.tables.tasks[task].pending;
}

}  // namespace ftl
}  // namespace omniflash
