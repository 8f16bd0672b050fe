// Damaged sectors in a closed image. OMNIFLASH_SECTOR_EVERY=1 tries every sector of the flash too,
// and `make fuzz` runs many more of the seeded cases.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "host/block/namespace_device.hpp"
#include "host/open/check.hpp"
#include "host/open/drive.hpp"
#include "host/open/images.hpp"
#include "host/open/namespaces.hpp"
#include "sim/model/image/header.hpp"
#include "sim/model/image/load.hpp"
#include "sim/model/lap_record.hpp"
#include "sim/model/log/tenants.hpp"
#include "tests/host/image/host_disk.hpp"
#include "tests/host/image/subjects.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::test {
namespace {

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

TEST_F(Damage, any_one_sector_of_a_closed_image_loses_no_file) {
  make(Kind::kFiles);
  expect_any_one_sector_loses_nothing(sector_every);
}

TEST_F(Damage, any_one_sector_of_an_image_that_was_only_synced_loses_no_page) {
  make(Kind::kRaw, false);
  expect_any_one_sector_loses_nothing(3 * sector_every - 2);
}

void Damage::expect_no_wrong_bytes_from_ten_sectors() {
  make(Kind::kFiles);
  std::array<std::vector<std::uint64_t>, 2> pools;  // all sectors, and those of records alone
  for (const auto& [number, sector] : sound.sectors) {
    pools[0].push_back(number);
    if (!is_page_of_flash(number)) pools[1].push_back(number);
  }
  const std::uint64_t cases = from_environment("FUZZ_CASES", 100);
  unsigned whole = 0;
  unsigned whole_after_repair = 0;
  for (std::uint64_t turn = 0; turn < cases && !HasFailure(); ++turn) {
    SCOPED_TRACE(turn);
    Contents file = sound;
    const std::vector<std::uint64_t>& pool = pools[turn % 2];
    for (unsigned i = 0; i < 10; ++i) spoil(file, pool[random() % pool.size()], random() % 2 == 0);
    file.save(image);
    Reading reading = read_all();
    EXPECT_EQ(reading.wrong, 0U);
    whole += reading.failed == 0 ? 1 : 0;
    try {
      const CheckReport report = check_image(image, {.repair = true});
      reading = read_all();
      EXPECT_TRUE(reading.wrong == 0 || !report.doubts.empty());
      EXPECT_TRUE(reading.failed == 0 || !report.clean());
      whole_after_repair += reading.wrong + reading.failed == 0 ? 1 : 0;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("header"), HasSubstr("not an omniflash")));
    }
  }
  fmt::print("{} cases: {} lost nothing, and {} after a repair\n", cases, whole,
             whole_after_repair);
}

TEST_F(Damage, ten_sectors_at_once_give_no_wrong_bytes) {
  expect_no_wrong_bytes_from_ten_sectors();
}

TEST_F(Damage, a_table_with_no_copy_left_is_named_and_then_rebuilt_from_flash) {
  make(Kind::kFiles);
  const std::pair<CardAddress, const char*> tables[] = {{ram.header, "header"},
                                                        {ram.blocks, "block records"},
                                                        {ram.checkpoints, "checkpoint places"},
                                                        {ram.live_stripes, "live bits"},
                                                        {ram.stamps, "stamps"},
                                                        {ram.buffer, "fills"}};
  for (const auto& [address, name] : tables) {
    SCOPED_TRACE(name);
    lose_table_pages({address});
    EXPECT_THAT([&] { check_image(image); }, testing::ThrowsMessage<InputError>(HasSubstr(name)));
    EXPECT_EQ(check_image(image, {.repair = true}).doubts.size(), address == ram.stamps ? 1U : 0U);
    Reading reading = read_all();
    EXPECT_EQ(reading.wrong + reading.failed, 0U);
    {
      const auto subject = Subject::open(kind, {image});
      for (unsigned turn = 0; turn < 600; ++turn) subject->write(turn % 7, 1, versions[turn % 7]);
    }
    reading = read_all();
    EXPECT_EQ(reading.wrong + reading.failed, 0U);
  }
}

TEST_F(Damage, a_repair_that_restarts_the_counts_does_not_make_a_drive_look_new) {
  make(Kind::kRaw);
  lose_table_pages({ram.header});
  check_image(image, {.repair = true});
  EXPECT_FALSE(never_written(BlockDrive(image)));
}

