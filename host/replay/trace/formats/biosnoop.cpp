// bcc's biosnoop, in Python or with libbpf. It prints a request as it completes.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

class BiosnoopReader : public TableReader {
 public:
  explicit BiosnoopReader(const Layout& layout)
      : TableReader(layout),
        width_(layout.columns.count),
        latency_(layout.header.empty() ? width_ - 1 : column_called(layout.names(), "LAT")) {}

 private:
  Row read_fields() override {
    if (listed(" possibly lost ", fields_[0])) return Row::kLostEvents;
    if (layout_.separator == kBlanks && layout_.columns.time == 0 && fields_.size() > 2) {
      // A command's name may hold blanks. Of an unknown request, the disk's is left empty.
      const auto surplus = std::ssize(fields_) - static_cast<std::ptrdiff_t>(width_);
      if (surplus > 0) fields_.erase(fields_.begin() + 1, fields_.begin() + 1 + surplus);
      if (surplus == -1 && fields_[1] == "?") fields_.insert(fields_.begin() + 2, "?");
    }
    const Row row = TableReader::read_fields();
    if (row != Row::kRequest || latency_ == Columns::kAbsent) return row;
    const auto ms =
        latency_ < fields_.size() ? parse_stamp(fields_[latency_], layout_.mark) : std::nullopt;
    if (!ms || ms->whole < 0 || ms->whole > kBillion) return malformed("LAT(ms) is not a latency");
    record_.time.go_back(ms->whole * 1'000'000 + ms->billionths / 1000);
    return row;
  }

  std::size_t width_;
  std::size_t latency_;
};

}  // namespace

extern const Format kBiosnoop{
    .name = "biosnoop",
    .title = "biosnoop text",
    .known_by = "its header; a request is timed at `TIME` less `LAT`",
    .columns = "time_s,_,_,disk,op,sector,bytes,_",
    .header = "TIME,COMM?,PID?,DISK,T,SECTOR,BYTES,LAT?",
    .trust = Trust::kExact,
    .logs_completions = true,
    .open = open_reader<BiosnoopReader>,
};

}  // namespace omniflash::sim
