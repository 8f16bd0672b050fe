// Links, special files, extended attributes, times and holes.
#include <sys/stat.h>

#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

TEST(Holes, punched_and_allocated_at_random_leave_what_a_byte_array_has) {
  for (const RigOptions& options : {RigOptions{.host_pages = 8, .device_pages = 4},
                                    RigOptions{.host_pages = 0, .device_pages = 0},
                                    RigOptions{.host_pages = 8, .directory = true}}) {
    Rig rig(options);
    std::mt19937 random(3);
    Bytes model;
    for (unsigned step = 0; step < 500; ++step) {
      const std::size_t grain = random() % 2 == 0 ? 1 : kPageBytes;
      const std::size_t offset = random() % 100'000 / grain * grain;
      const std::size_t bytes = (random() % (step % 3 == 0 ? 3000 : 30'000) / grain + 1) * grain;
      const File file = rig.files->open("a", OpenMode::kCreate);
      const unsigned action = random() % 7;
      if (action < 3) model.resize(std::max(model.size(), offset + bytes));
      if (action < 2) {
        file.write(offset, pattern(bytes, step));
        std::ranges::copy(pattern(bytes, step), &model[offset]);
      } else if (action < 4) {
        file.allocate(offset, bytes, action == 3);
      } else if (action < 6) {
        file.punch_hole(offset, bytes);
        for (std::size_t at = offset; at < std::min(model.size(), offset + bytes); ++at)
          model[at] = {};
      } else {
        file.truncate(offset);
        model.resize(offset);
      }
      if (step % 20 == 0) rig.reopen();
      ASSERT_TRUE(same(rig.get("a"), model)) << "step " << step;
    }
  }
}

TEST(Holes, allocated_room_outlasts_closing_and_a_full_drive_and_shows_no_old_data) {
  Rig rig({.capacity_pages = 256});
  const std::uint64_t all = rig.files->space().free_bytes;
  rig.put("old", pattern(all, 1)).fsync();
  rig.files->unlink("old");
  rig.put("a", {}).allocate(0, all);
  rig.reopen();
  EXPECT_TRUE(same(rig.get("a"), Bytes(all)));
  EXPECT_EQ(errno_of([&] { rig.put("b", {}).allocate(0, 1); }), ENOSPC);
  const File file = rig.put("a", pattern(all, 2));
  file.punch_hole(1, 4 * kPageBytes);
  EXPECT_EQ(rig.files->space().free_bytes, 3 * kPageBytes);
  rig.put("b", pattern(3 * kPageBytes, 3));
}

TEST(Links, keep_the_data_until_the_last_name_goes) {
  Rig rig;
  const std::uint64_t all = rig.files->space().free_bytes;
  rig.put("a", pattern(9000, 1));
  rig.files->link("a", "b");
  rig.files->unlink("a");
  rig.reopen();
  EXPECT_TRUE(same(rig.get("b"), pattern(9000, 1)));
  File last = rig.files->open("b");
  rig.files->unlink("b");
  EXPECT_EQ(last.info().links, 0U);
  EXPECT_EQ(errno_of([&] { rig.files->link(FilePath(last.info().id), "c"); }), ENOENT);
  last = {};
  EXPECT_EQ(rig.files->space().free_bytes, all);
}

TEST(Attributes, of_every_kind_outlast_replay_and_checkpoints) {
  Rig rig({.capacity_pages = 256});
  rig.files->make("shared", {FileKind::kDirectory, 02775, 7, 8});
  rig.files->make("shared/tty", {FileKind::kCharacterDevice, 0620, 9, 10, 0x0501});
  rig.files->make_directory("shared/below");
  rig.files->set_extended_attribute("shared", "user.kept", std::string_view("a\0b", 3));
  rig.files->set_extended_attribute("shared", "user.gone", "");
  rig.files->set_extended_attribute("shared", "user.gone", std::nullopt);
  rig.files->set_attributes("shared/tty", {.modified_ns = 5, .accessed_ns = -6});
  const std::int64_t changed_ns = rig.files->stat("shared/tty").changed_ns;
  for (int round = 0; round < 20; ++round) {  // the log has 16 pages
    rig.put("other", pattern(1, round));
    rig.reopen();
    const FileInfo tty = rig.files->stat("shared/tty");
    EXPECT_EQ(std::tuple(tty.kind, tty.mode, tty.owner, tty.group, tty.device, tty.size),
              std::tuple(FileKind::kCharacterDevice, 0620U, 9U, 8U, 0x0501U, 0U));
    EXPECT_EQ(std::tuple(tty.modified_ns, tty.accessed_ns, tty.changed_ns),
              std::tuple(5, -6, changed_ns));
    EXPECT_EQ(rig.files->stat("shared/below").mode, 02755U);
    EXPECT_EQ(rig.files->extended_attributes("shared"),
              (ExtendedAttributes{{"user.kept", {"a\0b", 3}}}));
  }
}

TEST(Attributes, an_access_is_written_only_along_with_a_change) {
  Rig rig;
  rig.put("a", {});
  rig.files->set_attributes("a", {.accessed_ns = 1});
  for (const bool changes : {false, true}) {
    rig.reopen();
    const Flash before = rig.card.flash;
    rig.files->note_access(rig.files->stat("a").id);
    EXPECT_GT(rig.files->stat("a").accessed_ns, 1);
    if (changes) rig.put("b", {});
    rig.reopen();
    EXPECT_EQ(rig.card.flash != before, changes);
    EXPECT_EQ(rig.files->stat("a").accessed_ns > 1, changes);
  }
}

TEST(Attributes, that_fill_the_drive_are_refused_and_give_their_room_back) {
  Rig rig({.capacity_pages = 1024});
  const auto fill = [&] {
    rig.put("a", {});
    unsigned count = 0;
    while (errno_of([&] {
             rig.files->set_extended_attribute("a", "user." + std::to_string(count),
                                               std::string(900, 'v'));
           }) != ENOSPC) {
      ++count;
    }
    rig.reopen();
    EXPECT_EQ(rig.files->extended_attributes("a").size(), count);
    rig.files->unlink("a");
    return count;
  };
  const unsigned first = fill();
  EXPECT_GT(first, 20U);
  EXPECT_EQ(fill(), first);
}

}  // namespace
}  // namespace omniflash::test
