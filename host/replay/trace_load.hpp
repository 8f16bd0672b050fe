// A trace as one drive sees it: repeated, sped up, rounded out to pages and folded into its size.
#pragma once

#include "host/replay/load.hpp"

namespace omniflash {

class TraceLoad final : public Load {
 public:
  // Many traces write less than the buffer holds, so each repeat moves by this many pages.
  static constexpr std::uint64_t kRepeatShiftPages = 1000003;

  // The trace must outlive this. Throws InputError if the run would be too long to time.
  TraceLoad(const sim::Trace& trace, std::uint32_t capacity_pages, double speed,
            std::uint32_t repeat);

  Shape shape() const override { return shape_; }
  Nanos next_due() const override { return taken_ == shape_.requests ? kNever : next_.arrival; }
  LoadRequest take() override;
  double share_done(Nanos now) const override;
  void each_extent(const Visit& visit) const override;
  void recall_writes(const std::function<bool(std::uint32_t)>& take) const override;
  std::function<LoadRequest()> past() const override;
  std::string past_identity() const override;

 private:
  LoadRequest at(std::uint64_t index) const;

  const std::vector<sim::TraceRequest>& requests_;
  std::uint32_t capacity_;
  double speed_;
  Nanos period_ = 0;
  Shape shape_;
  std::uint64_t taken_ = 0;
  LoadRequest next_{};
};

}  // namespace omniflash
