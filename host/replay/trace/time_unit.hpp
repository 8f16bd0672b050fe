// Settles the unit of a trace's times from its format and its pace.
#pragma once

#include <string>
#include <vector>

#include "host/replay/trace/detect.hpp"

namespace omniflash::sim {

// Fewer requests than this show no rate.
constexpr std::size_t kEnoughRequests = 10;
// In requests a second: a trace that averages more, or fewer, is likelier in another unit.
constexpr double kFastRate = 250e3;
constexpr double kSlowRate = 0.1;

// Throws an InputError that starts with `name`, unless the file settles the unit.
Unit settle_time_unit(const Detection& found, Unit size_unit, const std::string& name,
                      std::vector<std::string>& warnings);

}  // namespace omniflash::sim