TEST_F(Damage, a_repair_says_so_when_it_cannot_tell_which_writes_are_lost) {
  make(Kind::kRaw);
  lose_table_pages({ram.slots});
  EXPECT_EQ(read_all().failed, versions.size());
  const CheckReport report = check_image(image, {.repair = true});
  EXPECT_THAT(report.doubts, testing::ElementsAre(HasSubstr("pages in the write buffer are lost")));
  EXPECT_FALSE(report.clean());
  const Reading reading = read_all();
  EXPECT_EQ(reading.failed, 0U);
  EXPECT_LE(reading.wrong, layout.buffer_pages);
}

TEST_F(Damage, a_repair_finds_how_far_the_stripes_had_moved) {
  for (const bool with_stamps : {false, true}) {
    make(Kind::kRaw);
    ftl::LapRecord before{};
    {
      const auto subject = Subject::open(kind, {image});
      const ftl::LapRecord& laps = sim::lap_record(subject->drive().backend().card());
      std::uint32_t turn = 1000;
      // Every twelfth page lies on one plane.
      const auto write_until_moved = [&](std::uint32_t stripes) {
        for (; (laps.lap == 0 || laps.moved < stripes) && turn < 50000; ++turn) {
          subject->write(turn % 16 * 12, 1, versions[turn % 16 * 12] = turn);
        }
      };
      write_until_moved(1);
      // These leave copies on their old planes, which outnumber the stripes that move.
      for (std::uint32_t page = 3; page < 40 * 3; page += 12) {
        subject->write(page, 9, 0);
        std::fill_n(&versions[page], 9, 0);
      }
      write_until_moved(40);
      ASSERT_LT(turn, 50000U);
      before = laps;
    }
    sound = Contents::of(image);
    lose_table_pages(with_stamps ? std::vector{ram.header, ram.stamps} : std::vector{ram.header});
    EXPECT_EQ(check_image(image, {.repair = true}).doubts.size(), with_stamps ? 1U : 0U);
    EXPECT_EQ(sim::lap_record(BlockDrive(image).backend().card()).lap, before.lap);
    EXPECT_EQ(wrong_among_written(), 0U);
    expect_to_go_on_working();
    std::filesystem::remove(image);
  }
}

class LogDamage : public Damage {
 protected:
  LogDamage() : Damage(tiny_log_profile()) {}
};

TEST_F(LogDamage, any_one_sector_of_a_closed_image_loses_no_file) {
  make(Kind::kFiles);
  expect_any_one_sector_loses_nothing(3 * sector_every - 2);
}

TEST_F(LogDamage, ten_sectors_at_once_give_no_wrong_bytes) {
  expect_no_wrong_bytes_from_ten_sectors();
}

TEST_F(LogDamage, any_tables_with_no_copy_left_are_named_and_then_rebuilt_from_flash) {
  const std::pair<CardAddress, const char*> tables[] = {{ram.header, "header"},
                                                        {ram.blocks, "superblock records"},
                                                        {ram.stamps, "its map"},
                                                        {ram.slots, "buffer slots"},
                                                        {ram.buffer, "fills"}};
  for (std::uint32_t lost = 1; lost < 32 && !HasFailure(); ++lost) {
    SCOPED_TRACE(lost);
    std::filesystem::remove(image);
    make(Kind::kRaw);
    std::vector<CardAddress> addresses;
    for (const auto table : each(lost)) addresses.push_back(tables[table].first);
    lose_table_pages(addresses);
    EXPECT_THAT([&] { check_image(image); },
                testing::ThrowsMessage<InputError>(HasSubstr(tables[ftl::lowest(lost)].second)));
    const bool map = (lost & 4U) != 0;
    const bool map_and_slots = map && (lost & 8U) != 0;
    EXPECT_EQ(check_image(image, {.repair = true}).doubts.size(), map_and_slots ? 2U : map);
    EXPECT_LE(wrong_among_written(), map_and_slots ? layout.buffer_pages : 0);
    EXPECT_TRUE(map || read_all().wrong == 0);
    expect_to_go_on_working();
  }
}

