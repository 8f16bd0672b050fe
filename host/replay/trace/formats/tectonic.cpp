// Meta's Tectonic traces, published with Baleen. An offset lies within a block, so each block (and
// each shard of it) is laid out as a device.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {
namespace {

// A get and a put of temporary data, of permanent data, and of data of no stated class.
constexpr OpCoding kGetsAndPuts{"1, 2 and 5 for a read, and 3, 4 and 6 for a write",
                                [](std::string_view text) -> std::optional<Action> {
                                  const std::uint64_t op = parse_count(text).value_or(0);
                                  if (op < 1 || op > 6) return std::nullopt;
                                  return op <= 2 || op == 5 ? Action::kRead : Action::kWrite;
                                }};

class TectonicReader : public TableReader {
 public:
  explicit TectonicReader(const Layout& layout)
      : TableReader(layout),
        named_(column_called(layout.names(), "op_name") != Columns::kAbsent),
        shard_(column_called(layout.names(), "rs_shard_id")),
        repeats_(column_called(layout.names(), "op_count")) {}

 private:
  Row read_fields() override {
    const Row row = TableReader::read_fields();
    if (row != Row::kRequest) return row;
    // The traces of 2019 have eight columns and no count. Those of 2023 have ten, with a shard.
    const std::size_t shard = named_ ? shard_ : (fields_.size() == 10 ? 7 : Columns::kAbsent);
    if (shard < fields_.size()) record_.device += fields_[shard];
    const std::size_t column = named_ ? repeats_ : (fields_.size() > 8 ? 8 : Columns::kAbsent);
    if (column == Columns::kAbsent) return row;
    const auto repeats = column < fields_.size() ? parse_count(fields_[column]) : std::nullopt;
    if (!repeats) return malformed("op_count is not a whole number");
    record_.repeats = *repeats;
    return *repeats == 0 ? Row::kNoData : row;
  }

  bool named_;
  std::size_t shard_;
  std::size_t repeats_;
};

}  // namespace

extern const Format kTectonic{
    .name = "tectonic",
    .title = "Meta Tectonic text",
    .known_by =
        "eight to ten columns, with decimal Unix seconds fourth; a row counts `op_count` times",
    .columns = "device,offset_bytes,bytes,time_s,op",
    .header = "block_id,io_offset,io_size,op_time,op_name",
    .coding = &kGetsAndPuts,
    .trust = Trust::kExact,
    .rows_may_be_longer = true,
    .suits =
        [](const Trial& trial, Rows rows) {
          const std::size_t width = rows[rows.size() / 2].size();
          return width >= 8 && width <= 10 && trial.decimal_times() &&
                 trial.most([](const Record& r) {
                   return r.op_is_number && r.time.whole / 1'000'000'000 == 1;
                 });
        },
    .open = open_reader<TectonicReader>,
};

}  // namespace omniflash::sim
