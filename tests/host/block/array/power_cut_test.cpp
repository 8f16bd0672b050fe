// Cuts the power to an array again and again, while members die, are replaced and are rebuilt.
//
// OMNIFLASH_SEED is the first seed, and OMNIFLASH_ARRAY_SEEDS how many are tried.

#include <fmt/core.h>

#include <list>
#include <map>

#include "tests/host/block/array/rig.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::array::test {
namespace {

using omniflash::test::from_environment;

constexpr unsigned kCutsPerSeed = 12;
constexpr unsigned kClients = 4;

struct Tally {
  std::uint64_t cuts = 0;
  std::uint64_t while_opening = 0;
  std::uint64_t while_degraded = 0;
  std::uint64_t while_rebuilding = 0;
  std::uint64_t with_a_member_lost = 0;
  std::uint64_t torn_requests = 0;  // that ended up part old and part new
};

// What the array got wrong.
struct Wrong : std::runtime_error {
  using runtime_error::runtime_error;
};

class History {
 public:
  // Without `keep_log`, each cut also wipes the write log, as if there were none.
  History(std::uint64_t seed, bool keep_log, Tally& tally)
      : rig_(3 + seed % 3, 1 + seed / 3 % 3, 9 + seed % 5, 1 + seed / 9 % 2),
        keep_log_(keep_log),
        tally_(tally),
        busy_(rig_.layout.capacity_pages()) {
    rig_.power.random.seed(seed);
    rig_.options.rebuild_bytes_per_s = 100'000'000;
  }

  void run() {
    for (unsigned cut = 0; cut < kCutsPerSeed; ++cut) {
      live_until_cut();
      after_cut();
      if (below(3) != 0) continue;  // so that a recovery can be cut too
      open();
      if (below(2) == 0) rig_.finish_rebuild();
      verify();
      if (below(2) == 0) rig_.array->close();
    }
    if (gone_ != 0) rig_.drives[std::countr_zero(gone_)] = rig_.blank();
    gone_ = 0;
    open();
    rig_.finish_rebuild();
    verify();
    if (rig_.state() != "healthy") throw Wrong("the array did not heal");
  }

 private:
  struct Request {
    std::uint64_t offset;
    Bytes data;
  };

  std::uint64_t below(std::uint64_t bound) { return rig_.power.random() % bound; }

  void open() {
    std::vector<Disk> offered = rig_.offer_all(gone_);
    rig_.array.reset();
    // A new array takes its positions from the order.
    if (!assemble(offered, rig_.options).is_new()) std::ranges::shuffle(offered, rig_.power.random);
    rig_.open(std::move(offered));
  }

  void live_until_cut() {
    rig_.array.reset();
    rig_.power.pages_left = 1 + below(below(4) == 0 ? 30 : 400);
    ++tally_.cuts;
    try {
      open();
      verify();
    } catch (const Error&) {
      if (!rig_.power.off()) throw;
      ++tally_.while_opening;
      return;
    }
    std::vector<std::unique_ptr<Thread>> threads;
    const auto until_cut = [&](void (History::*step)()) {
      threads.push_back(rig_.power.clock.spawn([this, step] {
        try {
          while (!rig_.power.off()) (this->*step)();
        } catch (const Error&) {
          if (!rig_.power.off()) throw;
        }
      }));
    };
    for (unsigned client = 0; client < kClients; ++client) until_cut(&History::request);
    until_cut(&History::meddle);
    try {
      for (const auto& thread : threads) thread->join();
    } catch (...) {
      rig_.power.pages_left = 0;
      throw;
    }
  }

  // Requests in flight share stripes and rows, but no page, so that the model is exact.
  void request() {
    const std::uint64_t size = rig_.model.size();
    const std::uint64_t grain = below(4) == 0 ? 512 : kPageBytes;
    const std::uint64_t offset = below(size / grain) * grain;
    const std::uint64_t most = rig_.layout.stripe_pages() * kPageBytes * (below(5) == 0 ? 8 : 1);
    const std::uint64_t bytes = std::min((1 + below(most / grain)) * grain, size - offset);
    const auto first = busy_.begin() + offset / kPageBytes;
    const auto end = busy_.begin() + pages_for(offset + bytes);
    if (std::find(first, end, true) != end) return rig_.power.pause();
    std::fill(first, end, true);
    const std::uint64_t kind = below(8);
    if (kind < 2) {
      const Bytes found = rig_.read(offset, bytes);
      if (std::memcmp(found.data(), &rig_.model[offset], bytes) != 0) fail("a read was wrong");
    } else {
      const auto sent = in_flight_.insert(in_flight_.end(),
                                          {offset, kind == 2 ? Bytes(bytes) : rig_.noise(bytes)});
      kind == 2 ? rig_.array->trim(offset, bytes) : rig_.array->write(offset, sent->data);
      std::ranges::copy(sent->data, &rig_.model[offset]);
      in_flight_.erase(sent);
    }
    std::fill(first, end, false);
  }

