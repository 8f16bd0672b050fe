// A full disk, a sync that fails, and stray writes to the controller's memory.
#include <gmock/gmock.h>

#include "host/open/backend.hpp"
#include "host/open/check.hpp"
#include "host/open/images.hpp"
#include "tests/host/image/host_disk.hpp"
#include "tests/host/image/subjects.hpp"

namespace omniflash::test {
namespace {

auto says(const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); }

class Failure : public WithFolder {
 protected:
  // Goes round the drive, and keeps what has been answered.
  void write(Subject& subject, unsigned count) {
    versions.resize(subject.items());
    for (; count != 0; --count) {
      in_flight = static_cast<std::uint32_t>(random() % subject.items());
      subject.write(in_flight, 1, ++last_version);
      versions[in_flight] = last_version;
    }
  }

  void expect_every_answered_write() {
    EXPECT_TRUE(check_image(images[0]).clean());
    const auto subject = Subject::open(Kind::kRaw, images);
    if (subject->read(in_flight) == last_version) versions[in_flight] = last_version;
    for (std::uint32_t item = 0; item < versions.size(); ++item) {
      ASSERT_EQ(subject->read(item), versions[item]) << item;
    }
  }

  const Paths images = Subject::format(Kind::kRaw, folder);
  std::mt19937_64 random{1};
  std::vector<std::uint32_t> versions;
  std::uint32_t last_version = 0;
  std::uint32_t in_flight = 0;
};

TEST_F(Failure, a_full_disk_is_an_error_and_loses_nothing_and_the_image_still_reads) {
  for (const std::uint64_t room : {0, 1, 7, 20, 41, 900, 3, 2000}) {
    {
      const auto subject = Subject::open(Kind::kRaw, images);
      host_disk().writes_left = room;
      EXPECT_THAT([&] { write(*subject, 2000); }, says("No space left on device"));
      host_disk() = {};
      EXPECT_THAT([&] { subject->sync(); }, says("No space left on device"));
    }
    host_disk().writes_left = 0;
    expect_every_answered_write();
  }
}

TEST_F(Failure, format_on_a_full_disk_keeps_the_old_image_and_leaves_nothing) {
  const Contents before = Contents::of(images[0]);
  host_disk().writes_left = 2;
  EXPECT_THAT([&] { format_image(images[0], tiny_profile(), {.force = true}); }, says("No space"));
  EXPECT_TRUE(Contents::of(images[0]) == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(Failure, a_sync_that_failed_is_never_followed_by_one_that_succeeds) {
  {
    const auto subject = Subject::open(Kind::kRaw, images);
    write(*subject, 10);
    host_disk().failing_syncs = 1;
    EXPECT_THAT([&] { subject->sync(); }, says("cannot sync the image"));
    EXPECT_THAT([&] { subject->sync(); }, says("cannot sync the image"));
    EXPECT_THAT([&] { write(*subject, 1); }, says("cannot sync the image"));
  }
  expect_every_answered_write();
}

TEST_F(Failure, reading_writes_nothing_although_the_drive_flushes_its_buffer) {
  write(*Subject::open(Kind::kRaw, images), 700);
  host_disk().watch(images);
  {
    const auto subject = Subject::open(Kind::kRaw, images);
    for (std::uint32_t item = 0; item < versions.size(); ++item) subject->read(item);
  }
  check_image(images[0]);
  summarise_image(images[0]);
  EXPECT_EQ(host_disk().events.size(), 0U);
}

TEST_F(Failure, a_stray_write_stops_the_drive_and_does_not_reach_the_image) {
  using Table = CardAddress ftl::Layout::*;
  for (const Table table : {&ftl::Layout::map, &ftl::Layout::owners, &ftl::Layout::header,
                            &ftl::Layout::blocks, &ftl::Layout::stamps, &ftl::Layout::slots}) {
    for (const int value : {0x00, 0x01}) {
      {
        const auto subject = Subject::open(Kind::kRaw, images);
        write(*subject, 300);
        const sim::Card& card = subject->drive().backend().card();
        std::memset(&card.memory()[card.layout().ftl.*table], value, 640);
        EXPECT_THAT([&] { write(*subject, 3000); }, says("stray write"));
        EXPECT_THAT([&] { subject->sync(); }, says("stray write"));
      }
      expect_every_answered_write();
    }
  }
}

TEST_F(Failure, a_stray_write_to_the_buffer_is_not_flushed) {
  {
    const auto subject = Subject::open(Kind::kRaw, images);
    write(*subject, 300);
    const sim::Card& card = subject->drive().backend().card();
    for (std::uint32_t slot = 0; slot < card.config().buffer_pages; ++slot) {
      card.memory()[card.layout().ftl.buffer + slot * kPageBytes + 99] ^= std::byte{1};
    }
    EXPECT_THAT([&] { write(*subject, 300); }, says("stray write"));
  }
  expect_every_answered_write();
}

}  // namespace
}  // namespace omniflash::test
