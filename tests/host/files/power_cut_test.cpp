// Power is cut in every command of a workload. The commands before it are durable, and a seeded
// subset of its own pages has arrived.
#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

// A small log, so that the workload passes several checkpoints.
constexpr RigOptions kOptions{.host_pages = 6, .device_pages = 3, .capacity_pages = 256};

struct State {
  Bytes current;  // replaced by rename
  Bytes draft;    // replaced by publish
  Bytes log;      // appended to, and cut
  std::size_t directories = 0;
};

struct Step {
  std::size_t commands;  // that had changed the flash when the step's fsync returned
  State state;
};

std::string long_name(std::size_t number) { return std::string(200, 'n') + std::to_string(number); }

std::vector<Step> run_workload(Rig& rig) {
  std::mt19937 random(7);
  State state;
  std::vector<Step> steps{{0, state}};
  const File log = rig.files->open("log", OpenMode::kUpdate);
  for (unsigned step = 0; step < 90; ++step) {
    const Bytes data = pattern(1 + random() % 60'000, step);
    if (step % 30 == 4) {  // a transaction of several pages
      for (int count = 0; count < 30; ++count)
        rig.files->make_directory("many/" + long_name(state.directories++));
    } else if (step % 5 == 0) {
      rig.put("next", state.current = data);
      rig.files->rename("next", "current");
    } else if (step % 5 == 1) {
      const File draft = rig.files->open("draft", OpenMode::kDraft);
      draft.write(0, state.draft = data);
      draft.publish();
    } else if (state.log.size() > 100'000) {
      state.log.resize(random() % 50'000);
      log.truncate(state.log.size());
    } else {
      log.append(data);
      state.log.insert(state.log.end(), data.begin(), data.end());
    }
    log.fsync();
    steps.push_back({rig.card.history.size(), state});
  }
  return steps;
}

void expect_before_or_after(Rig& rig, const State& before, const State& after) {
  for (const auto& [name, field] :
       {std::pair{"current", &State::current}, {"draft", &State::draft}, {"log", &State::log}}) {
    const Bytes got = rig.get(name);
    EXPECT_TRUE(same(got, before.*field) || same(got, after.*field)) << name;
  }
  const std::size_t directories = rig.files->list("many").size();
  EXPECT_TRUE(directories == before.directories || directories == after.directories);
}

// The store takes a change, and once closed holds no page that no file owns.
void expect_usable_and_trimmed(Rig& rig) {
  const Bytes data = pattern(20'000, 99);
  rig.put("later", data);
  rig.reopen();
  EXPECT_TRUE(same(rig.get("later"), data));
  std::uint64_t owned = 0;
  for (const DirectoryEntry& entry : rig.files->list("")) {
    EXPECT_EQ(entry.info.stored_bytes, pages_for(entry.info.size) * kPageBytes) << entry.name;
    owned += entry.info.stored_bytes;
  }
  const Space space = rig.files->space();
  EXPECT_EQ(space.free_bytes + owned, space.total_bytes);
  const auto data_area =
      rig.card.flash.lower_bound(kOptions.capacity_pages - space.total_bytes / kPageBytes);
  EXPECT_EQ(std::distance(data_area, rig.card.flash.end()) * kPageBytes, owned);
}

TEST(PowerCut, at_any_page_keeps_what_was_synced_and_leaves_no_file_half_replaced) {
  Rig rig(kOptions);
  for (const char* name : {"current", "draft", "log"}) rig.put(name, {});
  rig.files->make_directory("many");
  rig.files->sync();
  Flash durable = rig.card.flash;
  rig.card.recording = true;
  const std::vector<Step> steps = run_workload(rig);

  std::mt19937 random(1);
  std::size_t done = 0;
  unsigned checkpoints = 0;
  for (std::size_t command = 0; command < rig.card.history.size(); ++command) {
    while (steps[done + 1].commands <= command) ++done;
    const FlashChange& change = rig.card.history[command];
    for (unsigned attempt = 0; attempt < std::min<std::size_t>(change.size(), 3); ++attempt) {
      SCOPED_TRACE(::testing::Message() << "command " << command << ", attempt " << attempt);
      Flash torn = durable;
      for (const auto& [page, data] : change) {
        if (attempt > 0 && random() % 3 != 0) apply(torn, page, data);
      }
      Rig recovered(kOptions, torn);
      expect_before_or_after(recovered, steps[done].state, steps[done + 1].state);
      expect_usable_and_trimmed(recovered);
      ASSERT_FALSE(HasFailure());
    }
    for (const auto& [page, data] : change) apply(durable, page, data);
    checkpoints += change[0].first == 0 ? 1 : 0;
  }
  EXPECT_GT(checkpoints, 3U);
  EXPECT_GT(rig.card.history.size(), 2 * steps.size());
}

}  // namespace
}  // namespace omniflash::test
