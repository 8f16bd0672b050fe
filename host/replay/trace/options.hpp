// What a user says about a trace. An empty field is left to detection.
#pragma once

#include <string>

namespace omniflash::sim {

struct TraceOptions {
  std::string name = "trace";  // for messages only
  std::string format;
  std::string time_unit;
  std::string address_unit;
  std::string columns;
};

}  // namespace omniflash::sim
