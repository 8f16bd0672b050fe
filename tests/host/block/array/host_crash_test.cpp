// Crashes the host of an array whose drives cache writes: each page that was not flushed comes back
// as any of its later contents, and a member may be lost before the array is opened again.
//
// OMNIFLASH_SEED is the first seed, and OMNIFLASH_ARRAY_SEEDS how many are tried.

#include <fmt/core.h>

#include "tests/host/block/array/rig.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::array::test {
namespace {

using omniflash::test::from_environment;

constexpr unsigned kCrashesPerSeed = 8;
constexpr unsigned kClients = 4;

// Each page is filled with the number of its write, which is 0 for a trim.
class CrashHistory {
 public:
  CrashHistory(std::uint64_t seed, bool barriers, bool loses_members)
      : rig_(3 + seed % 3, 1 + seed / 3 % 2, 9 + seed % 5, 1 + seed / 6 % 2),
        loses_members_(loses_members),
        pages_(rig_.layout.capacity_pages()) {
    rig_.power.random.seed(seed);
    rig_.power.caches_writes = true;
    rig_.options.barriers = barriers;
    rig_.options.rebuild_bytes_per_s = 20'000'000;
  }

  // Whether every page always held its last flushed write, or a later one.
  bool survives() {
    rig_.open();
    for (unsigned crash = 0; crash < kCrashesPerSeed; ++crash) {
      const bool whole = rig_.state() == "healthy";
      work_until_crash();
      if (whole && loses_members_) gone_ = only(below(rig_.drives.size()));
      if (gone_ != 0 && below(2) == 0) {
        rig_.drives[std::countr_zero(std::exchange(gone_, 0))] = rig_.blank();
      }
      rig_.open(gone_);
      if (below(3) != 0) rig_.finish_rebuild();
      if (!verify()) return false;
    }
    return true;
  }

 private:
  struct PageHistory {
    std::vector<std::uint64_t> versions{0};
    std::size_t flushed = 0;  // an index into those
    bool busy = false;
  };

  static Bytes content_of(std::uint64_t version) {
    Bytes page(kPageBytes);
    for (std::size_t at = 0; at < kPageBytes; at += 8) std::memcpy(&page[at], &version, 8);
    return page;
  }

  std::uint64_t below(std::uint64_t bound) { return rig_.power.random() % bound; }

  void work_until_crash() {
    rig_.power.pages_left = 1 + below(300);
    std::vector<std::unique_ptr<Thread>> threads;
    while (threads.size() < kClients) {
      threads.push_back(rig_.power.clock.spawn([this] {
        try {
          while (!rig_.power.off()) below(12) == 0 ? flush() : change();
        } catch (const Error&) {
          if (!rig_.power.off()) throw;
        }
      }));
    }
    for (const auto& thread : threads) thread->join();
    rig_.array.reset();
    rig_.power.pages_left = kNever;
    for (const auto& drive : rig_.drives) drive->crash();
  }

  void flush() {
    std::vector<std::size_t> answered;
    answered.reserve(pages_.size());
    for (const PageHistory& page : pages_) answered.push_back(page.versions.size() - 1 - page.busy);
    rig_.array->flush();
    for (std::size_t i = 0; i < pages_.size(); ++i) {
      pages_[i].flushed = std::max(pages_[i].flushed, answered[i]);
    }
  }

  void change() {
    const std::uint64_t first = below(pages_.size());
    const std::uint64_t most = rig_.layout.stripe_pages() * (below(5) == 0 ? 4 : 1);
    const auto range =
        std::span(pages_).subspan(first, std::min(1 + below(most), pages_.size() - first));
    if (std::ranges::any_of(range, &PageHistory::busy)) return rig_.power.pause();
    const bool trims = below(6) == 0;
    Bytes data;
    for (PageHistory& page : range) {
      page.busy = true;
      const Bytes content = content_of(page.versions.emplace_back(trims ? 0 : rig_.power.random()));
      data.insert(data.end(), content.begin(), content.end());
    }
    const std::uint64_t offset = first * kPageBytes;
    trims ? rig_.array->trim(offset, data.size()) : rig_.array->write(offset, data);
    for (PageHistory& page : range) page.busy = false;
  }

  bool verify() {
    for (std::size_t i = 0; i < pages_.size(); ++i) {
      const Bytes found = rig_.read(i * kPageBytes, kPageBytes);
      std::uint64_t version = 0;
      std::memcpy(&version, found.data(), sizeof version);
      const auto allowed = std::span(pages_[i].versions).subspan(pages_[i].flushed);
      if (found != content_of(version) || std::ranges::count(allowed, version) == 0) return false;
      pages_[i] = {{version}};
    }
    return rig_.state() != "healthy" || rig_.parity_is_right();
  }

  Rig rig_;
  bool loses_members_;
  std::vector<PageHistory> pages_;
  DriveSet gone_ = 0;
};

void expect_survival(bool barriers, bool loses_members) {
  const std::uint64_t first = from_environment("OMNIFLASH_SEED", 1);
  const std::uint64_t seeds = from_environment("OMNIFLASH_ARRAY_SEEDS", 60);
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    ASSERT_TRUE(CrashHistory(seed, barriers, loses_members).survives())
        << "OMNIFLASH_SEED=" << seed << " OMNIFLASH_ARRAY_SEEDS=1";
  }
  fmt::print("{} crashes\n", seeds * kCrashesPerSeed);
}

TEST(ArrayHostCrash, loses_nothing_flushed_even_with_a_member) { expect_survival(true, true); }
TEST(ArrayHostCrash, leaves_the_parity_of_a_whole_array_right) { expect_survival(true, false); }
TEST(ArrayHostCrash, needs_no_barriers_while_every_member_returns) {
  expect_survival(false, false);
}

TEST(ArrayHostCrash, finds_the_write_hole_once_the_barriers_are_off) {
  unsigned spoiled = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    spoiled += CrashHistory(seed, false, true).survives() ? 0 : 1;
  }
  EXPECT_GT(spoiled, 10U);
}

TEST(ArrayHostCrash, a_write_needs_one_flush_and_writes_in_flight_share_theirs) {
  Rig rig(4, 2, 64, 16);
  rig.power.caches_writes = true;
  rig.open(0).write(0, rig.noise(1));
  const auto flushes_of = [&](const auto& work) {
    rig.array->flush();
    for (const auto& drive : rig.drives) drive->flushes = 0;
    work();
    unsigned count = 0;
    for (const auto& drive : rig.drives) count += drive->flushes;
    return count;
  };
  EXPECT_EQ(flushes_of([&] { rig.write(0, kPageBytes); }), 1U);
  EXPECT_LT(flushes_of([&] { rig.fill(); }), rig.layout.stripes * 3 / 4);
  rig.array->fail(1);
  EXPECT_EQ(flushes_of([&] { rig.write(0, kPageBytes); }), 1U);
}

}  // namespace
}  // namespace omniflash::array::test
