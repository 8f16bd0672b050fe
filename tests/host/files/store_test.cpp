#include <fstream>

#include "host/files/journal.hpp"
#include "host/files/records.hpp"
#include "host/kernels/crc32c.hpp"
#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

std::string describe_tree(FileSystem& files, const std::string& path) {
  std::string text;
  for (const auto& [name, info] : files.list(path)) {
    text.append(name).append("=").append(std::to_string(info.size)).append("{");
    if (info.kind != FileKind::kDirectory) text += std::to_string(info.links);
    if (info.kind == FileKind::kDirectory) {
      text += describe_tree(files, std::string(path).append("/").append(name));
    }
    text += "}";
  }
  return text;
}

TEST(Names, succeed_and_fail_as_on_the_kernels_file_system) {
  Rig ours;
  Rig kernels({.directory = true});
  std::mt19937 random(1);
  const auto some_path = [&] {
    std::string path;
    for (unsigned depth = 1 + random() % 3; depth > 0; --depth) path += {'/', "abc"[random() % 3]};
    return path;
  };
  unsigned successes = 0;
  for (unsigned step = 0; step < 3000; ++step) {
    const std::string path = some_path();
    const std::string other = some_path();
    const unsigned action = random() % 9;
    const auto attempt = [&](FileSystem& files) {
      return errno_of([&] {
        if (action < 2) files.make_directory(path);
        if (action == 2) files.open(path, OpenMode::kCreateNew).truncate(step);
        if (action == 3) files.open(path, OpenMode::kUpdate).truncate(step);
        if (action == 4) files.unlink(path);
        if (action == 5) files.remove_directory(path);
        if (action == 6) files.link(path, other);
        if (action > 6) files.rename(path, other);
      });
    };
    const int wanted = attempt(*kernels.files);
    const int got = attempt(*ours.files);
    // POSIX leaves open which of a link's or a rename's several faults is reported.
    ASSERT_EQ(action > 5 ? got != 0 : got, action > 5 ? wanted != 0 : wanted) << "step " << step;
    successes += got == 0 ? 1 : 0;
  }
  EXPECT_GT(successes, 300U);
  ours.reopen();
  EXPECT_EQ(describe_tree(*ours.files, ""), describe_tree(*kernels.files, ""));
}

class BothStores : public ::testing::TestWithParam<bool> {
 protected:
  Rig rig{{.directory = GetParam()}};
};

TEST_P(BothStores, refuse_paths_that_leave_the_root_or_cannot_be_names) {
  EXPECT_THROW(rig.files->open("a/../../x", OpenMode::kCreate), InputError);
  EXPECT_EQ(errno_of([&] { rig.put(std::string(256, 'n'), {}); }), ENAMETOOLONG);
  EXPECT_EQ(errno_of([&] { rig.put(std::string_view("a\0b", 3), {}); }), EINVAL);
  EXPECT_EQ(errno_of([&] { rig.files->open("", OpenMode::kDraft); }), EISDIR);
  EXPECT_EQ(errno_of([&] { rig.files->remove_directory("/"); }), EBUSY);
  EXPECT_TRUE(rig.files->list("/").empty());
}

