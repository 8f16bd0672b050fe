// Conformance: the registers, the rings and bad commands, on a host that skips the driver's checks.

#include "host/open/backend.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/rtl/raw_pair.hpp"
#include "tests/rtl/system/support.hpp"

namespace omniflash::conformance {
namespace {

using Pair = sim::RawPair<sim::SimDevice>;

constexpr CardAddress kBuffer = Pair::kAllPairsBytes;

Command io(Opcode opcode, CardAddress data, std::uint64_t first_page = 0) {
  Command command{opcode};
  command.io = {.data = data, .first_page = first_page};
  return command;
}

// A backend, and whether the card has flash.
class Queues : public testing::TestWithParam<std::tuple<const char*, bool>> {
 protected:
  Pair open(unsigned index, std::uint32_t entries) {
    return {device, device.shared_memory(), index, entries};
  }
  void settle() { device.run_until(kNever, 0); }

  void submit(Pair& pair, std::uint16_t id, Command command = io(Opcode::kIdentify, kBuffer)) {
    command.id = id;
    pair.add(command);
    pair.ring();
  }

  Status run(Pair& pair, const Command& command) {
    submit(pair, 7, command);
    device.run_until(kNever, pair.bit());
    const Completion completion = pair.take().value();
    pair.release();
    EXPECT_EQ(completion.id, 7);
    return status_of(completion);
  }

  void expect_to_work(Pair& pair) {
    EXPECT_EQ(run(pair, io(Opcode::kIdentify, kBuffer)), Status::kSuccess);
  }

  // Reads the status register, and clears its faults.
  std::uint32_t take_status() {
    settle();
    const std::uint32_t status = device.read_register(reg::kStatus);
    device.write_register(reg::kStatus, status);
    return status;
  }

  Command crc_of(CardAddress address, std::uint32_t bytes) {
    const Segment segment{SegmentKind::kInput, bytes, address};
    std::memcpy(&device.shared_memory()[kBuffer + 64], &segment, sizeof segment);
    Command command{compute_opcode(KernelId::kCrc32c)};
    command.compute = {kBuffer, kBuffer + 64, kBuffer + 128, 4, 1};
    return command;
  }

