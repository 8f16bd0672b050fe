// A directory drive beside other programs, and above a disk that fails.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <fstream>
#include <set>

#include "driver/base/file_descriptor.hpp"
#include "tests/host/files/rig.hpp"

namespace {

std::set<ino_t> synced;
int failures_to_come = 0;

}  // namespace

// Takes the C library's place in this program.
extern "C" int fsync(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  synced.insert(status.st_ino);
  if (failures_to_come == 0) return static_cast<int>(syscall(SYS_fsync, descriptor));
  --failures_to_come;
  errno = EIO;
  return -1;
}

namespace omniflash::test {
namespace {

namespace fs = std::filesystem;

class Directory : public ::testing::Test {
 protected:
  std::string on_host(std::string_view name) const {
    return fs::path(rig.directory->path()) / name;
  }
  bool was_synced(std::string_view name) const {
    struct stat status{};
    return stat(on_host(name).c_str(), &status) == 0 && synced.contains(status.st_ino);
  }
  std::string text_of(std::string_view name) {
    const Bytes data = rig.get(name);
    return {reinterpret_cast<const char*>(data.data()), data.size()};
  }
  static Bytes bytes(std::string_view text) {
    const auto view = std::as_bytes(std::span(text));
    return {view.begin(), view.end()};
  }

  Rig rig{{.directory = true}};
};

TEST_F(Directory, notices_new_contents_of_the_same_size_and_date) {
  for (const bool stays_open : {false, true}) {
    rig.put("a", bytes("old"));
    const File reader = stays_open ? rig.files->open("a") : File();
    const fs::file_time_type date = fs::last_write_time(on_host("a"));
    usleep(20'000);  // older kernels date files by the tick
    std::ofstream(on_host("a")) << "new";
    fs::last_write_time(on_host("a"), date);
    EXPECT_EQ(text_of("a"), "new");
  }
}

TEST_F(Directory, keeps_a_file_cached_through_its_own_changes_of_name_and_mode) {
  rig.put("a", pattern(kPageBytes, 1));
  usleep(20'000);
  rig.files->rename("a", "b");
  rig.files->set_attributes("b", {.mode = 0600});
  EXPECT_EQ(rig.files->open("b").residency(0, kPageBytes).host_bytes, kPageBytes);
}

TEST_F(Directory, appends_after_what_others_added_while_only_a_reader_had_the_file) {
  rig.put("log", bytes("1"));
  const File reader = rig.files->open("log");
  std::ofstream(on_host("log"), std::ios::app) << "2";
  rig.files->open("log", OpenMode::kUpdate).append(bytes("3"));
  EXPECT_EQ(text_of("log"), "123");
}

TEST_F(Directory, fails_a_sync_rather_than_overwrite_an_append_that_took_no_lock) {
  const File log = rig.put("log", bytes("1"));
  log.fsync();
  std::ofstream(on_host("log"), std::ios::app) << "2";
  log.append(bytes("3"));
  EXPECT_EQ(errno_of([&] { log.fsync(); }), ESTALE);
  EXPECT_EQ(text_of("log"), "12");
  EXPECT_EQ(errno_of([&] { rig.files->close(); }), ESTALE);
}

TEST_F(Directory, holds_a_lock_only_while_a_file_is_open_for_writing) {
  const auto is_locked = [&] {
    const FileDescriptor other(open(on_host("a").c_str(), O_RDWR));
    struct flock whole{.l_type = F_WRLCK};  // as LevelDB's own Env asks
    return fcntl(other.get(), F_SETLK, &whole) != 0;
  };
  File writer = rig.put("a", bytes("data"));
  const File reader = rig.files->open("a");
  EXPECT_TRUE(is_locked());
  writer = {};
  EXPECT_FALSE(is_locked());
  EXPECT_EQ(fs::file_size(on_host("a")), 4U);
}

TEST_F(Directory, syncs_every_changed_directory_wherever_it_has_moved) {
  for (int count = 0; count < 50; ++count) fs::create_directory(on_host(std::to_string(count)));
  synced.clear();
  for (int count = 0; count < 50; ++count) rig.files->make_directory(std::to_string(count) + "/d");
  fs::rename(on_host("49"), on_host("moved"));
  rig.files->sync_names();
  for (int count = 0; count < 49; ++count) EXPECT_TRUE(was_synced(std::to_string(count)));
  EXPECT_TRUE(was_synced("moved"));
}

TEST_F(Directory, syncs_the_parent_of_an_ordinary_path_that_ends_in_a_slash) {
  FileSystem ordinary(*rig.clock, nullptr, open_directory_store(*rig.clock, nullptr, {}), {0, 0});
  synced.clear();
  ordinary.make_directory(on_host("made/"));
  ordinary.sync_names();
  EXPECT_TRUE(was_synced(""));
}

TEST_F(Directory, never_follows_a_failed_sync_with_one_that_claims_success) {
  for (const bool of_data : {false, true}) {
    Rig fresh({.directory = true});
    const File file = fresh.put("a", bytes("data"));
    const auto sync = [&] { of_data ? file.fsync() : fresh.files->sync_names(); };
    failures_to_come = 1;
    EXPECT_EQ(errno_of(sync), EIO);
    EXPECT_EQ(errno_of(sync), EIO);
    EXPECT_EQ(errno_of([&] { fresh.files->close(); }), EIO);
  }
}

TEST_F(Directory, tells_of_a_failed_close_that_nobody_asked_for) {
  rig.put("a", bytes("data"));
  failures_to_come = 1;
  ::testing::internal::CaptureStderr();
  rig.files.reset();
  EXPECT_NE(::testing::internal::GetCapturedStderr().find("Input/output error"), std::string::npos);
}

}  // namespace
}  // namespace omniflash::test
