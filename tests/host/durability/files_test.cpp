// The file layer on the whole model drive, under power cuts and media faults.
#include <gtest/gtest.h>

#include <iostream>
#include <optional>
#include <random>

#include "driver/device.hpp"
#include "host/files/stores.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/open/backend.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "host/runtime/compute/compute.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/model/audit.hpp"
#include "sim/model/health.hpp"
#include "sim/model/model_device.hpp"
#include "tests/support/faults.hpp"

namespace omniflash::test {
namespace {

using Content = std::vector<std::byte>;

Content make_content(std::size_t bytes, std::uint32_t seed) {
  Content content(pages_for(bytes) * kPageBytes);
  for (std::uint32_t page = 0; page < pages_for(bytes); ++page) {
    sim::fill_pattern(&content[std::size_t{page} * kPageBytes], page, seed);
  }
  content.resize(bytes);
  return content;
}

class FileRig {
 public:
  // Formatted, or what `before` leaves if power fails now. Files are opened with mount().
  explicit FileRig(FileRig* before = nullptr, std::uint64_t seed = 0)
      : backend(profile(), {.card = {.shared_bytes = 8 << 20U, .lasting = true}}, clock,
                [&](sim::Card& card, ftl::Ftl&) {
                  if (before != nullptr)
                    cut_power(before->backend.card(), before->nand(), card, seed);
                }),
        device(backend.transport(), clock, {.queue_pairs = 1, .ring_entries = 16}) {
    if (before == nullptr) format_flash_store(clock, device);
  }

  static const sim::Profile& profile() {
    static const sim::Profile tiny = sim::load_profile(
        "small", {"channels=4", "planes_per_channel=1", "blocks_per_plane=12", "pages_per_block=8",
                  "stripe_width=4", "export_share=0.33", "gc_start_share=0.5", "buffer_bytes=16KiB",
                  "flush_share=0", "wear_spread=2"});
    return tiny;
  }

  FileSystem& mount() {
    return files.emplace(clock, &device, open_flash_store(clock, device),
                         CacheOptions{.host_bytes = 8 * kPageBytes, .device_bytes = 0});
  }

  void put(const std::string& name, const Content& content) {
    const File file = files->open(name, OpenMode::kCreate);
    file.write(0, content);
    file.fsync();
  }

  Content get(const std::string& name) {
    const File file = files->open(name);
    Content content(file.size());
    file.read(0, content);
    return content;
  }

  sim::Nand& nand() { return dynamic_cast<sim::ModelDevice&>(backend.device()).nand(); }
  ftl::Ftl& ftl() { return backend.controller().ftl(); }

