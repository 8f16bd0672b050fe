// The trace formats, and how one row of each becomes a record.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "host/replay/trace/columns.hpp"
#include "host/replay/trace/fields.hpp"

namespace omniflash::sim {

enum class Syntax : std::uint8_t {
  kTable,      // every row has the same fields
  kOpenTable,  // a row may have more
  kFiu,        // a table, but the name of a process may hold blanks
  kBlkparse,
  kFio2,
  kFio3,
};

struct Format {
  std::string_view name;
  std::string_view title;
  Syntax syntax;
  std::string_view columns;  // as --columns takes them, with the format's own units
  OpCoding coding;
  bool units_vary;  // files in this layout are about in other units too
};

// In the order of preference, where the rows fit more than one.
std::span<const Format> known_formats();
// A table whose columns are named by its header or by --columns.
const Format& csv_format();
// Throws an InputError that lists the names.
const Format& format_named(std::string_view name);

// All that is needed to read a row, short of its units.
struct Layout {
  const Format* format = nullptr;
  Columns columns;
  OpCoding coding = OpCoding::kWords;
  char separator = kBlanks;
  bool decimal_comma = false;
  std::size_t fewest_fields = 0;
  std::size_t most_fields = 0;
  char blkparse_event = 'd';
};

Layout layout_of(const Format& format, char separator);

// One row, in the file's own units.
struct Record {
  Stamp time;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  Action action = Action::kOther;
  bool op_is_number = false;
  std::string device;
};

enum class Row : std::uint8_t { kRequest, kIgnored, kMalformed };

// Reads rows in the file's order, since fio's version 2 keeps a running time.
class RowReader {
 public:
  explicit RowReader(Layout layout) : layout_(std::move(layout)) {}

  // May change `fields`.
  Row read(Fields& fields);
  const Record& record() const { return record_; }
  // Why the last row was malformed.
  const std::string& cause() const { return cause_; }

 private:
  Row read_table(const Fields& fields);
  Row read_blkparse(const Fields& fields);
  Row read_fio(const Fields& fields);
  Row read_request(std::string_view offset, std::string_view size, std::string_view op);
  bool read_time(std::string_view text);
  Row malformed(std::string cause);

  Layout layout_;
  Record record_;
  std::string cause_;
};

}  // namespace omniflash::sim
