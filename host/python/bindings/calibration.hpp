// A calibration as Python sees it: a figure for each name.
#pragma once

#include <map>
#include <string>

#include "host/runtime/compute/calibration.hpp"

namespace omniflash::python {

using Figures = std::map<std::string, double>;

inline Figures to_figures(const Calibration& calibration) {
  Figures figures;
  for (const auto& [name, field] : kCalibrationFields) figures[name] = calibration.*field;
  return figures;
}

inline Calibration from_figures(const Figures& figures) {
  Calibration calibration;
  for (const auto& [name, field] : kCalibrationFields) calibration.*field = figures.at(name);
  return calibration;
}

}  // namespace omniflash::python