class TenantsDamage : public Damage {
 protected:
  static const sim::Profile& two_sets() {
    static const sim::Profile profile = sim::load_profile(
        "tlc-small", {"channels=4", "planes_per_channel=2", "planes_per_die=1", "page_bytes=4KiB",
                      "pages_per_program=2", "pages_per_block=8", "blocks_per_plane=30",
                      "stripe_width=4", "export_share=0.14", "buffer_bytes=400KiB"});
    return profile;
  }

  TenantsDamage() : Damage(two_sets()) {}
};

TEST_F(TenantsDamage, a_repair_keeps_every_tenants_pages_and_says_if_it_forgets_whose_they_are) {
  const std::vector<CardAddress> losses[] = {{ram.blocks},
                                             {ram.stamps},
                                             {ram.blocks, ram.stamps},
                                             {ram.checkpoints},
                                             {ram.checkpoints, ram.blocks}};
  for (const Isolation isolation : {Isolation::kShared, Isolation::kChannel}) {
    tenancy = sim::divide_equally(profile, "omni", isolation, 2).tenancy;
    ASSERT_GE(2 * tenancy->tenants[1].pages, 200U);
    for (const std::vector<CardAddress>& lost : losses) {
      SCOPED_TRACE(fmt::format("{}, losses {}", name_of(isolation), &lost - losses));
      std::filesystem::remove(image);
      make(Kind::kRaw);
      lose_table_pages(lost);
      const bool forgets = lost[0] == ram.checkpoints;
      EXPECT_EQ(check_image(image, {.repair = true}).doubts.size(),
                forgets || lost.back() == ram.stamps ? 1U : 0U);
      EXPECT_EQ(wrong_among_written(), 0U);
      expect_to_go_on_working();
      EXPECT_EQ(report_tenancy(BlockDrive(image).device()).uses[2].held_pages == 0, forgets);
    }
  }
}

class NamespacesDamage : public Damage {
 protected:
  static constexpr std::uint64_t kBytes = 1 << 20;

  // It swaps after about four times kBytes of writes.
  static const sim::Profile& four_channels() {
    static const sim::Profile profile = sim::load_profile(
        "tlc-small", {"channels=4", "planes_per_channel=4", "stripe_width=2", "page_bytes=4KiB",
                      "pages_per_block=12", "blocks_per_plane=48", "export_share=0.25",
                      "buffer_bytes=600KiB", "rated_erases=20"});
    return profile;
  }

  NamespacesDamage() : Damage(four_channels()) {}

  static void fill(const BlockDrive& drive, const block::Namespace& space, std::uint64_t bytes) {
    block::NamespaceDevice(drive.blocks(), space)
        .write(0, std::vector(bytes, static_cast<std::byte>(space.name[0])));
  }

  // Each has written its first half. The one called "new" is where "old" was.
  TenancyReport make_namespaces() {
    image = Subject::format(Kind::kRaw, folder, profile)[0];
    const BlockDrive drive(image, options);
    block::NamespaceTable table(drive.blocks(), &drive.device());
    const block::Namespace channel = table.create("channel", kBytes, Isolation::kChannel);
    table.create("die", kBytes, Isolation::kDie);
    table.create("plain", kBytes);
    fill(drive, table.create("old", kBytes, Isolation::kShared), kBytes);
    table.remove("old");
    table.create("new", kBytes, Isolation::kShared);
    for (const block::Namespace& space : table.list()) fill(drive, space, kBytes / 2);
    for (int turn = 0; turn < 200; ++turn) {
      const TenancyReport report = report_tenancy(drive.device());
      if (report.swaps != 0 &&
          std::ranges::max(report.uses, {}, &TenantUse::misplaced).misplaced == 0)
        break;
      fill(drive, channel, kBytes / 2);
    }
    return report_tenancy(drive.device());
  }

  const BlockDriveOptions options{.backend = {.realtime = false}};
};