  sim::SimClock clock;
  Backend backend;
  Device device;
  std::optional<FileSystem> files;
};

struct State {
  Content current;  // replaced by rename
  Content log;      // appended to, and cut
};

// A step is one rename or one fsync. Until it returns, either outcome is right.
void take_step(FileRig& rig, std::mt19937_64& random, State& after) {
  const Content data = make_content(1 + random() % 20000, random());
  if (random() % 2 == 0) {
    rig.put("next", data);
    after.current = data;
    rig.files->rename("next", "current");
    return rig.files->sync_names();
  }
  const File log = rig.files->open("log", OpenMode::kUpdate);
  if (after.log.size() > 60000) {
    after.log.resize(random() % 9000);
    log.truncate(after.log.size());
  } else {
    after.log.insert(after.log.end(), data.begin(), data.end());
    log.append(data);
  }
  log.fsync();
}

void expect_before_or_after(FileRig& rig, const State& before, const State& after) {
  EXPECT_TRUE(sim::audit_drive(rig.backend.card(), rig.ftl()).clean());
  rig.mount();
  const Content current = rig.get("current");
  EXPECT_TRUE(current == before.current || current == after.current);
  // Part of an append may arrive before its fsync.
  const Content log = rig.get("log");
  const auto [shorter, longer] = std::minmax(
      before.log, after.log, [](const auto& a, const auto& b) { return a.size() < b.size(); });
  ASSERT_TRUE(log.size() >= shorter.size() && log.size() <= longer.size());
  EXPECT_TRUE(std::equal(log.begin(), log.end(), longer.begin()));
  const Content fresh = make_content(5000, 1);
  rig.put("fresh", fresh);
  EXPECT_TRUE(rig.get("fresh") == fresh);
}

TEST(FilePowerCut, keeps_what_fsync_and_rename_promised) {
  const CutSample sample(40);
  std::mt19937_64 random(sample.seed);
  FileRig rig;
  rig.mount();
  rig.put("current", {});
  rig.put("log", {});
  State before;
  State after;
  std::uint64_t operations = 0;
  std::uint64_t cuts = 0;
  rig.nand().observe([&](const FlashOp&) {
    if (!sample.takes(++operations) || HasFailure()) return;
    SCOPED_TRACE(sample.replay(operations));
    ++cuts;
    EXPECT_NO_THROW({
      FileRig again(&rig, sample.seed_of(operations));
      expect_before_or_after(again, before, after);
    });
  });
  while (operations < 4000) {
    take_step(rig, random, after);
    before = after;
  }
  rig.nand().observe({});
  EXPECT_GT(rig.ftl().counters.gc_programs, 0U);
  EXPECT_GT(cuts, 0U);
  std::cout << cuts << " cuts\n";
}

// Where the store keeps what: the superblock, then two logs of 16 pages, then file data.
enum class Place { kSuperblock, kSnapshot, kTransaction, kFile };
enum class Moment { kRead, kGc, kRecovery, kOffload };

std::uint32_t logical_page_of(Place place) {
  constexpr std::uint32_t kPages[] = {0, 17, 19, 33};
  return kPages[static_cast<int>(place)];
}

std::uint64_t locate_member(FileRig& rig, Place place, bool parity) {
  const std::uint32_t page = logical_page_of(place);
  return locate(rig.backend.card(), page / 3, parity ? 3 : page % 3);
}

// Churns the last pages of the drive, which the store has not used, until GC moves the page.
void collect(FileRig& rig, Place place) {
  const std::uint64_t page = locate_member(rig, place, false);
  const Content filler = make_content(30 * kPageBytes, 2);
  for (int round = 0; locate_member(rig, place, false) == page; ++round) {
    ASSERT_LT(round, 500);
    rig.device.write(rig.device.identity().capacity_pages - 30, filler);
  }
}

// Returns false on an explicit error.
bool survives(FileRig& sound, const Content& content, Place place, Fault fault, Moment moment,
              bool parity_too) {
  auto rig = std::make_unique<FileRig>(&sound);
  rig->backend.device().run_until(kNever, 0);
  damage(rig->backend.card(), locate_member(*rig, place, false), fault);
  if (parity_too) damage(rig->backend.card(), locate_member(*rig, place, true), fault);
  if (moment == Moment::kGc) collect(*rig, place);
  if (moment == Moment::kRecovery) rig = std::make_unique<FileRig>(rig.get());
  try {
    FileSystem& files = rig->mount();
    if (moment == Moment::kOffload) {
      Compute compute(rig->clock, &rig->device);
      const CrcResult result = compute.crc(files.open("file"), {}, {Placement::kDevice});
      EXPECT_EQ(result.crc32c, crc32c(content));
      EXPECT_EQ(result.device_bytes, content.size());
    }
    EXPECT_TRUE(rig->get("file") == content);
    EXPECT_EQ(files.list("").size(), 3U);
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(FileFaults, one_in_the_journal_or_a_file_is_hidden_and_two_are_an_error) {
  const Content content = make_content(30000, 3);
  FileRig sound;
  sound.mount();
  sound.put("file", content);
  sound.put("second", {});
  sound.put("third", {});
  for (const Place place :
       {Place::kSuperblock, Place::kSnapshot, Place::kTransaction, Place::kFile}) {
    for (const Fault fault : kFaults) {
      for (const Moment moment :
           {Moment::kRead, Moment::kGc, Moment::kRecovery, Moment::kOffload}) {
        SCOPED_TRACE(testing::Message()
                     << "place " << static_cast<int>(place) << ", fault " << static_cast<int>(fault)
                     << ", moment " << static_cast<int>(moment));
        EXPECT_TRUE(survives(sound, content, place, fault, moment, false));
        EXPECT_FALSE(survives(sound, content, place, fault, moment, true));
      }
    }
  }
}

}  // namespace
}  // namespace omniflash::test
