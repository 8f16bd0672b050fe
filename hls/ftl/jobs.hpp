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

inline void copy_page(Ftl& ftl, CardAddress source, CardAddress target, JobFor purpose,
                      std::uint32_t number) {
  const std::uint32_t tag = JobTag{purpose, 1, number}.pack();
  ftl.lane.jobs.push({source, target, kPageBytes, kPageBytes, {}, tag, KernelId::kCopy, false});
  ++ftl.lane_descriptors;
}

// The XOR of `pages` pages, each of which is then added in turn. The target may be the first.
class XorJob {
 public:
  XorJob(std::uint32_t pages, CardAddress target, JobFor purpose, std::uint32_t task)
      : target_(target), tag_(JobTag{purpose, pages, task}.pack()), pages_(pages), left_(pages) {}

  void add(Ftl& ftl, CardAddress source) {
    const bool more = --left_ != 0;
    ftl.lane.jobs.push({source, target_, kPageBytes, kPageBytes, rain_params(kPageBytes, pages_),
                        tag_, KernelId::kRain, more});
    ++ftl.lane_descriptors;
  }

 private:
  CardAddress target_;
  std::uint32_t tag_;
  std::uint32_t pages_;
  std::uint32_t left_;
};

}  // namespace ftl
}  // namespace omniflash