TEST_F(NamespacesDamage, a_repair_gives_tenants_back_their_own_dies_and_only_their_own_data) {
  const TenancyReport before = make_namespaces();
  ASSERT_NE(before.swaps, 0U);
  sound = Contents::of(image);
  const CardAddress entries_of_new = ram.stamps + 4 * 4 * kBytes / kPageBytes;
  const std::vector<CardAddress> losses[] = {{ram.checkpoints},
                                             {ram.checkpoints, ram.blocks},
                                             {ram.checkpoints, ram.stamps, entries_of_new}};
  for (const std::vector<CardAddress>& lost : losses) {
    SCOPED_TRACE(&lost - losses);
    lose_table_pages(lost);
    const CheckReport report = check_image(image, {.repair = true});
    EXPECT_TRUE(report.audit.clean());
    EXPECT_EQ(report.doubts.size(), lost.back() == entries_of_new ? 1U : 0U);
    {
      const BlockDrive drive(image, options);
      const block::NamespaceTable table(drive.blocks(), &drive.device());
      EXPECT_FALSE(table.is_changing());
      EXPECT_THAT(report_tenancy(drive.device()).set_owners,
                  testing::ElementsAreArray(before.set_owners));
      ASSERT_EQ(table.list().size(), 4U);
      for (const block::Namespace& space : table.list()) {
        std::vector<std::byte> data(kBytes);
        block::NamespaceDevice(drive.blocks(), space).read(0, data);
        EXPECT_EQ(std::ranges::count(data, static_cast<std::byte>(space.name[0])), kBytes / 2);
        EXPECT_EQ(std::ranges::count(data, std::byte{}), kBytes / 2) << space.name;
        for (int turn = 0; turn < 4; ++turn) fill(drive, space, kBytes);
      }
    }
    EXPECT_TRUE(check_image(image).clean());
  }
}

// With no namespace in the commons, the table stays in the buffer.
TEST_F(NamespacesDamage, a_repair_rebuilds_a_lost_table_from_the_record_of_tenants) {
  image = Subject::format(Kind::kRaw, folder, profile)[0];
  create_namespace(image, "a", kBytes, Isolation::kDie);
  const auto before = create_namespace(image, "b", kBytes, Isolation::kShared).namespaces;
  for (const block::Namespace& space : before) fill(BlockDrive(image, options), space, kBytes);
  sound = Contents::of(image);
  lose_table_pages({ram.stamps, ram.slots});
  EXPECT_THAT(check_image(image, {.repair = true}).doubts,
              testing::Contains(HasSubstr("recovered-N")));
  const auto after = list_namespaces(image).namespaces;
  ASSERT_EQ(after.size(), 2U);
  for (const unsigned i : {0U, 1U}) {
    EXPECT_EQ(after[i].name, fmt::format("recovered-{}", i + 1));
    EXPECT_EQ(after[i].isolation, before[i].isolation);
    std::vector<std::byte> data(kBytes / 2);
    block::NamespaceDevice(BlockDrive(image, options).blocks(), after[i]).read(0, data);
    EXPECT_EQ(std::ranges::count(data, static_cast<std::byte>(before[i].name[0])), data.size());
  }
}

// The image is taken while it is open, since a close would give back what was trimmed.
class FormerTenantDamage : public Damage {
 protected:
  explicit FormerTenantDamage(const sim::Profile& of) : Damage(of) {}

  void expect_only_its_own_data_after_a_repair() {
    constexpr std::uint64_t kBytes = 100 * kPageBytes;
    image = Subject::format(Kind::kRaw, folder, profile)[0];
    const block::Namespace kept = create_namespace(image, "kept", kBytes).namespaces[0];
    const block::Namespace old = create_namespace(image, "old", kBytes).namespaces[1];
    EXPECT_GT(old.born_at(), kept.born_at());
    block::Namespace made;
    {
      const BlockDrive drive(image, options);
      const auto fill = [&](const block::Namespace& space, std::uint64_t bytes) {
        block::NamespaceDevice(drive.blocks(), space)
            .write(0, std::vector(bytes, static_cast<std::byte>(space.name[0])));
      };
      fill(old, kBytes);
      fill(kept, kBytes);
      block::NamespaceTable table(drive.blocks(), &drive.device());
      table.remove("old");
      made = table.create("new", kBytes, Isolation::kNone,
                          [&] { return drive.backend().controller().ftl().sequence; });
      fill(made, kBytes / 2);
      drive.blocks().flush();
      sound = Contents::of(image);
    }
    sound.save(image);
    block::NamespaceDevice(BlockDrive(image, options).blocks(), kept)
        .write(0, std::vector(kBytes, std::byte{'k'}));
    sound = Contents::of(image);
    lose_table_pages({ram.stamps});
    EXPECT_TRUE(check_image(image, {.repair = true}).audit.clean());
    const BlockDrive drive(image, options);
    std::vector<std::byte> data(kBytes);
    block::NamespaceDevice(drive.blocks(), made).read(0, data);
    EXPECT_EQ(std::ranges::count(data, std::byte{'n'}), data.size() / 2);
    EXPECT_EQ(std::ranges::count(data, std::byte{}), data.size() / 2);
    block::NamespaceDevice(drive.blocks(), kept).read(0, data);
    EXPECT_EQ(std::ranges::count(data, std::byte{'k'}), data.size());
  }

