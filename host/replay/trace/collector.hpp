// Gathers the rows that a reader gives into a trace, and counts every line that gives no request.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/replay/trace/arrange.hpp"
#include "host/replay/trace/units.hpp"

namespace omniflash::sim {

// Every failure is an InputError with the name and the line.
class Collector {
 public:
  // `unseen_comments` stood in the sample's stretch of the file, and were not kept.
  Collector(const Detection& found, const TraceOptions& options, std::uint64_t unseen_comments);

  void take(std::uint32_t line, std::string_view text);
  Trace finish();

 private:
  void add(std::uint32_t line, const Record& record);
  Nanos biased_nanos(const Stamp& time) const;
  void check_duration() const;
  void report(std::uint64_t requeued);
  std::uint64_t& count(Row row) { return counts_[static_cast<std::size_t>(row)]; }

  std::string name_;
  const Format& format_;
  char separator_;
  Trace trace_;
  Units units_;
  std::unique_ptr<Reader> reader_;
  std::int64_t typical_time_ = 0;
  Nanos latest_ = 0;
  Nanos run_shift_ = 0;  // puts a run that was appended after those before it
  bool run_ended_ = false;
  std::uint64_t runs_ = 1;

  std::unordered_map<std::string, std::uint32_t> devices_;
  std::string device_name_;
  std::uint32_t device_ = 0;
  std::vector<Origin> origins_;
  std::vector<Requeue> requeues_;
  std::array<std::uint64_t, static_cast<std::size_t>(Row::kLostEvents) + 1> counts_{};
  std::uint64_t commented_rows_ = 0;
};

}  // namespace omniflash::sim
