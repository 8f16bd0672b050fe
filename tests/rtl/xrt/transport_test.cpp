// The driver and `selftest` through the XRT transport, on both tops of the double.

#include "driver/abi/placement.hpp"
#include "driver/tenancy.hpp"
#include "tests/rtl/xrt/rig.hpp"

namespace omniflash::xrt_double {
namespace {

using testing::Each;
using testing::Pair;

class EitherTop : public OnDouble, public testing::WithParamInterface<const char*> {};
using Xrt = OnDouble;

TEST_P(EitherTop, selftest_passes) {
  const auto verdicts = run_selftest(GetParam());
  EXPECT_THAT(verdicts, Each(Pair(testing::_, "passed")));
  EXPECT_TRUE(verdicts.contains(GetParam() == std::string("alveo") ? "flash" : "peer-to-peer"));
  EXPECT_EQ(bench().running_blocks, 0);
}

TEST_P(EitherTop, a_missing_sync_gives_a_wrong_answer) {
  Backend backend = open(GetParam());
  Device device(backend.transport(), clock_);
  const Data data = noise(kPageBytes, 1);
  const CardBuffer input = device.memory().allocate(data.size());
  const CardBuffer output = device.memory().allocate(data.size());
  const Segment segment{SegmentKind::kInput, kPageBytes, input.address()};
  const auto copied = [&](bool send, bool fetch) {
    std::ranges::copy(data, input.bytes().begin());
    if (send) input.to_device(0, data.size());
    device.run({KernelId::kCopy, {}, {&segment, 1}, {output.address(), output.size()}});
    if (fetch) output.from_device(0, data.size());
    return std::ranges::equal(output.bytes(), data);
  };
  EXPECT_FALSE(copied(false, true));
  EXPECT_FALSE(copied(true, false));
  EXPECT_TRUE(copied(true, true));
}

TEST_P(EitherTop, threads_share_rings_that_are_too_small_for_them) {
  Backend backend = open(GetParam());
  Device device(backend.transport(), clock_, {.queue_pairs = 2, .ring_entries = 3});
  std::vector<std::unique_ptr<Thread>> threads(6);
  for (auto& thread : threads) {
    thread = clock_.spawn([&] {
      for (int round = 0; round < 4; ++round) known_answers::copy(device);
    });
  }
  for (const auto& thread : threads) thread->join();
  EXPECT_EQ(device.queue_length(), 0);
}

TEST_P(EitherTop, a_time_out_names_the_stage_and_the_card_can_go_on) {
  Backend backend = open(GetParam());
  Device device(backend.transport(), clock_, {.timeout_ns = 300'000'000});
  bench().frozen = true;
  EXPECT_THAT([&] { device.counters(); },
              ThrowsMessage<DeviceError>(HasSubstr("within 300 ms: it stopped in execution")));
  bench().frozen = false;
  known_answers::copy(device);
}

INSTANTIATE_TEST_SUITE_P(Xrt, EitherTop, testing::Values("alveo", "smartssd"),
                         conformance::backend_name);

TEST_F(Xrt, selftest_stops_at_card_memory_if_xrt_is_not_asked_to_sync) {
  bench().lose_from_device = 0;
  auto verdicts = run_selftest("alveo-kernels");
  EXPECT_EQ(verdicts["registers"], "passed");
  EXPECT_THAT(verdicts["card memory"], HasSubstr("failed: byte 0 of card memory"));
  EXPECT_EQ(verdicts["crc32c"], "skipped: card memory failed");
}

TEST_F(Xrt, a_failed_check_comes_with_the_registers_that_show_where_it_stopped) {
  bench().frozen = true;
  const CheckResult queues =
      selftest({.backend = options_for("smartssd"), .timeout_ns = 1'000'000}).checks.at(2);
  bench().frozen = false;
  EXPECT_EQ(queues.verdict, "failed");
  std::map<std::string, std::uint32_t> registers;
  for (const auto& [name, value] : queues.registers) registers[name] = value;
  EXPECT_EQ(registers.at("status") & 1U, 0);
  EXPECT_EQ(registers.at("dispatch.control"), 1);
  EXPECT_THAT(run_selftest("smartssd"), Each(Pair(testing::_, "passed")));
}

TEST_F(Xrt, an_alveo_with_only_the_kernels_passes_selftest_and_asks_for_no_peer_to_peer) {
  bench().peer_to_peer = false;
  auto verdicts = run_selftest("alveo-kernels");
  EXPECT_THAT(verdicts.extract("peer-to-peer").mapped(), HasSubstr("skipped: it is only"));
  EXPECT_THAT(verdicts, Each(Pair(testing::_, "passed")));
}

void expect_data_through_garbage_collection(Device& device) {
  Data contents = noise(device.identity().capacity_pages * kPageBytes, 1);
  device.write(0, contents);
  std::mt19937 random(2);
  while (device.counters().erased_blocks < 2) {
    const std::uint64_t first = random() % (device.identity().capacity_pages - 20);
    const Data data = noise((1 + random() % 20) * kPageBytes, first);
    device.write(first, data);
    std::ranges::copy(data, &contents[first * kPageBytes]);
  }
  Data found(contents.size());
  device.read(0, found);
  EXPECT_TRUE(found == contents);
}

TEST_F(Xrt, reads_back_what_it_wrote_through_garbage_collection) {
  Backend backend = open("alveo");
  Device device(backend.transport(), clock_);
  expect_data_through_garbage_collection(device);
}

TEST_F(Xrt, the_log_layout_does_too_and_has_the_identity_of_the_models) {
  Backend backend = open("alveo-log");
  Device device(backend.transport(), clock_);
  expect_data_through_garbage_collection(device);
  Backend model(backend.profile(), {.card = {.shared_bytes = conformance::kSharedBytes}}, clock_);
  const Identity expected = Device(model.transport(), clock_).identity();
  EXPECT_EQ(std::memcmp(&device.identity(), &expected, sizeof expected), 0);
  EXPECT_EQ(device.placement().handles, expected.placement_handles);
  EXPECT_GT(expected.tenants, 0);
}

TEST_F(Xrt, the_log_layout_gives_a_tenant_its_own_dies) {
  Backend backend(conformance::tiny_log_profile({"buffer_bytes=4MiB"}), options_for("alveo-log"),
                  clock_);
  Device device(backend.transport(), clock_);
  Tenancy tenancy{.chunk_shift = 8};
  tenancy.tenants[0] = {256, Isolation::kNone};
  tenancy.tenants[1] = {256, Isolation::kDie};
  tenancy.owners[1] = 1;
  ASSERT_EQ(set_tenancy(device, tenancy), Refusal::kNone);
  const Data contents = noise(std::size_t{512} * kPageBytes, 3);
  device.write(0, contents);
  Data found(contents.size());
  device.read(0, found);
  EXPECT_TRUE(found == contents);
  const TenancyReport report = report_tenancy(device);
  EXPECT_EQ(std::ranges::count(report.set_owners, 1), 1);
  EXPECT_EQ(report.uses[1].held_pages, 256);
}

TEST_F(Xrt, every_start_gives_an_empty_drive) {
  for (int start = 0; start < 2; ++start) {
    Backend backend = open("alveo");
    Device device(backend.transport(), clock_);
    Data page = noise(kPageBytes, 1);
    device.read(3, page);
    EXPECT_TRUE(page == Data(kPageBytes));
    device.write(0, noise(100 * kPageBytes, 2));
  }
}

TEST_F(Xrt, a_card_that_leaves_the_bus_fails_at_once) {
  Backend backend = open("smartssd");
  Device device(backend.transport(), clock_, {.timeout_ns = kNever});
  bench().unplugged = true;
  EXPECT_THAT([&] { device.counters(); }, ThrowsMessage<Error>(HasSubstr("stopped answering")));
  bench().unplugged = false;
}

TEST_F(Xrt, several_cards_run_side_by_side_and_each_has_one_owner) {
  bench().cards = 3;
  EXPECT_THAT([&] { open("smartssd"); }, ThrowsMessage<InputError>(HasSubstr("1 (0000:31:00.1")));
  EXPECT_THAT([&] { open("smartssd", "3"); }, ThrowsMessage<InputError>(HasSubstr("no card '3'")));
  Backend first = open("smartssd", "1");
  Backend second = open("alveo", "32:00.1");
  EXPECT_THAT([&] { open("smartssd", "0000:31:00.1"); },
              ThrowsMessage<Error>(HasSubstr("one process has the card")));
  Device one(first.transport(), clock_);
  Device other(second.transport(), clock_);
  known_answers::crc32c(one);
  known_answers::flash(other, 0);
  EXPECT_EQ(one.identity().capacity_pages, 0);
}

TEST_F(Xrt, what_a_card_cannot_do_is_refused_by_name) {
  const auto opening = [&](const char* profile, const char* top) {
    return [=, this] { Backend(sim::load_profile(profile), options_for(top), clock_); };
  };
  EXPECT_THAT(opening("fast", "alveo"), ThrowsMessage<InputError>(HasSubstr("--profile card")));
  EXPECT_THAT(opening("small", "smartssd"), ThrowsMessage<InputError>(HasSubstr("FLASH=0")));
  EXPECT_THAT(opening("small", "other"), ThrowsMessage<Error>(HasSubstr("this card's platform")));
}

}  // namespace
}  // namespace omniflash::xrt_double
