// Records an image's writes and syncs under a workload, and opens what a crash of the host could
// leave of them. OMNIFLASH_CRASHES is how many states to open, and OMNIFLASH_SEED the first seed.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "host/open/backend.hpp"
#include "host/open/check.hpp"
#include "host/open/drive.hpp"
#include "sim/model/image/format.hpp"
#include "tests/host/image/host_disk.hpp"
#include "tests/host/image/subjects.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::test {
namespace {

constexpr std::size_t kNotYet = ~std::size_t{0};
constexpr unsigned kRoundsPerSeed = 5;
constexpr unsigned kCrashesPerRound = 13;  // odd, so that an array's last loses no member

// Times are counts of the disk's events.
struct Change {
  std::uint32_t version;
  std::size_t began = 0;
  std::size_t answered = 0;
  std::size_t synced = 0;
};

struct Tally {
  std::uint64_t crashes = 0;
  std::uint64_t went_back = 0;  // states that lack a write which was answered but not synced
  std::uint64_t gc_programs = 0;
  std::vector<std::string> faults;
};

// Says whether the sync before this event is to be left out of the record.
using Plant = std::function<bool(const DiskEvent& next)>;

// Each round starts from one of the last round's crashes, so recovery is cut too.
class History {
 public:
  History(Kind kind, const std::filesystem::path& folder, const sim::Profile& profile,
          std::uint64_t seed, Tally& tally)
      : kind_(kind), images_(Subject::format(kind, folder, profile)), seed_(seed), tally_(tally) {}

  void run(const Plant& plant) {
    for (unsigned round = 0; round < kRoundsPerSeed; ++round) {
      work();
      std::vector<DiskEvent>& events = host_disk().events;
      for (std::size_t i = 1; plant && i < events.size(); ++i) {
        if (events[i - 1].kind != DiskEvent::Kind::kSync || !plant(events[i])) continue;
        events[i - 1] = {DiskEvent::Kind::kWrite, events[i - 1].file};
      }
      std::vector<Contents> files;
      for (unsigned crash = 0; crash < kCrashesPerRound; ++crash) {
        files = crash_and_verify(kind_ == Kind::kArray && crash % 2 == 1);
        if (!tally_.faults.empty()) return;
      }
      restore(files);
      for (std::size_t item = 0; item < changes_.size(); ++item) carry_over(item);
    }
  }

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  static std::size_t now() { return host_disk().events.size(); }

  void restore(const std::vector<Contents>& files) const {
    for (std::size_t i = 0; i < files.size(); ++i) files[i].save(images_[i]);
  }

  // Until an array has been opened again, what it holds depends on which member it may yet lose.
  void carry_over(std::size_t item) {
    std::vector<Change> open;
    for (const Change& change : changes_[item]) {
      if (kind_ != Kind::kArray || change.began > last_crash_) break;
      if (change.synced <= last_crash_) open.clear();
      open.push_back({change.version, 0, kNotYet, kNotYet});
    }
    open.push_back({found_[item], 0, kNotYet, kNotYet});
    open.front().answered = open.front().synced = 0;
    changes_[item] = open;
  }

  void work() {
    host_disk().watch(images_);
    {
      const auto subject = Subject::open(kind_, images_);
      changes_.resize(subject->items(), {{0}});
      note_synced();
      const std::uint64_t sync_every = 2 + below(below(2) == 0 ? 10 : 100);
      for (std::uint64_t steps = below(4) == 0 ? 1 + below(8) : 200; steps != 0; --steps) {
        below(sync_every) == 0 ? sync(*subject) : change(*subject);
      }
      const sim::Health health = sim::read_health(subject->drive().backend().card());
      tally_.gc_programs = std::max(tally_.gc_programs, health.lifetime.gc_programs);
    }
    host_disk().stop_watching();
  }

  void change(Subject& subject) {
    const bool trims = below(8) == 0;
    const auto first = static_cast<std::uint32_t>(below(subject.items()));
    const auto count =
        std::min<std::uint32_t>(1 + below(trims ? 40 : 8), subject.longest_run(first));
    const std::uint32_t version = trims ? 0 : ++last_version_;
    const std::size_t began = now();
    subject.write(first, count, version);
    // Only a block device promises that what it has answered survives a kill.
    const std::size_t answered = kind_ == Kind::kFiles ? kNotYet : now();
    for (auto item = first; item < first + count; ++item) {
      changes_[item].push_back({version, began, answered, kNotYet});
    }
  }

