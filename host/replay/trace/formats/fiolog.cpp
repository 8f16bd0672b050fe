// fio's latency, bandwidth and IOPS logs: time, value, direction, size, offset if log_offset is
// set, priority in newer versions, and perhaps more. A request is logged as it completes.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

bool is_priority(std::string_view text) {
  return text == "0" || text == "1" || is_word(text.substr(0, 2), "0x");
}

// A last row that was cut short does not count.
template <typename Predicate>
bool all(Rows rows, Predicate holds) {
  for (const Fields& row : rows) {
    if (row.size() == rows[0].size() && !holds(row)) return false;
  }
  return true;
}

bool has_shape(Rows rows) {
  return rows[0].size() >= 4 && rows[0].size() <= 7 && all(rows, [](const Fields& row) {
           return row[0].find_first_of(".,") == std::string_view::npos && parse_count(row[0]) &&
                  parse_count(row[1]) && parse_count(row[2]).value_or(3) <= 2 &&
                  parse_count(row[3]).value_or(1) % 512 == 0;
         });
}

std::string_view rejects(Rows rows, bool format_given) {
  if (!has_shape(rows)) return {};
  const std::size_t width = rows[0].size();
  // The second of SSDSim's five columns is a device, which is small.
  if (width == 5 && all(rows, [](const Fields& row) { return row[1].size() <= 2; }) &&
      rows.size() < 10) {
    return {};
  }
  if (all(rows, [](const Fields& row) { return row[3] == "0" && is_priority(row.back()); })) {
    return "a fio log of averages, not a trace; run fio with write_iolog, or without log_avg_msec";
  }
  if (width == 4 || (width == 5 && all(rows, [](auto& row) { return is_priority(row[4]); }))) {
    return "a fio log with no offsets, not a trace; run fio with write_iolog or log_offset=1";
  }
  if (width > 5 || format_given) return {};
  return "either a fio log, where 0 is a read, or FlashNet's, where 1 is; give --format fiolog or "
         "--format flashnet";
}

}  // namespace

extern const Format kFioLog{
    .name = "fiolog",
    .title = "a fio log with offsets",
    .known_by = "six or seven whole numbers, with a direction third and a priority sixth",
    .columns = "time_ms,_,op,bytes,offset_bytes",
    .coding = &kOneIsWrite,
    .trust = Trust::kExact,
    .rows_may_be_longer = true,
    .tick_ns = 1'000'000,
    .suits =
        [](const Trial&, Rows rows) {
          return has_shape(rows) && rows[0].size() >= 6 && all(rows, [](const Fields& row) {
                   return is_priority(row[5]) && (row.size() == 6 || row[6] != row[3]);
                 });
        },
    .rejects = rejects,
};

}  // namespace omniflash::sim
