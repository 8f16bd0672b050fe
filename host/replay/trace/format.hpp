// What a trace format says of itself, and the reader that it opens. Each format is one file in
// formats/, and formats/list.cpp puts them in order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/replay/trace/columns.hpp"
#include "host/replay/trace/numbers.hpp"

namespace omniflash::sim {

struct Format;

// All that is needed to read a row, short of its units.
struct Layout {
  const Format* format = nullptr;
  bool format_given = false;  // by --format
  Columns columns;            // with the format's own units
  Columns named;              // what a header or --columns says
  std::string header;         // the header's line, if there is one
  char header_separator = kBlanks;
  char separator = kBlanks;
  Mark mark = Mark::kUnsettled;
  const OpCoding* coding = &kWords;
  bool numbered_devices = false;  // in the last column that names a device
  std::size_t fewest_fields = 0;
  std::size_t most_fields = 0;
  std::optional<Stage> stage;  // the events that count; every one, while the sample is tried

  // The header's names. They point into `header`.
  Fields names() const;
};

// One row, in the file's own units.
struct Record {
  Stamp time;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t repeats = 1;
  Action action = Action::kOther;
  std::optional<Stage> stage;
  bool op_is_number = false;
  std::string device;
};

enum class Row : std::uint8_t {
  kRequest,
  kMalformed,
  kText,         // a header or a summary
  kNewRun,       // text, after which the clock starts again from 0
  kOtherEvent,   // another stage of a request, or no block event at all
  kNoData,       // a flush, for example
  kNoOperation,  // a request that the tracer saw only in part
  kLostEvents,   // the tracer's own word that it fell behind
};

// Reads a file's lines in order. None of them is blank.
class Reader {
 public:
  explicit Reader(Layout layout) : layout_(std::move(layout)) {}
  virtual ~Reader() = default;

  virtual Row read(std::string_view line) = 0;
  // After kRequest.
  const Record& record() const { return record_; }
  // After kMalformed.
  const std::string& cause() const { return cause_; }
  // What the user should hear once all is read, if anything.
  const std::string& warning() const { return warning_; }

 protected:
  bool read_time(std::string_view text);
  Row read_request(std::string_view offset, std::string_view size, std::string_view op);
  // Notes the event's stage. False if the event need not be read.
  bool counts(Stage stage);
  Row malformed(std::string cause);

  Layout layout_;
  Fields fields_;
  Record record_;
  std::string warning_;

 private:
  Row bad_number(std::string_view role, std::string_view text, std::string_view expected);

  std::string cause_;
};

// Reads rows whose fields stand in the layout's columns.
class TableReader : public Reader {
 public:
  using Reader::Reader;
  Row read(std::string_view line) final;

 protected:
  // Reads `fields_`. A format overrides it to mend them first, or the record after.
  virtual Row read_fields();

 private:
  bool read_device();

  std::int64_t last_second_ = 0;  // where times are of the day
};

template <typename Kind>
std::unique_ptr<Reader> open_reader(const Layout& layout) {
  return std::make_unique<Kind>(layout);
}

using Rows = std::span<const Fields>;

// What a layout makes of a file's first rows.
struct Trial {
  std::vector<Record> records;  // the requests that move data
  std::size_t malformed = 0;

  template <typename Predicate>
  double share(Predicate holds) const {
    double count = 0;
    for (const Record& record : records) count += holds(record) ? 1 : 0;
    return records.empty() ? 0 : count / static_cast<double>(records.size());
  }
  template <typename Predicate>
  bool most(Predicate holds) const {
    return share(holds) > 0.5;
  }
  bool decimal_times() const;
  // Whether times mostly rise or mostly fall, as a column of latencies would not.
  bool times_run_one_way() const;
  // Not a sector number in the device's column.
  bool few_devices() const;
  bool sizes_in_whole_sectors() const;
  // Whether the sizes would be odd as counts of sectors.
  bool sizes_look_like_bytes() const;
};

// How far a format's own units can be trusted.
enum class Trust : std::uint8_t {
  kExact,   // a tool's output, which nothing else looks like
  kUsual,   // another table could look like this, so the values must not contradict them
  kVaried,  // files in this layout are about in other units too, so --format does not settle them
};

// A file is in a format if one of its lines is the format's mark, or if it has the format's header,
// or if its rows fit the format's columns and suit it.
struct Format {
  std::string_view name;
  std::string_view alias;
  std::string_view title;
  std::string_view known_by;  // for the manual, in Markdown
  std::string_view columns;   // as --columns takes them, with the format's own units
  std::string_view header;    // a name for each column; one that ends in ? may be absent
  const OpCoding* coding = &kWords;
  Trust trust = Trust::kUsual;
  bool rows_may_be_longer = false;
  bool logs_completions = false;  // so issue times come out of order
  std::uint64_t tick_ns = 0;      // of a clock so coarse that requests are spread over each tick

  bool (*is_mark)(std::string_view line) = nullptr;
  bool (*suits)(const Trial& trial, Rows rows) = nullptr;
  // Why rows that come from this format's tool are no trace, if they are not.
  std::string_view (*rejects)(Rows rows, bool format_given) = nullptr;
  std::unique_ptr<Reader> (*open)(const Layout& layout) = open_reader<TableReader>;
};

// In the order of preference, where a file fits more than one. The last is kCsv.
std::span<const Format* const> trace_formats();
// A table whose columns are named by its header or by --columns.
extern const Format kCsv;
// Throws an InputError that lists the names.
const Format& format_named(std::string_view name);

// "8,16": a major and a minor number.
bool is_device_number(std::string_view text);

}  // namespace omniflash::sim