  void sync(Subject& subject) {
    subject.sync();
    note_synced();
  }

  void note_synced() {
    for (std::vector<Change>& changes : changes_) {
      changes.back().synced = std::min(changes.back().synced, now());
      changes.back().answered = std::min(changes.back().answered, now());
    }
  }

  // Half of the crashes come just before a sync ends or just after, when most is at stake.
  std::size_t choose_moment() {
    const std::vector<DiskEvent>& events = host_disk().events;
    std::size_t moment = below(events.size() + 1);
    if (below(2) == 0) return moment;
    while (moment < events.size() && events[moment].kind != DiskEvent::Kind::kSync) ++moment;
    return std::min(moment + below(2) * below(12), events.size());
  }

  std::vector<Contents> crash_and_verify(bool loses_member) {
    constexpr double kChances[] = {0, 0.1, 0.5, 0.5, 0.9, 0.99, 0.999, 1};
    const std::size_t moment = last_crash_ = choose_moment();
    const double chance = kChances[below(std::size(kChances))];
    std::vector<Contents> files =
        host_disk().after_crash(moment, chance, below(2) == 0 ? 1 : 8, random_);
    restore(files);
    ++tally_.crashes;
    try {
      if (loses_member) {
        read_all(*Subject::open(kind_, all_but_one()), moment, chance == 1);
      } else {
        verify(moment, chance == 1);
      }
    } catch (const std::exception& error) {
      tally_.faults.push_back(fmt::format("OMNIFLASH_SEED={}, event {}, chance {}: {}", seed_,
                                          moment, chance, error.what()));
    }
    return files;
  }

  Paths all_but_one() {
    Paths others = images_;
    others.erase(others.begin() + static_cast<int>(below(others.size())));
    return others;
  }

  // If every write has arrived, only the process died. Returns whether any was taken back.
  bool read_all(Subject& subject, std::size_t moment, bool only_killed) {
    found_.clear();
    bool went_back = false;
    for (std::uint32_t item = 0; item < changes_.size(); ++item) {
      const std::optional<std::uint32_t> version = subject.read(item);
      const auto may_hold = [&](std::size_t Change::* promised) {
        for (auto change = changes_[item].rbegin();; ++change) {
          if (change->began <= moment && change->version == version) return true;
          if ((*change).*promised <= moment) return false;
        }
      };
      if (!may_hold(only_killed ? &Change::answered : &Change::synced)) {
        throw Error(fmt::format("item {} has version {}", item, version ? int(*version) : -1));
      }
      went_back = went_back || !may_hold(&Change::answered);
      found_.push_back(*version);
    }
    return went_back;
  }

  void verify(std::size_t moment, bool only_killed) {
    for (const auto& image : images_) {
      if (!check_image(image).clean()) throw Error("the image is damaged");
    }
    auto subject = Subject::open(kind_, images_);
    tally_.went_back += read_all(*subject, moment, only_killed) ? 1 : 0;
    if (kind_ != Kind::kArray) return;
    subject.reset();
    subject = Subject::open(kind_, all_but_one());
    for (std::uint32_t item = 0; item < changes_.size(); ++item) {
      if (subject->read(item) != found_[item]) throw Error("the array's parity is wrong");
    }
  }

  Kind kind_;
  Paths images_;
  std::uint64_t seed_;
  Tally& tally_;
  std::mt19937_64 random_{seed_};
  std::vector<std::vector<Change>> changes_;  // for each item
  std::vector<std::uint32_t> found_;
  std::uint32_t last_version_ = 0;
  std::size_t last_crash_ = 0;
};

class HostCrash : public WithFolder {
 protected:
  Tally run(Kind kind, std::uint64_t crashes, const Plant& plant = {}) const {
    Tally tally;
    for (auto seed = from_environment("OMNIFLASH_SEED", 1);
         tally.crashes < crashes && tally.faults.empty(); ++seed) {
      History(kind, folder, profile, seed, tally).run(plant);
    }
    return tally;
  }

