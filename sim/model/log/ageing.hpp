// Builds the tables of a used drive of the log layout, with no simulated time.
#pragma once

#include <cstdint>
#include <functional>

#include "sim/model/ageing/ageing.hpp"

namespace omniflash::sim {

// Is given the drive between its build and its start.
class LogPast {
 public:
  virtual ~LogPast() = default;

  // They go through the controller's own placement and choice of victims, and nothing else of it.
  virtual void write(std::uint32_t page, PlacementHandle handle) = 0;
  virtual void trim(std::uint32_t page) = 0;
  // Pages of data that have been programmed, for the host and by GC.
  virtual std::uint64_t programs() const = 0;
};

// As age_drive, where Age::kPaper means kSteady and the buffer starts empty. `ftl` is a log::Log.
void age_log_drive(Card& card, ftl::Ftl& ftl, const AgePlan& plan,
                   const std::function<void(LogPast&)>& live = {});

}  // namespace omniflash::sim
