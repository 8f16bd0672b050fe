// A small image, the versions that it should hold, and ways to damage it.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "host/block/namespace_device.hpp"
#include "host/open/check.hpp"
#include "host/open/drive.hpp"
#include "sim/model/image/load.hpp"
#include "tests/host/image/host_disk.hpp"
#include "tests/host/image/subjects.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::test {

using sim::image::Layout;
using testing::HasSubstr;

struct Reading {
  unsigned wrong = 0;
  unsigned failed = 0;
};

class Damage : public WithFolder {
 protected:
  explicit Damage(const sim::Profile& of = tiny_profile()) : profile(of) {}

  // Without `close`, it is taken as it is after a sync, with its log.
  void make(Kind which, bool close = true) {
    kind = which;
    image = Subject::format(kind, folder, profile)[0];
    {
      const auto subject = Subject::open(kind, {image});
      if (tenancy) {
        ASSERT_EQ(set_tenancy(subject->drive().device(), *tenancy), Refusal::kNone);
      }
      versions.assign(subject->items(), 0);
      for (std::uint32_t version = 1; version < 400; ++version) {
        const auto first = static_cast<std::uint32_t>(random() % subject->items());
        const auto count = std::min<std::uint32_t>(1 + random() % 6, subject->longest_run(first));
        subject->write(first, count, version % 9 == 0 ? 0 : version);
        std::fill_n(&versions[first], count, version % 9 == 0 ? 0 : version);
      }
      subject->sync();
      sound = Contents::of(image);
    }
    if (close) sound = Contents::of(image);
  }

  Reading read_all() const {
    Reading reading;
    try {
      const auto subject = Subject::open(kind, {image});
      for (std::uint32_t item = 0; item < versions.size(); ++item) {
        try {
          reading.wrong += subject->read(item) != versions[item] ? 1 : 0;
        } catch (const Error&) {
          ++reading.failed;
        }
      }
    } catch (const Error&) {
      reading.failed = versions.size();
    }
    return reading;
  }

  void spoil(Contents& file, std::uint64_t sector, bool zero) {
    if (zero) {
      file.sectors.erase(sector);
    } else {
      file.sectors[sector][random() % kSectorBytes] ^= static_cast<char>(1U << random() % 8);
    }
  }

  bool is_page_of_flash(std::uint64_t sector) const {
    return sector * kSectorBytes >= layout.pages && sector * kSectorBytes < layout.end_of_version_1;
  }

  void expect_any_one_sector_loses_nothing(std::uint64_t every) {
    std::vector<std::uint64_t> sectors;
    for (const auto& [number, sector] : sound.sectors) {
      if (random() % (is_page_of_flash(number) ? every * every : every) == 0) {
        sectors.push_back(number);
      }
    }
    // And some that hold only zeros.
    for (unsigned i = 0; i < 200 / every; ++i)
      sectors.push_back(random() % (sound.size / kSectorBytes));
    unsigned noticed = 0;
    for (std::size_t turn = 0; turn < 2 * sectors.size() && !HasFailure(); ++turn) {
      SCOPED_TRACE(fmt::format("sector {}, zeroed {}", sectors[turn / 2], turn % 2 == 0));
      Contents file = sound;
      spoil(file, sectors[turn / 2], turn % 2 == 0);
      file.save(image);
      const Reading reading = read_all();
      EXPECT_EQ(reading.wrong + reading.failed, 0U);
      if (check_image(image).clean()) continue;
      ++noticed;
      EXPECT_TRUE(check_image(image, {.repair = true}).clean());
      EXPECT_TRUE(check_image(image).clean());
    }
    fmt::print("{} sectors, each zeroed and flipped; `check` noticed {} times\n", sectors.size(),
               noticed);
    EXPECT_GT(noticed, sectors.size() / 8);
  }

  // Zeroes both copies of the pages of the tables that hold these addresses.
  void lose_table_pages(const std::vector<CardAddress>& addresses) {
    sound.save(image);
    sim::image::State state(layout);
    std::vector<std::byte> buffer(std::size_t{layout.buffer_pages} * kPageBytes);
    load(sim::image::File(image, true), state, buffer);
    Contents file = sound;
    for (const CardAddress address : addresses) {
      for (const unsigned copy : {0U, 1U}) {
        const std::uint32_t page = (address - ram.header) / kPageBytes;
        const auto frame = state.places[layout.table_place(copy, page)].frame;
        ASSERT_NE(frame, 0U);
        for (unsigned i = 0; i < 8; ++i)
          spoil(file, layout.frame_at(frame) / kSectorBytes + i, true);
      }
    }
    file.save(image);
  }

  // Whatever was trimmed may be back.
  unsigned wrong_among_written() const {
    const auto subject = Subject::open(kind, {image});
    unsigned wrong = 0;
    for (std::uint32_t item = 0; item < versions.size(); ++item) {
      const std::optional<std::uint32_t> found = subject->read(item);
      wrong += !found || (versions[item] != 0 && *found != versions[item]) ? 1 : 0;
    }
    return wrong;
  }

  // Enough that every block is collected.
  void expect_to_go_on_working() {
    {
      const auto subject = Subject::open(kind, {image});
      for (std::uint32_t turn = 0; turn < 1500; ++turn) {
        const std::uint32_t item = turn < versions.size() ? turn : random() % versions.size();
        subject->write(item, 1, versions[item] = 1000 + turn);
      }
    }
    const Reading reading = read_all();
    EXPECT_EQ(reading.wrong + reading.failed, 0U);
    EXPECT_TRUE(check_image(image).clean());
  }

  void expect_no_wrong_bytes_from_ten_sectors();

  const sim::Profile& profile;
  const Layout layout{profile};
  const ftl::Layout ram = sim::Card(profile, {}).layout().ftl;
  const std::uint64_t sector_every = from_environment("OMNIFLASH_SECTOR_EVERY", 5);
  std::mt19937_64 random{from_environment("OMNIFLASH_SEED", 1)};
  std::optional<Tenancy> tenancy;
  Kind kind{};
  std::filesystem::path image;
  std::vector<std::uint32_t> versions;
  Contents sound;
};

}  // namespace omniflash::test
