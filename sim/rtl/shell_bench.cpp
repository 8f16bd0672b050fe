#include "sim/rtl/shell_bench.hpp"

#include <cmath>
#include <random>

#include "driver/abi/crc32c.hpp"
#include "driver/base/error.hpp"
#include "sim/rtl/raw_pair.hpp"
#include "sim/rtl/rtl_device.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint32_t kEntries = 256;
constexpr CardAddress kResult = RawPair<Board>::kAllPairsBytes;
constexpr CardAddress kSegment = kResult + sizeof(ResultRecord);
constexpr CardAddress kOutput = kSegment + sizeof(Segment);
constexpr CardAddress kInput = kResult + kPageBytes;

// The design with nothing on its streams.
struct BareBoard {
  BareBoard(const std::string& profile, const Overrides& overrides)
      : card(load_profile(profile, overrides), {}),
        board(card, {queues, compute_lane, ftl_lane, *flash, dispatch_memory, ftl_memory}) {}

  // Runs until `done()`, and returns the clocks that it took.
  template <typename Condition>
  std::uint64_t cycles_until(Condition done) {
    const std::uint64_t began = board.cycles();
    board.notice_streams();
    while (!done()) {
      if (board.next_event() == kNever) throw Error("the design stopped before it answered");
      board.run(kNever);
    }
    return board.cycles() - began;
  }

  std::uint64_t copy_cycles(LanePorts& lane) {
    lane.jobs.write({.source = kInput,
                     .target = kResult,
                     .source_bytes = kPageBytes,
                     .target_capacity = kPageBytes});
    return cycles_until([&] { return !lane.done.empty(); }) - kPageBytes / kBeatBytes;
  }

  Card card;
  QueuePorts queues;
  LanePorts compute_lane;
  LanePorts ftl_lane;
  std::unique_ptr<FlashPorts> flash = std::make_unique<FlashPorts>();
  MemoryPorts dispatch_memory;
  MemoryPorts ftl_memory;
  Board board;
};

}  // namespace

std::uint64_t crc_command_cycles(std::uint32_t bytes, std::uint32_t offset,
                                 const Overrides& overrides) {
  Card card(load_profile("smartssd", overrides),
            {.shared_bytes = pages_for(kInput + offset + bytes) * kPageBytes});
  Controller controller(card);
  RtlDevice device(card, controller);
  const std::span<std::byte> memory = card.shared_memory();
  const std::span<std::byte> input = memory.subspan(kInput + offset, bytes);
  std::minstd_rand random(bytes);
  for (std::byte& byte : input) byte = static_cast<std::byte>(random());
  const Segment segment{SegmentKind::kInput, bytes, kInput + offset};
  std::memcpy(&memory[kSegment], &segment, sizeof segment);
  Command command{compute_opcode(KernelId::kCrc32c)};
  command.compute = {kResult, kSegment, kOutput, kCrc32cBytes, 1, 0, crc32c_params()};

  RawPair pair(device, memory, 0, kEntries);
  pair.add(command);
  const Nanos began = device.now();
  pair.ring();
  device.run_until(kNever, pair.bit());

  ResultRecord result{};
  std::memcpy(&result, &memory[kResult], sizeof result);
  if (!pair.take() || result.kernel.value != crc32c_of(input.data(), input.size())) {
    throw Error("the design's CRC32C differs from ISA-L's");
  }
  return std::llround(static_cast<double>(device.now() - began) * card.profile().clock_mhz / 1000);
}

double turnaround_cycles(std::uint32_t depth, const Overrides& overrides) {
  constexpr std::uint32_t kCommands = 2000;
  BareBoard bare("smartssd", overrides);
  RawPair pair(bare.board, bare.card.shared_memory(), 0, kEntries);
  const std::uint64_t began = bare.board.cycles();
  for (std::uint32_t sent = 0, taken = 0; taken < kCommands;) {
    for (; sent < std::min(taken + depth, kCommands); ++sent) pair.add({});
    pair.ring();
    bare.cycles_until([&] {
      for (FetchedCommand fetched; bare.queues.fetched.read_nb(fetched);) {
        bare.queues.finished.write({.id = fetched.command.id, .queue = fetched.queue});
        bare.board.notice_streams();
      }
      return bare.board.pending() != 0;
    });
    // A completion is in memory a little before the design publishes it, so take just one.
    if (!pair.take()) throw Error("the design raised its interrupt with no completion");
    ++taken;
    pair.release();
  }
  return static_cast<double>(bare.board.cycles() - began) / kCommands;
}

ShellLatencies shell_latencies(const Overrides& overrides) {
  BareBoard bare("small", overrides);
  RawPair pair(bare.board, bare.card.shared_memory(), 0, kEntries);
  ShellLatencies latencies{};
  pair.add({});
  const std::uint64_t began = bare.board.cycles();
  pair.ring();
  bare.cycles_until([&] { return !bare.queues.fetched.empty(); });
  latencies.fetch_cycles = bare.board.cycles() - began;
  bare.queues.finished.write({});
  latencies.completion_cycles = bare.cycles_until([&] { return bare.board.pending() != 0; });
  latencies.job_cycles = bare.copy_cycles(bare.ftl_lane);
  latencies.compute_job_cycles = bare.copy_cycles(bare.compute_lane);
  return latencies;
}

}  // namespace omniflash::sim