  bool has_flash = std::get<1>(GetParam());
  sim::SimClock clock;
  Backend backend{has_flash ? tiny_profile() : sim::load_profile("smartssd"),
                  {.backend = std::get<0>(GetParam()), .card = {.shared_bytes = kSharedBytes}},
                  clock};
  sim::SimDevice& device = backend.device();
};

TEST_P(Queues, says_what_it_is) {
  EXPECT_EQ(device.read_register(reg::kIdentity), reg::kMagic);
  EXPECT_EQ(device.read_register(reg::kCapabilities),
            0x0004'0001U | (has_flash ? reg::kHasFlash : 0));
  EXPECT_EQ(device.read_register(reg::kStatus), reg::kIdle);
}

TEST_P(Queues, a_bad_command_ends_in_a_status_and_the_next_one_works) {
  Pair pair = open(0, 4);
  const auto without_flash = [&](Status status) {
    return has_flash ? status : Status::kInvalidOpcode;
  };
  Command no_such_kernel = crc_of(0, 10);
  no_such_kernel.opcode = compute_opcode(KernelId{15});
  const auto fails = [&](const Command& command, Status status) {
    EXPECT_EQ(run(pair, command), status);
    expect_to_work(pair);
  };
  fails(no_such_kernel, Status::kInvalidOpcode);
  fails(io(Opcode{0x7E}, kBuffer), Status::kInvalidOpcode);
  fails(io(Opcode::kRead, kBuffer, 1U << 30U), without_flash(Status::kLbaOutOfRange));
  fails(io(Opcode::kWrite, kSharedBytes), without_flash(Status::kInvalidField));
  fails(crc_of(kSharedBytes - 1, 2), Status::kInvalidField);
  fails(crc_of(0, 0), Status::kInvalidField);
}

TEST_P(Queues, a_bad_doorbell_is_flagged_and_ignored) {
  Pair pair = open(1, 4);
  const std::pair<std::uint32_t, std::uint32_t> doorbells[] = {{reg::submission_tail(1), 4},
                                                               {reg::completion_head(1), 4},
                                                               {reg::completion_head(1), 2},
                                                               {reg::submission_tail(2), 0}};
  for (const auto& [offset, value] : doorbells) {
    device.write_register(offset, value);
    EXPECT_EQ(take_status(), reg::kIdle | reg::kBadDoorbell);
    EXPECT_EQ(device.read_register(reg::kProgress), 0);
  }
  expect_to_work(pair);
  EXPECT_EQ(take_status(), reg::kIdle);
}

TEST_P(Queues, a_full_completion_ring_holds_back_only_its_own_pair) {
  Pair full = open(0, 4);
  Pair other = open(3, 2);
  for (std::uint16_t id = 0; id < 5; ++id) {
    submit(full, id);
    settle();
  }
  EXPECT_EQ(device.read_register(reg::kProgress), 0x0003'0003);
  EXPECT_EQ(device.read_register(reg::kInterrupt), full.bit());
  expect_to_work(other);
  for (std::uint16_t id = 0; id < 5; ++id) {
    EXPECT_EQ(full.take().value().id, id);
    full.release();
    settle();
  }
  EXPECT_EQ(device.pending(), 0);
}

TEST_P(Queues, more_commands_than_slots_all_complete_once) {
  std::vector<Pair> pairs;
  pairs.reserve(kQueuePairs);
  for (unsigned index = 0; index < kQueuePairs; ++index) pairs.push_back(open(index, 50 + index));
  for (int lap = 0; lap < 3; ++lap) {
    for (std::uint16_t id = 0; id < 160; ++id) submit(pairs[id % kQueuePairs], id, crc_of(1, 3000));
    settle();
    std::vector<int> seen(160);
    for (unsigned index = 0; index < kQueuePairs; ++index) {
      while (const auto completion = pairs[index].take()) {
        EXPECT_EQ(completion->queue, index);
        EXPECT_EQ(status_of(*completion), Status::kSuccess);
        ++seen.at(completion->id);
      }
      pairs[index].release();
    }
    EXPECT_EQ(seen, std::vector(160, 1));
  }
}

TEST_P(Queues, a_ring_outside_the_memory_halts_its_pair_until_it_is_set_up_again) {
  for (const std::uint32_t base : {reg::submission_base(0), reg::completion_base(0)}) {
    Pair pair = open(0, 4);
    device.write_register(base, kSharedBytes / kPageBytes);
    submit(pair, 1);
    EXPECT_EQ(take_status(), reg::kIdle | reg::kRingError);
    EXPECT_EQ(device.pending(), 0);
    pair = open(0, 4);
    expect_to_work(pair);
  }
}

TEST_P(Queues, a_command_from_before_a_reset_gets_no_completion) {
  Pair pair = open(0, 4);
  submit(pair, 1, crc_of(0, 1U << 20U));
  device.run_until(device.now() + 10'000, 0);
  EXPECT_EQ(device.read_register(reg::kProgress), 1);
  device.write_register(reg::kControl, 0);
  pair = open(0, 4);
  expect_to_work(pair);
  EXPECT_EQ(take_status(), reg::kIdle);
  EXPECT_FALSE(pair.take());
}

std::string top_name(const testing::TestParamInfo<Queues::ParamType>& info) {
  return std::string(std::get<0>(info.param)) + (std::get<1>(info.param) ? "_alveo" : "_smartssd");
}

INSTANTIATE_TEST_SUITE_P(Conformance, Queues, testing::Combine(both_backends(), testing::Bool()),
                         top_name);

}  // namespace
}  // namespace omniflash::conformance