  // A state of an array is several images, so it has the smaller share.
  void expect_no_loss(Kind kind) const {
    const std::uint64_t eighths = kind < Kind::kArray && !profile.is_log() ? 3 : 1;
    const Tally tally = run(kind, from_environment("OMNIFLASH_CRASHES", 500) * eighths / 8);
    fmt::print("{} crash states, of which {} lack a write that was not synced\n", tally.crashes,
               tally.went_back);
    EXPECT_EQ(tally.faults, std::vector<std::string>());
    EXPECT_GT(tally.gc_programs, 0U);
    EXPECT_TRUE(tally.went_back > 0 || kind != Kind::kRaw);
  }

  // Whether the event writes a root that seals some of the log, or one that follows a checkpoint.
  bool writes_root(const DiskEvent& event, bool sealing) const {
    sim::image::Root root{};
    if (event.offset != sim::image::Layout(profile).roots[0]) return false;
    std::memcpy(&root, event.bytes.data(), sizeof root);
    return (root.sealed_bytes != 0) == sealing;
  }

  sim::Profile profile = tiny_profile();
};

TEST_F(HostCrash, loses_no_synced_file) { expect_no_loss(Kind::kFiles); }
TEST_F(HostCrash, loses_no_synced_page) { expect_no_loss(Kind::kRaw); }
TEST_F(HostCrash, loses_no_synced_page_of_an_array) { expect_no_loss(Kind::kArray); }
TEST_F(HostCrash, loses_no_synced_page_of_a_degraded_array) {
  expect_no_loss(Kind::kDegradedArray);
}

TEST_F(HostCrash, loses_nothing_synced_on_the_log_layout) {
  profile = tiny_log_profile();
  for (const Kind kind : {Kind::kFiles, Kind::kRaw, Kind::kArray, Kind::kDegradedArray})
    expect_no_loss(kind);
}

TEST_F(HostCrash, is_seen_to_lose_data_without_the_sync_of_a_flush) {
  for (const sim::Profile& layout : {tiny_profile(), tiny_log_profile()}) {
    profile = layout;
    const Tally tally = run(Kind::kRaw, 500, [&](auto& next) { return writes_root(next, true); });
    ASSERT_FALSE(tally.faults.empty());
    fmt::print("after {} states: {}\n", tally.crashes, tally.faults[0]);
  }
}

TEST_F(HostCrash, is_seen_to_lose_data_without_the_sync_inside_a_checkpoint) {
  const Tally tally = run(Kind::kRaw, 3000, [&](auto& next) { return writes_root(next, false); });
  ASSERT_FALSE(tally.faults.empty());
  fmt::print("after {} states: {}\n", tally.crashes, tally.faults[0]);
}

TEST_F(HostCrash, at_any_point_of_the_migration_from_format_1_loses_nothing) {
  const std::filesystem::path image = fixture("image-v1.img");
  const auto read_files = [&](bool then_write) {
    Drive drive(image, {.simulated = true});
    std::vector<std::vector<std::byte>> contents;
    for (const char* name : {"empty", "notes.txt", "folder/long.txt"}) {
      const File file = drive.files().open(name);
      file.read(0, contents.emplace_back(file.size()));
    }
    if (then_write) drive.files().open("new", OpenMode::kDraft).publish();
    return contents;
  };
  host_disk().watch({image});
  const auto contents = read_files(true);
  host_disk().stop_watching();
  std::mt19937_64 random(from_environment("OMNIFLASH_SEED", 1));
  std::array<unsigned, 3> versions{};
  for (std::size_t moment = 0; moment <= host_disk().events.size() && !HasFailure(); ++moment) {
    for (const double chance : {0.5, 1.0}) {
      SCOPED_TRACE(fmt::format("event {}, chance {}", moment, chance));
      host_disk().after_crash(moment, chance, 1, random)[0].save(image);
      ++versions.at(sim::Image(image).version());
      EXPECT_EQ(read_files(true), contents);
      EXPECT_TRUE(check_image(image).clean());
    }
  }
  EXPECT_GT(std::min(versions[1], versions[2]), 10U);
}

}  // namespace
}  // namespace omniflash::test
