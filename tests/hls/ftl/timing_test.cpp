// Latencies worked out from the profile.
#include <gmock/gmock.h>

#include "sim/model/latencies.hpp"
#include "sim/profile/ftl_config.hpp"
#include "tests/support/test_drive.hpp"

namespace omniflash {
namespace {

using test::TestDrive;

constexpr Nanos kUs = 1000;
constexpr Nanos kMemory = 213;  // 64 clocks at 300 MHz
const Nanos kFetch = kMemory + sim::cycles_to_ns(sim::kFetchCycles, 300);

// The fetch, about 150 clocks of steps, the lookup and the completion.
Nanos controller_term() {
  return kFetch + 500 + kMemory + kMemory + sim::cycles_to_ns(sim::kCompletionCycles, 300);
}

// A step costs what it counts, so these sums are right only to within a few of them.
auto about(Nanos expected, Nanos slack = 500) {
  return testing::AllOf(testing::Ge(expected - slack), testing::Le(expected + slack));
}

// With nothing kept in the buffer, every write goes straight on to flash.
std::vector<std::string> unbuffered(std::vector<std::string> changes = {}) {
  changes.emplace_back("flush_share=0");
  return changes;
}

void write_through(TestDrive& drive, std::uint32_t first, std::uint32_t pages) {
  drive.write(first, pages);
  drive.settle();
}

// Leaves the plane of page 0 at the very start of a program. Needs a drive without parity.
void begin_program_beside_page_0(TestDrive& drive) {
  drive.write(drive.ftl().striping.planes);
  ASSERT_TRUE(
      drive.idle_until([&] { return drive.ftl().planes[0].array == ftl::ArrayUse::kProgram; }));
}

TEST(Timing, idle_read_costs_read_plus_transfer_plus_the_controller_term) {
  for (const std::string& policy : sim::policy_names()) {
    TestDrive drive(policy, unbuffered());
    write_through(drive, 0, 7);
    EXPECT_THAT(drive.read(3).latency, about(40 * kUs + 100 * kUs + controller_term())) << policy;
  }
}

TEST(Timing, step_cycles_are_added_to_each_of_a_reads_steps) {
  const auto idle_read = [](const char* change) {
    TestDrive drive("ttflash", unbuffered({change}));
    write_through(drive, 0, 7);
    return drive.read(3).latency;
  };
  // Two of dispatch, and five of the FTL: to look up, for the map, for the stamps, to unload, to
  // reply.
  EXPECT_THAT(idle_read("step_cycles=3000"), about(idle_read("step_cycles=0") + 70 * kUs, 200));
}

TEST(Timing, pages_of_a_stripe_are_read_side_by_side) {
  TestDrive drive("ttflash", unbuffered());
  write_through(drive, 0, 7);
  // The FTL takes their seven ends one a step.
  EXPECT_THAT(drive.read(0, 7).latency, about(140 * kUs + controller_term() + 600));
}

TEST(Timing, planes_on_one_channel_sense_together_and_transfer_in_turn) {
  TestDrive drive("base", unbuffered({"stripe_width=0"}));
  write_through(drive, 0, 16);
  const auto first = drive.start(Opcode::kRead, 0, 1);
  const auto second = drive.start(Opcode::kRead, 8, 1);
  drive.finish(first);
  EXPECT_THAT(drive.finish(second).latency, about(40 * kUs + 2 * 100 * kUs + controller_term()));
}

TEST(Timing, second_register_hides_the_next_read_behind_a_transfer) {
  for (const int registers : {1, 2}) {
    TestDrive drive("base",
                    unbuffered({"stripe_width=0", "registers=" + std::to_string(registers)}));
    write_through(drive, 0, 17);
    const auto first = drive.start(Opcode::kRead, 0, 1);
    const auto second = drive.start(Opcode::kRead, 16, 1);
    drive.finish(first);
    const Nanos flash = registers == 1 ? 2 * 140 * kUs : 40 * kUs + 2 * 100 * kUs;
    EXPECT_THAT(drive.finish(second).latency, about(flash + controller_term())) << registers;
  }
}

TEST(Timing, second_register_hides_the_next_load_behind_a_program) {
  for (const int registers : {1, 2}) {
    TestDrive drive("base",
                    unbuffered({"stripe_width=0", "registers=" + std::to_string(registers)}));
    for (const std::uint32_t page : {0, 16, 32}) drive.write(page);
    ASSERT_TRUE(drive.idle_until([&] { return drive.ftl().counters.host_programs == 3; }));
    const double expected_us = registers == 1 ? 3 * 900 : 100 + 3 * 800;
    EXPECT_NEAR(static_cast<double>(drive.clock.now()) / kUs, expected_us, 4) << registers;
  }
}

TEST(Timing, slow_pages_follow_the_measured_pattern) {
  TestDrive drive("base",
                  unbuffered({"stripe_width=0", "slow_read_us=64", "slow_program_us=2400"}));
  std::string reads;
  std::string programs;
  for (std::uint32_t i = 0; i < 19; ++i) {
    const Nanos began = drive.clock.now();
    write_through(drive, i * 16, 1);
    programs += (drive.clock.now() - began) / (100 * kUs) == 25 ? 'u' : 'L';
    reads += drive.read(i * 16).latency / (10 * kUs) == 16 ? 'u' : 'L';
  }
  EXPECT_EQ(reads, "LLLLLLLuLLuLLuuLLuu");
  EXPECT_EQ(programs, reads);
}

TEST(Timing, read_waits_out_a_program) {
  TestDrive drive("base", unbuffered({"stripe_width=0"}));
  write_through(drive, 0, 1);
  begin_program_beside_page_0(drive);
  // The fetch, the lookup and their steps pass while the program runs.
  const Nanos hidden = kFetch + kMemory + 200;
  EXPECT_THAT(drive.read(0).latency, about(800 * kUs + 140 * kUs + controller_term() - hidden));
}

TEST(Timing, read_suspends_a_program_which_then_takes_only_what_was_left) {
  TestDrive drive("base", unbuffered({"stripe_width=0", "suspend=true"}));
  write_through(drive, 0, 1);
  begin_program_beside_page_0(drive);
  const Nanos began = drive.clock.now();
  EXPECT_THAT(drive.read(0).latency, about(20 * kUs + 140 * kUs + controller_term()));
  ASSERT_TRUE(drive.idle_until([&] { return drive.ftl().counters.host_programs == 2; }));
  EXPECT_THAT(drive.clock.now() - began, about(800 * kUs + 40 * kUs));
  drive.read(16);
  EXPECT_EQ(drive.wrong_pages, 0U);
}

TEST(Timing, write_ends_when_the_buffer_has_it) {
  TestDrive drive("ttflash");
  EXPECT_THAT(drive.write(5).latency,
              about(controller_term() + 2 * kMemory +
                    sim::cycles_to_ns(sim::kFtlLaneCycles.alone + 64, 300)));
  drive.settle();
  EXPECT_EQ(drive.nand().counts().programs, 0U);
}

TEST(Timing, link_charges_the_command_the_completion_and_the_data) {
  TestDrive drive("ttflash", unbuffered({"link_gb_per_s=1", "link_latency_us=10"}));
  write_through(drive, 0, 7);
  EXPECT_THAT(drive.read(0).latency,
              about(140 * kUs + controller_term() + 3 * 10 * kUs + 64 + 16 + 4096));
}

}  // namespace
}  // namespace omniflash