TEST_P(BothStores, keep_an_unlinked_file_until_it_is_closed) {
  const Bytes data = pattern(900'000, 1);
  const File file = rig.put("a", data);
  rig.files->unlink("a");
  rig.put("b", pattern(900'000, 2)).fsync();
  Bytes got(data.size());
  file.read(0, got);
  EXPECT_TRUE(same(got, data));
}

TEST_P(BothStores, leave_the_old_file_when_a_draft_is_dropped) {
  rig.put("a", pattern(5000, 1));
  rig.files->open("a", OpenMode::kDraft).write(0, pattern(900'000, 2));
  EXPECT_TRUE(same(rig.get("a"), pattern(5000, 1)));
  EXPECT_EQ(rig.files->list("").size(), 1U);
}

TEST_P(BothStores, keep_attributes_that_were_set_after_a_write) {
  const File file = rig.put("a", pattern(10, 1));
  rig.files->set_attributes("a", {.mode = 0640, .modified_ns = 1'234'567'890'000'000'000});
  rig.files->make_symlink("../somewhere", "link");
  rig.reopen();
  EXPECT_EQ(rig.files->stat("a").mode, 0640U);
  EXPECT_EQ(rig.files->stat("a").modified_ns, 1'234'567'890'000'000'000);
  EXPECT_EQ(rig.files->read_symlink("link"), "../somewhere");
}

TEST_P(BothStores, refuse_writes_to_a_reader_and_all_use_after_closing) {
  const File writer = rig.put("a", pattern(10, 1));
  EXPECT_EQ(errno_of([&] { rig.files->open("a").write(0, pattern(1, 1)); }), EBADF);
  EXPECT_EQ(errno_of([&] { writer.write(~std::uint64_t{0}, pattern(2, 1)); }), EFBIG);
  rig.files->close();
  Bytes data(10);
  EXPECT_EQ(errno_of([&] { writer.read(0, data); }), EBADF);
  EXPECT_EQ(errno_of([&] { rig.files->list(""); }), EBADF);
}

INSTANTIATE_TEST_SUITE_P(Directory, BothStores, ::testing::Bool());

TEST(DirectoryStore, notices_a_change_that_another_program_made_to_a_closed_file) {
  Rig rig({.directory = true});
  rig.put("a", pattern(100, 1));
  std::ofstream(rig.directory->path() + "/a") << "new";
  EXPECT_TRUE(same(rig.get("a"), std::as_bytes(std::span("new", 3))));
}

TEST(DirectoryStore, charges_each_transfer_the_drives_curve) {
  Rig rig({.host_pages = 0, .device_pages = 0, .directory = true});
  Bytes data = pattern(1U << 20U, 1);
  const File file = rig.put("a", data);
  const Nanos start = rig.clock->now();
  file.read(0, data);
  EXPECT_NEAR(rig.clock->now() - start, 20'000 + data.size() / 2.0, 1000);
}

TEST(FullDrive, gives_enospc_and_loses_nothing) {
  Rig rig({.capacity_pages = 300});
  const std::uint64_t total = rig.files->space().free_bytes;
  const Bytes old = pattern(50'000, 1);
  rig.put("old", old);
  const File file = rig.put("log", {});
  Bytes accepted;
  for (const std::size_t bytes : {30'001, 1000, 1}) {
    const Bytes data = pattern(bytes, bytes);
    int code = 0;
    while ((code = errno_of([&] { file.append(data); })) == 0) {
      accepted.insert(accepted.end(), data.begin(), data.end());
    }
    ASSERT_EQ(code, ENOSPC);
    ASSERT_EQ(file.size(), accepted.size());
  }
  EXPECT_EQ(accepted.size() + pages_for(old.size()) * kPageBytes, total);
  EXPECT_EQ(errno_of([&] { rig.files->open("old", OpenMode::kDraft).append(old); }), ENOSPC);
  file.write(5, old);  // needs no new page
  std::ranges::copy(old, &accepted[5]);

  rig.reopen();
  EXPECT_TRUE(same(rig.get("log"), accepted));
  EXPECT_TRUE(same(rig.get("old"), old));
  rig.files->unlink("old");
  rig.put("new", old);  // at once, with no sync between
}

TEST(FullDrive, of_names_gives_enospc_and_still_takes_the_most_scattered_data) {
  Rig rig({.host_pages = 0, .device_pages = 0, .capacity_pages = 1024});
  const File file = rig.put("data", {});
  unsigned names = 1;
  while (errno_of([&] { rig.files->make_directory(std::to_string(names)); }) != ENOSPC) ++names;
  const Bytes page = pattern(kPageBytes, 1);
  for (std::uint64_t at = 0; errno_of([&] { file.write(at, page); }) == 0;) at += 2 * kPageBytes;
  rig.reopen();
  EXPECT_EQ(rig.files->list("").size(), names);
  EXPECT_EQ(rig.files->stat("data").stored_bytes, rig.files->space().total_bytes);
}

TEST(FlashStore, trims_what_is_freed) {
  Rig rig;
  rig.put("a", pattern(1000 * kPageBytes, 1)).fsync();
  rig.files->open("a", OpenMode::kUpdate).truncate(400 * kPageBytes);
  rig.files->sync();
  EXPECT_NEAR(rig.card.flash.size(), 405, 5);
  rig.files->unlink("a");
  rig.files->sync();
  EXPECT_LT(rig.card.flash.size(), 10U);
}

TEST(FlashStore, writes_nothing_for_a_reader) {
  Rig rig;
  rig.put("a", pattern(9000, 1));
  rig.reopen();
  rig.card.recording = true;
  rig.get("a");
  rig.files->sync();
  rig.reopen();
  EXPECT_TRUE(rig.card.history.empty());
}

TEST(FlashStore, keeps_data_that_it_could_not_write_and_says_so) {
  Rig rig;
  const File file = rig.put_cold("a", pattern(9000, 1));
  rig.card.fail_writes = true;
  const Bytes data = pattern(30'000, 2);
  file.write(0, data);
  EXPECT_THROW(file.fsync(), DeviceError);
  EXPECT_THROW(file.fsync(), DeviceError);
  rig.card.fail_writes = false;
  rig.reopen();
  EXPECT_TRUE(same(rig.get("a"), data));
}

TEST(FlashStore, turns_read_only_when_the_journal_fails) {
  Rig rig;
  rig.put_cold("a", pattern(9000, 1));
  rig.files->make_directory("lost");
  rig.card.fail_writes = true;
  EXPECT_THROW(rig.files->sync(), DeviceError);
  rig.card.fail_writes = false;
  EXPECT_EQ(errno_of([&] { rig.files->unlink("a"); }), EROFS);
  EXPECT_TRUE(same(rig.get("a"), pattern(9000, 1)));
}

// What opening says after a change to one byte, with or without a checksum to match.
std::string refusal(std::uint64_t page, std::size_t byte, bool reseal) {
  Rig rig;
  for (const char* name : {"a", "b", "c"}) rig.put(name, {}).fsync();
  Flash flash = rig.card.flash;
  auto bytes = *flash.at(page);
  bytes[byte] ^= std::byte{6};
  const std::uint32_t crc = crc32c(std::span(bytes).subspan(4));
  if (reseal) std::memcpy(bytes.data(), &crc, sizeof crc);
  flash[page] = std::make_shared<decltype(bytes)>(bytes);
  try {
    const Rig damaged({}, flash);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(FlashStore, refuses_a_foreign_newer_or_damaged_store) {
  constexpr std::uint64_t kLog = 1 + 8192 / 64;
  const auto says = [](const std::string& message, const char* words) {
    EXPECT_NE(message.find(words), std::string::npos) << message;
  };
  says(refusal(0, 8, true), "no file store");
  says(refusal(0, 4, true), "format version 4");
  says(refusal(0, 32, false), "superblock");
  says(refusal(kLog, 40, false), "journal cannot be read at page 0");
  says(refusal(kLog + 2, 40, false), "journal cannot be read at page 2");
}

std::vector<std::byte> sample_records() {
  using namespace files;
  std::vector<std::byte> bytes;
  for (const Record& record : std::vector<Record>{
           InodeRecord{1, FileKind::kDirectory, 0755, 2, 3, 4, 0},
           InodeRecord{2, FileKind::kFile, 0644, 2, 3, 4, 8192, "t"}, LinkRecord{1, "a", 2},
           UnlinkRecord{1, "a"}, LinkRecord{1, "b", 2}, ExtentRecord{2, 0, 3, 40}, CutRecord{2, 2},
           InodeRecord{3}, DropRecord{3}, UseRecord{1}, TimesRecord{2, 5, 6},
           AttributeRecord{2, 1, "n", "v"}, PunchRecord{2, 0, 1}}) {
    encode(record, bytes);
  }
  return bytes;
}

// Written out from the table in docs/reference/file-store.md. If this changes, so must the version.
TEST(Format, lays_out_records_as_documented) {
  std::string wanted;
  const auto add = [&](std::initializer_list<std::pair<std::uint64_t, std::size_t>> fields) {
    for (const auto& [value, bytes] : fields)
      wanted.append(reinterpret_cast<const char*>(&value), bytes);
  };
  add({{1, 1}, {1, 8}, {2, 1}, {0755, 4}, {2, 4}, {3, 4}, {4, 8}, {0, 8}, {0, 2}});
  add({{1, 1}, {2, 8}, {1, 1}, {0644, 4}, {2, 4}, {3, 4}, {4, 8}, {8192, 8}, {1, 2}, {'t', 1}});
  add({{2, 1}, {1, 8}, {1, 2}, {'a', 1}, {2, 8}});
  add({{3, 1}, {1, 8}, {1, 2}, {'a', 1}});
  add({{2, 1}, {1, 8}, {1, 2}, {'b', 1}, {2, 8}});
  add({{4, 1}, {2, 8}, {0, 8}, {3, 8}, {40, 8}});
  add({{5, 1}, {2, 8}, {2, 8}});
  add({{1, 1}, {3, 8}, {1, 1}, {0, 4}, {0, 4}, {0, 4}, {0, 8}, {0, 8}, {0, 2}});
  add({{6, 1}, {3, 8}});
  add({{7, 1}, {1, 1}});
  add({{8, 1}, {2, 8}, {5, 8}, {6, 8}});
  add({{9, 1}, {2, 8}, {1, 1}, {1, 2}, {'n', 1}, {1, 2}, {'v', 1}});
  add({{10, 1}, {2, 8}, {0, 8}, {1, 8}});
  EXPECT_TRUE(same(sample_records(), std::as_bytes(std::span(wanted))));
}

TEST(Format, with_a_wrong_record_under_good_checksums_is_refused_or_usable) {
  Rig rig({.capacity_pages = 64});
  rig.files->close();
  unsigned refused = 0;
  const Bytes records = sample_records();
  for (std::size_t change = 0; change < 2 * records.size(); ++change) {
    Bytes changed = records;
    changed[change / 2] ^= change % 2 == 0 ? std::byte{1} : std::byte{0xFF};
    files::Journal::format(rig.device, changed);
    try {
      rig.reopen();
    } catch (const InputError&) {
      ++refused;
      continue;
    }
    rig.put("new", pattern(5000, 1));
    rig.reopen();
    EXPECT_TRUE(same(rig.get("new"), pattern(5000, 1))) << "change " << change;
  }
  EXPECT_GT(refused, records.size() / 2);
  EXPECT_LT(refused, 2 * records.size());
}

}  // namespace
}  // namespace omniflash::test
