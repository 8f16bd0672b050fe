// Jobs side by side, and their groups one after another.
#pragma once

#include <span>

#include "host/replay/jobs/handles.hpp"
#include "host/replay/jobs/pace.hpp"
#include "host/replay/load.hpp"

namespace omniflash {

class JobLoad final : public Load {
 public:
  // The jobs must outlive this. Throws InputError if one cannot run.
  JobLoad(std::span<const ReplayJob> jobs, std::uint32_t capacity_pages, std::uint64_t seed);

  Shape shape() const override { return shape_; }
  Nanos next_due() const override { return running_[soonest_].due(); }
  LoadRequest take() override;
  void ended(const LoadRequest& request, Nanos now) override;
  double share_done(Nanos now) const override;
  std::vector<std::string> report_names() const override { return names_; }
  Stretch stretch(std::uint32_t report) const override;
  void each_extent(const Visit& visit) const override;
  void recall_writes(const std::function<bool(std::uint32_t)>& take) const override;
  std::function<LoadRequest()> past() const override;
  std::string past_identity() const override;

 private:
  struct Writer {
    const ReplayJob* job;
    double share;  // of the past's requests
  };

  std::uint64_t hot_seed(const ReplayJob& job) const { return Dice::join(seed_, job.seed); }
  std::vector<Writer> writers() const;
  void start_next_group(Nanos now);
  void find_soonest();

  std::span<const ReplayJob> jobs_;
  std::uint32_t capacity_;
  std::uint64_t seed_;
  Shape shape_;
  std::vector<std::string> names_;
  std::vector<std::uint32_t> report_of_;
  std::vector<RunningJob> running_;
  std::vector<HandleChooser> handles_;
  // The jobs of the group that is running.
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::size_t soonest_ = 0;
};

}  // namespace omniflash