  [[noreturn]] void fail(const std::string& what) {
    rig_.power.pages_left = 0;
    throw Wrong(what);
  }

  // Kills, fails or replaces a member, keeps one busy, or spoils nothing.
  void meddle() {
    rig_.wait(below(1'500'000));
    const Status status = rig_.array->status();
    const unsigned member = status.superblock.rebuilding != 0
                                ? std::countr_zero(status.superblock.rebuilding)
                                : below(rig_.drives.size());
    rig_.drives[member]->busy_until = rig_.power.clock.now() + below(300'000);
    if (rig_.power.off()) return;
    if (gone_ == 0 && below(5) == 0) {
      gone_ = only(member);
      rig_.drives[member]->dead = true;
      if (below(2) == 0) rig_.array->fail(member);
    } else if (gone_ != 0 && !status.all_open() && below(2) == 0) {
      const unsigned position = std::countr_zero(gone_);
      rig_.array->replace([&] {
        rig_.drives[position] = rig_.blank();
        gone_ = 0;
        return rig_.offer(position);
      });
    }
  }

  // The array can spare a member only if every drive's superblock shows all of them whole.
  void after_cut() {
    rig_.array.reset();
    rig_.power.pages_left = kNever;
    bool whole = gone_ == 0;
    for (const auto& drive : rig_.drives) {
      Page page;
      std::copy_n(drive->bytes.begin(), kPageBytes, page.begin());
      const auto label = decode_superblock(page);
      whole = whole && label && label->generation > kUnfinishedGeneration &&
              label->rebuilding == 0 && label->members == all_of(label->drives);
      if (keep_log_) continue;
      std::fill_n(&drive->bytes[kPageBytes], (rig_.layout.first_page - 1) * kPageBytes,
                  std::byte{});
    }
    tally_.while_degraded += gone_ != 0 ? 1 : 0;
    tally_.while_rebuilding += gone_ == 0 && !whole && !in_flight_.empty() ? 1 : 0;
    if (!whole || below(2) == 0) return;
    gone_ = only(below(rig_.drives.size()));
    ++tally_.with_a_member_lost;
  }

  // Each page of a request that the cut met must be old or new, and then stays as it was found.
  void verify() {
    const Bytes found = rig_.read(0, rig_.model.size());
    for (const Request& sent : in_flight_) {
      bool some_old = false;
      bool some_new = false;
      for (std::size_t at = 0, count = 0; at < sent.data.size(); at += count) {
        const std::size_t offset = sent.offset + at;
        count = std::min(sent.data.size() - at, kPageBytes - offset % kPageBytes);
        if (std::memcmp(&sent.data[at], &rig_.model[offset], count) == 0) continue;
        const bool is_new = std::memcmp(&found[offset], &sent.data[at], count) == 0;
        if (is_new) std::memcpy(&rig_.model[offset], &sent.data[at], count);
        (is_new ? some_new : some_old) = true;
      }
      tally_.torn_requests += some_old && some_new ? 1 : 0;
    }
    in_flight_.clear();
    busy_.assign(busy_.size(), false);
    if (found != rig_.model) fail("a page is neither old nor new");
    if (rig_.state() == "healthy" && !rig_.parity_is_right()) fail("a stripe's parity is wrong");
  }

  Rig rig_;
  bool keep_log_;
  Tally& tally_;
  std::vector<bool> busy_;
  std::list<Request> in_flight_;
  DriveSet gone_ = 0;
};

TEST(ArrayPowerCut, leaves_every_stripe_consistent) {
  const std::uint64_t first = from_environment("OMNIFLASH_SEED", 1);
  const std::uint64_t seeds = from_environment("OMNIFLASH_ARRAY_SEEDS", 90);
  Tally tally;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    ASSERT_NO_THROW(History(seed, true, tally).run())
        << "OMNIFLASH_SEED=" << seed << " OMNIFLASH_ARRAY_SEEDS=1";
  }
  fmt::print(
      "{} cuts: {} while opening, {} degraded, {} in a rebuild, {} with a member lost at the cut; "
      "{} requests torn\n",
      tally.cuts, tally.while_opening, tally.while_degraded, tally.while_rebuilding,
      tally.with_a_member_lost, tally.torn_requests);
  if (seeds < 50) return;
  EXPECT_GT(std::min({tally.while_opening, tally.while_degraded, tally.while_rebuilding,
                      tally.with_a_member_lost, tally.torn_requests}),
            seeds / 4);
}

TEST(ArrayPowerCut, finds_the_write_hole_once_the_log_is_taken_away) {
  std::map<std::string, unsigned> faults;
  Tally tally;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    try {
      History(seed, false, tally).run();
      ++faults["none"];
    } catch (const Wrong& fault) {
      ++faults[fault.what()];
    }
  }
  for (const auto& [fault, seeds] : faults) fmt::print("{}: {} seeds\n", fault, seeds);
  EXPECT_GT(faults["a page is neither old nor new"], 5U);
}

}  // namespace
}  // namespace omniflash::array::test
