// Reads the text of a trace in pieces of any size. Beyond the first lines, from which it detects
// the format and the units, it keeps no text. Every failure is an InputError with the name and the
// line.
#pragma once

#include <memory>
#include <string_view>

#include "host/replay/trace/options.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash::sim {

class TraceParser {
 public:
  explicit TraceParser(TraceOptions options);
  ~TraceParser();

  // Takes ASCII, or a superset of it such as UTF-8, with any kind of line end.
  void feed(std::string_view text);
  // Call it once, after the last piece.
  Trace finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

Trace parse_trace(std::string_view text, const TraceOptions& options = {});

}  // namespace omniflash::sim
