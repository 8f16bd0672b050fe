#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

constexpr std::uint64_t kKiB = 1024;
// A command, and the completions that one look fetches.
constexpr std::uint64_t kCommandBytes = 400;

Bytes pages(std::uint64_t count, std::uint64_t seed = 1) {
  return pattern(count * kPageBytes, seed);
}

Tier owner(const File& file, std::uint64_t page) {
  const Residency held = file.residency(page * kPageBytes, kPageBytes);
  return held.host_bytes > 0 ? Tier::kHost : held.device_bytes > 0 ? Tier::kDevice : Tier::kStorage;
}

void read(const File& file, std::uint64_t offset, std::uint64_t bytes) {
  Bytes data(bytes);
  EXPECT_EQ(file.read(offset, data), bytes);
}

template <typename Call>
std::uint64_t link_bytes(Rig& rig, const Call& call) {
  const std::uint64_t before = rig.card.link_bytes;
  call();
  return rig.card.link_bytes - before;
}

TEST(NearCache, moves_only_the_bytes_of_a_small_request) {
  Rig rig;
  const File file = rig.put_cold("a", pages(20));
  EXPECT_LT(link_bytes(rig, [&] { read(file, 5000, kKiB); }), kKiB + kCommandBytes);
  EXPECT_EQ(link_bytes(rig, [&] { read(file, 4500, kKiB); }), kKiB);
  EXPECT_LT(link_bytes(rig, [&] { file.write(41'000, pattern(kKiB, 2)); }), kKiB + kCommandBytes);
  EXPECT_LT(link_bytes(rig, [&] { file.move_to(Tier::kStorage, 0, file.size()); }), kCommandBytes);
}

TEST(NearCache, puts_whole_pages_and_pages_in_demand_on_the_host) {
  Rig rig;
  const File file = rig.put_cold("a", pages(20));
  read(file, 7 * kPageBytes, kPageBytes);
  EXPECT_EQ(owner(file, 7), Tier::kHost);
  for (const Tier tier : {Tier::kDevice, Tier::kDevice, Tier::kHost}) {
    read(file, 100, kKiB);
    EXPECT_EQ(owner(file, 0), tier);
  }
  EXPECT_EQ(link_bytes(rig, [&] { read(file, 100, kKiB); }), 0U);
  EXPECT_EQ(rig.files->stats().device_bytes, 0U);  // the caches are exclusive
}

TEST(NearCache, halves_the_link_bytes_of_random_io_at_equal_memory) {
  const auto run = [](std::uint64_t host_pages, std::uint64_t device_pages) {
    Rig rig({host_pages, device_pages});
    const File file = rig.put_cold("a", pages(800));
    std::mt19937 random(1);
    return link_bytes(rig, [&] {
      for (int step = 0; step < 3000; ++step) read(file, random() % 3200 * kKiB, kKiB);
    });
  };
  EXPECT_LT(2 * run(160, 40), run(200, 0));
}

TEST(Prefetch, fetches_a_stream_in_few_commands_and_nothing_for_random_reads) {
  Rig rig({.host_pages = 512});
  const File file = rig.put_cold("a", pages(1000));
  for (const std::uint64_t page : {900, 3, 500, 70}) read(file, page * kPageBytes, kKiB);
  EXPECT_EQ(rig.files->stats().prefetched, 0U);
  const std::uint64_t before = rig.card.commands;
  for (std::uint64_t offset = 0; offset < file.size(); offset += kKiB) read(file, offset, kKiB);
  EXPECT_LT(rig.card.commands - before, 1000U / 20);
}

TEST(Eviction, runs_in_the_background_and_takes_closed_files_first) {
  Rig rig({.host_pages = 100, .device_pages = 0, .prefetch = false});
  const File oldest = rig.put("oldest", pages(30));
  rig.put("closed", pages(30));
  const File newest = rig.put("newest", pages(37));
  rig.settle();
  EXPECT_EQ(rig.files->stats().stalls, 0U);
  EXPECT_LE(rig.files->stats().host_bytes, 90 * kPageBytes);
  EXPECT_EQ(oldest.residency(0, oldest.size()).storage_bytes, 0U);
  EXPECT_EQ(newest.residency(0, newest.size()).storage_bytes, 0U);
}

TEST(Eviction, takes_the_coldest_range_and_spares_a_page_in_use) {
  Rig rig({.host_pages = 100, .device_pages = 0, .prefetch = false});
  const File file = rig.put_cold("a", pages(1500));
  for (std::uint64_t page = 1; page < 1500; page += 3) {
    read(file, 0, kKiB);
    read(file, page * kPageBytes, kKiB);
    ASSERT_EQ(owner(file, 0), Tier::kHost);
  }
  EXPECT_EQ(owner(file, 1), Tier::kStorage);
  EXPECT_EQ(owner(file, 1498), Tier::kHost);
}

TEST(Eviction, sends_writes_to_the_device_cache_meanwhile) {
  Rig rig({.host_pages = 100, .device_pages = 100});
  rig.card.command_ns = 1'000'000;
  const File file = rig.put("a", {});
  for (int page = 0; page < 180; ++page) file.append(pages(1));
  EXPECT_EQ(rig.files->stats().stalls, 0U);
  EXPECT_GT(rig.files->stats().switched_writes, 50U);
  rig.settle();
  EXPECT_GT(rig.files->stats().evicted, 0U);
}

TEST(Pins, hold_off_writers_but_not_readers_or_other_ranges) {
  Rig rig;
  const File file = rig.put_cold("a", pages(8));
  Pin pin = file.pin(0, 2 * kPageBytes);
  bool written = false;
  const auto writer = rig.clock->spawn([&] {
    file.write(kPageBytes, pages(3, 2));
    written = true;
  });
  rig.settle();
  read(file, 0, 8 * kPageBytes);  // though the writer asked first
  file.write(5 * kPageBytes, pages(1));
  EXPECT_FALSE(written);
  pin = {};
  writer->join();
  EXPECT_TRUE(written);
}

TEST(Pins, on_all_of_both_caches_do_not_stop_other_files) {
  Rig rig({.host_pages = 8, .device_pages = 8});
  const File file = rig.put_cold("a", pages(16));
  file.move_to(Tier::kHost, 0, 7 * kPageBytes);
  file.move_to(Tier::kDevice, 8 * kPageBytes, 7 * kPageBytes);
  const Pin pin = file.pin(0, file.size());
  const File other = rig.put("b", pattern(20'000, 2));
  EXPECT_TRUE(same(rig.get("b"), pattern(20'000, 2)));
  EXPECT_EQ(pin.residency().host_bytes, 7 * kPageBytes);
  EXPECT_EQ(pin.residency().device_bytes, 7 * kPageBytes);
  Bytes scratch(2);
  EXPECT_THROW(pin.to_host(file.size() - 1, scratch), Error);
}

TEST(Pins, fit_the_most_scattered_range_into_one_command) {
  Rig rig({.host_pages = 300, .device_pages = 300});
  const Bytes data = pages(600);
  const File file = rig.put_cold("a", data);
  for (std::uint64_t page = 0; page < 600; ++page) {
    file.move_to(static_cast<Tier>(page % 3), page * kPageBytes, kPageBytes);
  }
  const CardBuffer scratch = rig.device.memory().allocate(Pin::scratch_bytes(data.size()));
  const CardBuffer output = rig.device.memory().allocate(data.size());
  std::vector<Segment> segments;
  file.pin(0, data.size()).to_device(0, data.size(), scratch.address(), segments);
  ASSERT_LE(segments.size(), Pin::kSegmentsPerCall);
  rig.device.run({.segments = segments, .output = {output.address(), data.size()}});
  output.from_device(0, data.size());
  EXPECT_TRUE(same(output.bytes(), data));
}

TEST(CardOutput, reaches_flash_without_crossing_the_link) {
  for (const std::uint64_t device_pages : {0, 200}) {
    Rig rig({.device_pages = device_pages});
    const File file = rig.put_cold("a", pattern(10, 1));
    const CardBuffer buffer = rig.device.memory().allocate(200'000);
    std::ranges::copy(pattern(200'000, 2), buffer.bytes().begin());
    buffer.to_device(0, 200'000);
    const std::uint64_t moved = link_bytes(rig, [&] {
      file.write_from_card(10, buffer.address(), 200'000);
      file.flush();
    });
    EXPECT_LT(moved, 5 * kCommandBytes);
    const Bytes got = rig.get("a");
    EXPECT_TRUE(same(std::span(got).subspan(10), pattern(200'000, 2)));
  }
}

TEST(Misses, that_fail_cache_nothing) {
  Rig rig;
  const File file = rig.put_cold("a", pages(4));
  rig.card.fail_reads = true;
  EXPECT_THROW(read(file, 100, kKiB), DeviceError);
  EXPECT_THROW(file.write(5000, pattern(10, 2)), DeviceError);
  EXPECT_EQ(rig.files->stats().host_bytes + rig.files->stats().device_bytes, 0U);
  rig.card.fail_reads = false;
  EXPECT_TRUE(same(rig.get("a"), pages(4)));
}

}  // namespace
}  // namespace omniflash::test
