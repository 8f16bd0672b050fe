// DiskSim's ASCII trace.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

constexpr OpCoding kFlags{"hexadecimal flags, odd for a read",
                          [](std::string_view text) -> std::optional<Action> {
                            if (text.ends_with(".0")) text.remove_suffix(2);
                            const auto flags = parse_hex(text);
                            if (!flags) return std::nullopt;
                            return (*flags & 1U) != 0 ? Action::kRead : Action::kWrite;
                          }};

}  // namespace

extern const Format kDiskSim{
    .name = "disksim",
    .title = "DiskSim text",
    .known_by = "five columns, with decimal times",
    .columns = "time_ms,device,sector,sectors,op",
    .coding = &kFlags,
    .trust = Trust::kVaried,
    .suits =
        [](const Trial& trial, Rows rows) {
          // Any number is some flags, so without --format one of them must be 0, 1 or plainly
          // hexadecimal.
          bool plain = false;
          for (const Fields& row : rows)
            plain = plain || kOneIsRead.parse(row.back()) || !parse_stamp(row.back());
          return plain && trial.decimal_times() && trial.few_devices();
        },
};

}  // namespace omniflash::sim