  const BlockDriveOptions options{.backend = {.realtime = false}};
};

struct FormerLogTenant : FormerTenantDamage {
  static const sim::Profile& drive() {
    static const sim::Profile profile = sim::load_profile(
        "tlc-small",
        {"channels=4", "planes_per_channel=2", "stripe_width=4", "page_bytes=4KiB",
         "pages_per_block=12", "blocks_per_plane=48", "export_share=0.25", "buffer_bytes=600KiB"});
    return profile;
  }
  FormerLogTenant() : FormerTenantDamage(drive()) {}
};

struct FormerFixedTenant : FormerTenantDamage {
  static const sim::Profile& drive() {
    static const sim::Profile profile = [] {
      sim::Profile larger = tiny_profile();
      larger.blocks_per_plane *= 6;
      return larger;
    }();
    return profile;
  }
  FormerFixedTenant() : FormerTenantDamage(drive()) {}
};

TEST_F(FormerLogTenant, does_not_show_when_the_map_is_rebuilt) {
  expect_only_its_own_data_after_a_repair();
}

TEST_F(FormerFixedTenant, does_not_show_when_the_stamps_are_rebuilt) {
  expect_only_its_own_data_after_a_repair();
}

// So that damage gets past the header's checksum, to the profile's parser.
void reseal(Contents& file) {
  std::vector<Sector> header(sim::image::kHeaderBytes / kSectorBytes);
  std::fill_n(&file.sectors[0][12], 4, 0);
  for (std::size_t i = 0; i < header.size(); ++i) header[i] = file.sectors[i];
  const std::uint32_t crc = sim::image::checksum(std::as_bytes(std::span(header)));
  std::memcpy(&file.sectors[0][12], &crc, sizeof crc);
}

// Version 1's tables have no checksums, so its damage goes deepest.
TEST_F(Damage, a_fuzzed_image_is_refused_untouched_or_works_without_a_crash_or_a_hang) {
  make(Kind::kFiles, false);
  const std::array files{sound, Contents::of(fixture("image-v1.img"))};
  const std::uint64_t first = from_environment("FUZZ_SEED", 0);
  const std::uint64_t cases = from_environment("FUZZ_CASES", 100);
  std::uint64_t refused = 0;
  for (std::uint64_t seed = first; seed < first + cases && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay with FUZZ_CASES=1 FUZZ_SEED=" + std::to_string(seed));
    random.seed(seed);
    Contents file = files[seed % 2];
    std::vector<std::uint64_t> pool;
    for (const auto& [number, sector] : file.sectors) {
      if (seed % 8 < 2 ? number < 8 : !is_page_of_flash(number)) pool.push_back(number);
    }
    for (std::uint64_t count = 1 + random() % 12; count != 0; --count) {
      char& byte = file.sectors[pool[random() % pool.size()]][random() % kSectorBytes];
      const std::uint64_t choices[] = {byte ^ 1U << random() % 8, 0, 0xFF, random()};
      byte = static_cast<char>(choices[random() % 4]);
    }
    if (seed % 8 < 2) reseal(file);
    file.save(image);
    const Contents before = Contents::of(image);
    try {
      check_image(image);
      Drive drive(image, {.simulated = true});
      drive.files().open("new", OpenMode::kCreate).write(0, std::vector<std::byte>(100'000));
    } catch (const InputError&) {
      ++refused;
      EXPECT_TRUE(Contents::of(image) == before);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a page that is lost, or a full drive
    }
  }
  EXPECT_TRUE(cases < 100 || (refused > cases / 20 && refused < cases / 2)) << refused;
}

}  // namespace
}  // namespace omniflash::test
