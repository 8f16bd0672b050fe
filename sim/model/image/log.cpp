#include "sim/model/image/log.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace omniflash::sim::image {
namespace {

struct Record {
  LogRecord head;
  std::uint64_t end;  // in the log
  std::vector<std::byte> bytes;

  Bytes changes() const { return Bytes(bytes).subspan(sizeof head); }
};

std::optional<Record> read_record(const File& file, const State& state, unsigned copy,
                                  std::uint64_t position, std::uint32_t link) {
  Record record{};
  file.read(state.layout.logs[copy] + position, writable_bytes_of(record.head));
  record.end = position + sizeof record.head + record.head.bytes;
  if (record.end > state.layout.log_bytes || record.head.salt == 0) return std::nullopt;
  record.bytes.resize(record.end - position);
  file.read(state.layout.logs[copy] + position, record.bytes);
  if (checksum_of_record(record.bytes, link) != record.head.crc ||
      !each_change(state, record.changes(), [](const Change&, Bytes) {})) {
    return std::nullopt;
  }
  return record;
}

// The second copy is written at each sync, so it ends at the seal or a little after.
std::vector<Record> read_records(const File& file, const State& state, std::uint64_t sealed_bytes,
                                 Damage& damage) {
  std::vector<Record> records;
  std::uint32_t link = first_link(state.checkpoint);
  for (std::uint64_t position = 0;; position = records.back().end) {
    const bool sealed = position < sealed_bytes;
    std::optional<Record> record = read_record(file, state, 0, position, link);
    if (!record || sealed) {
      std::optional<Record> second = read_record(file, state, 1, position, link);
      if (sealed) damage.records += (record ? 0 : 1) + (second ? 0 : 1);
      if (!record) record = std::move(second);
    }
    if (!record) {
      damage.lost_log = sealed;
      return records;
    }
    link = record->head.crc;
    records.push_back(std::move(*record));
  }
}

// Whether the file has every page that the drive needs after `records`, and that they name.
bool pages_arrived(const File& file, const State& state, std::span<const Record> records) {
  const Layout& layout = state.layout;
  std::unordered_map<std::uint32_t, Place> moved;
  std::map<std::uint64_t, std::vector<Change>> programmed;
  for (const Record& record : records) {
    each_change(state, record.changes(), [&](const Change& change, Bytes) {
      if (change.kind == Change::Kind::kMove) {
        moved[static_cast<std::uint32_t>(change.target)] = {
            static_cast<std::uint32_t>(change.target >> 32U), change.value};
      } else if (change.kind == Change::Kind::kProgram) {
        programmed[change.target / layout.pages_per_block].push_back(change);
      } else if (change.kind == Change::Kind::kErase) {
        programmed.erase(change.target);
      }
    });
  }
  Page page{};
  for (const auto& [number, place] : moved) {
    read_frames(file, layout, {&place, 1}, page);
    if (place.frame != Place::kZeros && checksum(page) != place.crc) return false;
  }
  for (const auto& [block, programs] : programmed) {
    for (const Change& program : programs) {
      Spare spare;
      file.read(layout.page_at(program.target), page);
      file.read(layout.spare_at(program.target), writable_bytes_of(spare));
      if (checksum_of_flash(checksum(page), spare) != program.value) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Place> replay_log(const File& file, std::uint64_t sealed_bytes, State& state,
                              Damage& damage) {
  const std::vector<Record> records = read_records(file, state, sealed_bytes, damage);
  const auto unsealed = std::ranges::upper_bound(records, sealed_bytes, {}, &Record::end);
  const auto back_to_sync = [&](auto end, auto limit) {
    while (end != limit && (end - 1)->head.is_sync == 0) --end;
    return end;
  };
  auto end = records.end();
  while (end != unsealed && !pages_arrived(file, state, {unsealed, end})) {
    end = back_to_sync(end - 1, unsealed);
  }

  const auto apply = [&](std::span<const Record> some) {
    for (const Record& record : some) {
      each_change(state, record.changes(),
                  [&](const Change& change, Bytes stored) { state.apply(change, stored); });
      state.found_log.insert(state.found_log.end(), record.bytes.begin(), record.bytes.end());
      state.log_bytes = record.end;
    }
  };
  const auto synced = back_to_sync(end, records.begin());
  apply({records.begin(), synced});
  std::vector<Place> synced_places = state.places;
  apply({synced, end});
  if (!records.empty()) state.tidy = false;
  return synced_places;
}

}  // namespace omniflash::sim::image
