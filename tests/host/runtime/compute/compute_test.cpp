#include "host/runtime/compute/compute.hpp"

#include <gmock/gmock.h>

#include "driver/base/wall_clock.hpp"
#include "host/files/stores.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/kernels/lz4_frame_decoder.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/support/data.hpp"
#include "tests/support/faulty_card.hpp"
#include "tests/support/threads.hpp"

namespace omniflash {
namespace {

using Buffer = std::vector<std::byte>;
using Bytes = std::span<const std::byte>;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t kKiB = 1024;
constexpr std::array kPlacements{Placement::kHost, Placement::kDevice, Placement::kRatio,
                                 Placement::kDynamic, Placement::kAuto};
constexpr KnnShape kShape{KnnType::kUint8, KnnMetric::kL2, 100, 5, false};

// Stretches that compress, between ones that do not.
Buffer mixed_bytes(std::size_t count, std::uint64_t seed) {
  Buffer data = test::random_bytes(count, seed);
  for (std::size_t at = 0; at < count; ++at) {
    if (at / (150 * kKiB) % 2 == 0 && at % 64 >= 8) data[at] = data[at - 8];
  }
  return data;
}

Sink into(Buffer& buffer) {
  return [&buffer](Bytes bytes) { buffer.insert(buffer.end(), bytes.begin(), bytes.end()); };
}

Buffer decoded(const Buffer& frame) {
  Buffer content;
  const auto read = [&](std::uint64_t at, std::span<std::byte> out) {
    std::copy_n(frame.data() + at, out.size(), out.data());
  };
  lz4::decode_file("frame", frame.size(), read, into(content));
  return content;
}

std::unique_ptr<Store> formatted(Clock& clock, Device& device) {
  format_flash_store(clock, device);
  return open_flash_store(clock, device);
}

// Small parts and caches, so that small files stream through many of them.
template <typename ClockType>
struct Rig {
  explicit Rig(const CacheOptions& caches = {1024 * kKiB, 1024 * kKiB})
      : files(clock, &card.device, formatted(clock, card.device), caches) {}

  File put(const std::string& name, Bytes data) {
    File file = files.open(name, OpenMode::kCreateNew);
    file.write(0, data);
    return file;
  }

  std::uint64_t link_bytes() {
    const sim::LinkTraffic traffic = card.backend.traffic();
    return traffic.to_device_bytes + traffic.from_device_bytes;
  }

