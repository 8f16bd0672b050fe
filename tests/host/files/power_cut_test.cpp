// Power is cut in every command of a workload. The commands before it are durable, and a seeded
// subset of its own pages has arrived.
#include "host/files/journal.hpp"
#include "host/kernels/crc32c.hpp"
#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

// A small log, so that the workload passes several checkpoints.
constexpr RigOptions kOptions{.host_pages = 6, .device_pages = 3, .capacity_pages = 256};

struct State {
  Bytes current;  // replaced by rename
  Bytes draft;    // replaced by publish
  Bytes log;      // appended to, and cut
  Bytes holes;    // allocated, written and punched
  std::size_t directories = 0;
  std::int64_t marks = 0;  // each is a link, a pipe, an extended attribute and an access time
};

struct Step {
  std::size_t commands;  // that had changed the flash when the step's fsync returned
  State state;
};

std::string long_name(std::size_t number) { return std::string(200, 'n') + std::to_string(number); }

void mark(FileSystem& files, std::int64_t number) {
  const std::string text = std::to_string(number);
  files.link("marked", "links/" + text);
  files.make("links/pipe" + text, {FileKind::kFifo});
  files.set_extended_attribute("marked", "user." + text, text);
  if (number > 1) files.set_extended_attribute("marked", "user." + std::to_string(number - 1), {});
  files.set_attributes("marked", {.accessed_ns = number});
}

std::int64_t count_marks(FileSystem& files) {
  const FileInfo marked = files.stat("marked");
  const std::int64_t marks = marked.links - 1;
  const std::string text = std::to_string(marks);
  EXPECT_EQ(std::ssize(files.list("links")), 2 * marks);
  if (marks == 0) return 0;
  EXPECT_EQ(marked.accessed_ns, marks);
  EXPECT_EQ(files.extended_attributes("marked"), (ExtendedAttributes{{"user." + text, text}}));
  return marks;
}

// In turn: two more pages of zeros, data in the first of them, and a hole in the place of that.
void change_holes(const File& file, Bytes& model, unsigned turn) {
  if (turn % 3 == 0) {
    file.allocate(model.size(), 2 * kPageBytes);
    return model.resize(model.size() + 2 * kPageBytes);
  }
  const std::size_t offset = model.size() - 2 * kPageBytes;
  const Bytes page = turn % 3 == 1 ? pattern(kPageBytes, turn) : Bytes(kPageBytes);
  turn % 3 == 1 ? file.write(offset, page) : file.punch_hole(offset, kPageBytes);
  std::ranges::copy(page, &model[offset]);
}

std::vector<Step> run_workload(Rig& rig) {
  std::mt19937 random(7);
  State state;
  std::vector<Step> steps{{0, state}};
  const File log = rig.files->open("log", OpenMode::kUpdate);
  for (unsigned step = 0; step < 120; ++step) {
    const Bytes data = pattern(1 + random() % 60'000, step);
    if (step % 30 == 4) {  // a transaction of several pages
      for (int count = 0; count < 30; ++count)
        rig.files->make_directory("many/" + long_name(state.directories++));
    } else if (step % 12 == 3) {
      mark(*rig.files, ++state.marks);
    } else if (step % 12 == 7) {
      change_holes(rig.files->open("holes", OpenMode::kUpdate), state.holes, step / 12);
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
  for (const auto& [name, field] : {std::pair{"current", &State::current},
                                    {"draft", &State::draft},
                                    {"log", &State::log},
                                    {"holes", &State::holes}}) {
    const Bytes got = rig.get(name);
    EXPECT_TRUE(same(got, before.*field) || same(got, after.*field)) << name;
  }
  const std::size_t directories = rig.files->list("many").size();
  EXPECT_TRUE(directories == before.directories || directories == after.directories);
  const std::int64_t marks = count_marks(*rig.files);
  EXPECT_TRUE(marks == before.marks || marks == after.marks);
}

// The store takes a change, and once closed holds no page that no file owns.
void expect_usable_and_trimmed(Rig& rig) {
  const Bytes data = pattern(20'000, 99);
  rig.put("later", data);
  rig.reopen();
  EXPECT_TRUE(same(rig.get("later"), data));
  std::uint64_t owned = 0;
  for (const DirectoryEntry& entry : rig.files->list("")) {
    const std::uint64_t whole = pages_for(entry.info.size) * kPageBytes;
    EXPECT_TRUE(entry.info.stored_bytes == whole ||
                (entry.name == "holes" && entry.info.stored_bytes < whole))
        << entry.name;
    owned += entry.info.stored_bytes;
  }
  const Space space = rig.files->space();
  EXPECT_EQ(space.free_bytes + owned, space.total_bytes);
  // Room that is only allocated is on no flash, and every page that was written is not all zeros.
  const Bytes holes = rig.get("holes");
  owned -= rig.files->stat("holes").stored_bytes;
  for (std::size_t at = 0; at < holes.size(); at += kPageBytes) {
    if (!same(std::span(holes).subspan(at, kPageBytes), Bytes(kPageBytes))) owned += kPageBytes;
  }
  const auto data_area =
      rig.card.flash.lower_bound(kOptions.capacity_pages - space.total_bytes / kPageBytes);
  EXPECT_EQ(std::distance(data_area, rig.card.flash.end()) * kPageBytes, owned);
}

TEST(PowerCut, at_any_page_keeps_what_was_synced_and_leaves_no_file_half_replaced) {
  Rig rig(kOptions);
  for (const char* name : {"current", "draft", "log", "holes", "marked"}) rig.put(name, {});
  rig.files->make_directory("many");
  rig.files->make_directory("links");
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

TEST(PowerCut, in_the_first_change_of_a_version_1_store_leaves_no_newer_record_in_one) {
  Rig first(kOptions);
  first.put("a", pattern(9000, 1));
  first.files->close();
  Flash durable = first.card.flash;
  auto superblock = *durable.at(0);
  superblock[4] = std::byte{1};
  const std::uint32_t crc = crc32c(std::span(superblock).subspan(sizeof crc));
  std::memcpy(superblock.data(), &crc, sizeof crc);
  durable[0] = std::make_shared<decltype(superblock)>(superblock);

  Rig rig(kOptions, durable);
  rig.card.recording = true;
  rig.files->link("a", "b");
  rig.files->close();
  std::uint32_t version = 0;
  for (const FlashChange& change : rig.card.history) {
    for (const auto& [page, data] : change) apply(durable, page, data);
    Rig recovered(kOptions, durable);
    version = files::Journal(recovered.device).version();
    EXPECT_TRUE(same(recovered.get("a"), pattern(9000, 1)));
    EXPECT_EQ(recovered.files->stat("a").links, version);
  }
  EXPECT_EQ(version, 2U);
}

}  // namespace
}  // namespace omniflash::test
