#include "hls/ftl/card_memory.hpp"

#include <cstddef>

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kTrafficAt = offsetof(DurableHeader, lifetime);
constexpr std::uint32_t kFaultsAt = kTrafficAt + offsetof(Lifetime, failed_programs);
static_assert(kTrafficAt == 24 && kFaultsAt == kLineBytes, "the two lines are written apart");

// The first line but for the record of stamping, and the second up to `read_only`.
constexpr WordSet kTrafficWords = 0xFFC3;
constexpr WordSet kFaultWords = 0x0FFF;

Line line_from(const std::uint64_t (&values)[kLineWords / 2]) {
  Line line;
  for (unsigned i = 0; i < kLineWords / 2; ++i) {
#pragma HLS UNROLL
    line.word[2 * i] = low_word(values[i]);
    line.word[2 * i + 1] = high_word(values[i]);
  }
  return line;
}

}  // namespace

void store_header(Ftl& ftl) {
  const Lifetime& life = ftl.lifetime;
  if (ftl.traffic_changed) {
    const Line line = line_from({ftl.sequence, 0, 0, life.written_pages, life.host_programs,
                                 life.parity_programs, life.gc_programs, life.metadata_programs});
    ftl.memory.write_line(ftl.at.header, line, kTrafficWords);
  }
  if (ftl.faults_changed) {
    const Line line =
        line_from({life.failed_programs, life.failed_erases, life.scrubbed_pages,
                   life.refreshed_pages, life.repaired_pages, life.unrecovered_reads, 0, 0});
    ftl.memory.write_line(ftl.at.header + kFaultsAt, line, kFaultWords);
  }
  ftl.traffic_changed = ftl.faults_changed = false;
}

void load_header(Ftl& ftl) {
  const auto first = ftl.recovery.reader.record<kLineWords>(0);
  const auto second = ftl.recovery.reader.record<kLineWords>(kFaultsAt);
  ftl.sequence = first.pair(0);
  ftl.recovery.unfinished = {first.word[2], first.word[3], first.word[4], first.word[5]};
  ftl.lifetime = {first.pair(6),  first.pair(8),  first.pair(10), first.pair(12),
                  first.pair(14), second.pair(0), second.pair(2), second.pair(4),
                  second.pair(6), second.pair(8), second.pair(10)};
  ftl.read_only = static_cast<ReadOnly>(second.word[12]);
}

void store_counters(Ftl& ftl, CardAddress address) {
  static_assert(offsetof(Counters, reserved) == 17 * 8, "a new counter needs its place here");
  const Counters& counted = ftl.counters;
  ftl.memory.write_line(
      address, line_from({counted.read_pages, counted.written_pages, counted.buffer_hits,
                          counted.regenerated_pages, counted.host_programs, counted.gc_programs,
                          counted.parity_programs, counted.metadata_programs}));
  ftl.memory.write_line(
      address + kLineBytes,
      line_from({counted.erased_blocks, counted.victim_valid_pages, counted.forced_collections,
                 counted.overlapped_collections, counted.wear_moves, counted.suspensions,
                 counted.free_blocks, ftl.occupied_slots}));
  ftl.memory.write_line(address + CardAddress{2} * kLineBytes,
                        line_from({counted.busy_reads, 0, 0, 0, 0, 0, 0, 0}));
  ftl.memory.write_line(address + CardAddress{3} * kLineBytes, {});
}

}  // namespace ftl
}  // namespace omniflash