  ClockType clock;
  test::FaultyCard card{clock, test::quick_profile()};
  FileSystem files;
  Compute compute{clock, &card.device, {64 * kKiB, 2048 * kKiB}};
};

// Hands runs of 1 to 40 pages to any tier.
void scatter(const File& file, std::mt19937& random) {
  for (std::uint64_t at = 0; at < file.size();) {
    const std::uint64_t bytes = (1 + random() % 40) * kPageBytes;
    file.move_to(static_cast<Tier>(random() % 3), at, bytes);
    at += bytes;
  }
}

// The parameter is CacheOptions::host_beside_card.
using EitherHostCache = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(Compute, EitherHostCache, testing::Bool());

TEST_P(EitherHostCache, no_answer_depends_on_the_placement_or_on_where_the_data_lies) {
  Rig<sim::SimClock> rig({1024 * kKiB, 1024 * kKiB, GetParam()});
  const Buffer data = mixed_bytes(700 * kKiB + 13, 1);
  const Buffer queries = test::random_bytes(9 * kShape.dimension, 2);
  const File file = rig.put("data", data);
  const File packed = rig.put("packed", {});
  std::mt19937 random(3);
  for (unsigned round = 0; round < 15; ++round) {
    const RequestOptions options{kPlacements[round % 5]};
    scatter(file, random);
    const ByteRange range{random() % (100 * kKiB), 100 * (1 + random() % 6000)};
    const Bytes wanted = Bytes(data).subspan(range.offset, range.bytes);

    const CrcResult crc = rig.compute.crc(file, range, options);
    EXPECT_EQ(crc.crc32c, crc32c(wanted));
    EXPECT_EQ(crc.host_bytes + crc.device_bytes, range.bytes);
    EXPECT_FALSE(options.placement == Placement::kHost && crc.device_bytes != 0);
    EXPECT_FALSE(options.placement == Placement::kDevice && crc.host_bytes != 0);

    packed.truncate(0);
    const FrameResult written = rig.compute.compress(file, range, sink_to(packed), options);
    EXPECT_EQ(written.bytes_out, packed.size());
    Buffer frame(packed.size());
    packed.read(0, frame);
    EXPECT_TRUE(std::ranges::equal(decoded(frame), wanted));
    scatter(packed, random);
    Buffer restored;
    EXPECT_THAT(rig.compute.decompress({packed, "packed"}, into(restored), options).notes,
                ElementsAre());
    EXPECT_TRUE(std::ranges::equal(restored, wanted));

    KnnSearch whole(kShape, queries);
    whole.scan(wanted, 0);
    const KnnAnswer answer =
        rig.compute.knn({file, "data", range}, kShape, queries, options).answer;
    EXPECT_EQ(answer.ids, whole.answer("").ids);
    EXPECT_EQ(answer.distances, whole.answer("").distances);
  }
}

TEST(Compute, a_file_larger_than_both_caches_streams_past_what_they_hold) {
  Rig<sim::SimClock> rig({256 * kKiB, 256 * kKiB});
  const Buffer data = test::random_bytes(11'000 * kKiB, 4);
  const File file = rig.put("data", data);
  file.move_to(Tier::kStorage, 0, data.size());
  const File hot = rig.put("hot", Bytes(data).first(64 * kKiB));
  hot.move_to(Tier::kHost, 0, hot.size());
  const std::size_t card_free = rig.card.device.memory().free_bytes();
  for (const Placement placement : kPlacements) {
    EXPECT_EQ(rig.compute.crc(file, {}, {placement}).crc32c, crc32c(data));
  }
  EXPECT_EQ(hot.residency(0, hot.size()).host_bytes, hot.size());
  EXPECT_EQ(rig.card.device.memory().free_bytes(), card_free);
}

TEST(Compute, the_device_sends_back_only_its_answer) {
  Rig<sim::SimClock> rig;
  const File file = rig.put("data", test::random_bytes(1024 * kKiB, 5));
  file.move_to(Tier::kStorage, 0, file.size());
  const std::uint64_t before = rig.link_bytes();
  rig.compute.crc(file, {}, {Placement::kDevice});
  EXPECT_LT(rig.link_bytes() - before, file.size() / 50);
}

TEST(Compute, of_what_the_device_writes_to_its_own_drive_only_the_checksummed_crosses_the_link) {
  for (const bool checksums : {false, true}) {
    Rig<sim::SimClock> rig;
    const Buffer data = mixed_bytes(3000 * kKiB + 7, 13);
    const File file = rig.put("data", data);
    file.move_to(Tier::kStorage, 0, file.size());
    const File packed = rig.put("packed", {});
    const File restored = rig.put("restored", {});
    const std::uint64_t before = rig.link_bytes();
    rig.compute.compress(file, {}, sink_to(packed),
                         {.placement = Placement::kDevice, .lz4_checksums = checksums});
    packed.fsync();
    rig.compute.decompress({packed, "packed"}, sink_to(restored), {Placement::kDevice});
    restored.fsync();
    EXPECT_LT(rig.link_bytes() - before, data.size() / 10 + (checksums ? 2 * packed.size() : 0));
    Buffer found(restored.size());
    restored.read(0, found);
    EXPECT_TRUE(found == data);
  }
}

TEST(Compute, a_host_cache_beside_the_card_feeds_it_with_no_copy) {
  const auto sending_ns = [](bool beside) {
    Rig<sim::SimClock> rig({1024 * kKiB, 1024 * kKiB, beside});
    const File file = rig.put("data", test::random_bytes(64 * kKiB, 14));
    file.move_to(Tier::kHost, 0, file.size());
    const Nanos before = rig.clock.work_done();
    rig.compute.crc(file, {}, {Placement::kDevice});
    return rig.clock.work_done() - before;
  };
  EXPECT_LT(sending_ns(true) + work_for(60 * kKiB, CacheCosts{}.copy_bytes_per_ns),
            sending_ns(false));
}

TEST(Compute, read_crc_write_puts_the_crc_after_the_range) {
  Rig<sim::SimClock> rig;
  Buffer data = test::random_bytes(200 * kKiB, 6);
  const File file = rig.put("data", data);
  std::mt19937 random(7);
  for (const Placement placement : kPlacements) {
    scatter(file, random);
    const ByteRange range{random() % 5000, random() % (150 * kKiB)};
    const std::uint32_t crc = crc32c(Bytes(data).subspan(range.offset, range.bytes));
    std::memcpy(&data[range.offset + range.bytes], &crc, sizeof crc);
    EXPECT_EQ(rig.compute.crc_write(file, range, {placement}).crc32c, crc);
    Buffer now(file.size());
    file.read(0, now);
    EXPECT_TRUE(now == data);
  }
  EXPECT_THROW(rig.compute.crc_write(file, {1, data.size()}), InputError);
}

template <typename ClockType>
struct OnAnyClock : testing::Test {
  Rig<ClockType> fixture{{128 * kKiB, 128 * kKiB}};
};
using Clocks = testing::Types<sim::SimClock, WallClock>;
TYPED_TEST_SUITE(OnAnyClock, Clocks);

TYPED_TEST(OnAnyClock, appends_from_many_threads_leave_whole_records) {
  auto& rig = this->fixture;
  constexpr std::size_t kRecordBytes = 3001;
  const File log = rig.put("log", {});
  test::run_together(rig.clock, 5, [&](unsigned thread) {
    for (unsigned round = 0; round < 20; ++round) {
      const Buffer data = test::random_bytes(kRecordBytes, thread * 100 + round);
      const CrcResult done = rig.compute.append_crc(log, data, {kPlacements[thread]});
      EXPECT_EQ(done.crc32c, crc32c(data));
      EXPECT_EQ(rig.compute.crc(log, done.range, {kPlacements[round % 5]}).crc32c, done.crc32c);
    }
  });
  ASSERT_EQ(log.size(), 100 * (kRecordBytes + 4));
  Buffer record(kRecordBytes + 4);
  for (std::uint64_t at = 0; log.read(at, record) != 0; at += record.size()) {
    EXPECT_EQ(crc32c(record), 0x48674BC7) << "the CRC of any data followed by its own";
  }
}

TYPED_TEST(OnAnyClock, asynchronous_operations_run_together_beside_a_writer) {
  auto& rig = this->fixture;
  const std::array versions{test::random_bytes(300 * kKiB, 8), test::random_bytes(300 * kKiB, 9)};
  const File file = rig.put("data", versions[0]);
  const auto writer = rig.clock.spawn([&] {
    for (unsigned round = 1; round <= 6; ++round) file.write(0, versions[round % 2]);
  });
  std::vector<Future<CrcResult>> crcs;
  for (unsigned round = 0; round < 20; ++round) {
    crcs.push_back(rig.compute.start(&Compute::crc, file, {}, {kPlacements[round % 5]}));
    rig.clock.sleep_until(rig.clock.now() + 100'000);
  }
  for (Future<CrcResult>& crc : crcs) {
    EXPECT_THAT(crc.get().crc32c, testing::AnyOf(crc32c(versions[0]), crc32c(versions[1])));
    EXPECT_TRUE(crc.ready());
  }
  writer->join();
  EXPECT_THROW(rig.compute.start(&Compute::crc_write, file, {file.size() + 1, 1}, {}).get(),
               InputError);
}

TEST(Compute, an_operation_that_is_stopped_leaves_the_engine_usable) {
  Rig<sim::SimClock> rig;
  const Buffer data = test::random_bytes(9000 * kKiB, 10);
  const File file = rig.put("data", data);
  const RequestOptions stopping{.progress = [](double) { throw InputError("stop"); }};
  EXPECT_THROW(rig.compute.crc(file, {}, stopping), InputError);
  file.write(0, data);  // no pin is left
  std::vector<double> shares;
  const RequestOptions watching{.progress = [&](double share) { shares.push_back(share); }};
  EXPECT_EQ(rig.compute.crc(file, {}, watching).crc32c, crc32c(data));
  EXPECT_TRUE(shares.size() > 1 && std::ranges::is_sorted(shares) && shares.back() == 1);
}

TEST(Compute, the_host_finishes_what_the_device_fails_and_auto_comes_back_later) {
  Rig<sim::SimClock> rig;
  const Buffer data = test::random_bytes(512 * kKiB, 11);
  const File file = rig.put("data", data);
  file.move_to(Tier::kStorage, 0, data.size());
  rig.card.transport.break_kernels = true;
  const CrcResult crc = rig.compute.crc(file, {}, {Placement::kDevice, true});
  EXPECT_EQ(crc.crc32c, crc32c(data));
  EXPECT_EQ(crc.host_bytes, data.size());
  EXPECT_THAT(crc.notes, ElementsAre(HasSubstr("so the host finished the work")));
  EXPECT_TRUE(crc.explanations.at(0).fell_back);

  unsigned wasted = 0;
  for (int round = 0; round < 20; ++round) wasted += rig.compute.crc(file).notes.size();
  EXPECT_LE(wasted, 10) << "of 160 parts";
  rig.card.transport.break_kernels = false;
  for (int round = 0; round < 40; ++round) rig.compute.crc(file);
  EXPECT_GT(rig.compute.crc(file).device_bytes, data.size() / 2);
}

TEST(Compute, the_host_finishes_after_a_time_out_and_does_not_wait_for_another) {
  Rig<sim::SimClock> rig;
  const Buffer data = mixed_bytes(200 * kKiB, 12);
  const File file = rig.put("data", data);
  file.move_to(Tier::kHost, 0, data.size());
  file.fsync();
  rig.card.transport.hold_doorbells = true;
  Buffer frame;
  EXPECT_THAT(rig.compute.compress(file, {}, into(frame), {Placement::kDevice}).notes,
              testing::Contains(HasSubstr("it stopped in fetching")));
  EXPECT_TRUE(decoded(frame) == data);

  const CrcResult crc = rig.compute.crc(file, {}, {Placement::kDevice});
  EXPECT_EQ(crc.crc32c, crc32c(data));
  EXPECT_LT(crc.elapsed_ns, 1'000'000);
  rig.card.transport.ring_held();
  rig.clock.sleep_until(rig.clock.now() + 1'000'000);
  EXPECT_EQ(rig.compute.crc(file, {}, {Placement::kDevice}).device_bytes, data.size());
}

}  // namespace
}  // namespace omniflash
