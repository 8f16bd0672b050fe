// Damaged sectors in a closed image. OMNIFLASH_SECTOR_EVERY=1 tries every sector of the flash too,
// and `make fuzz` runs many more of the seeded cases.
#include "tests/host/image/damage.hpp"

#include "host/open/images.hpp"
#include "sim/model/image/header.hpp"
#include "sim/model/lap_record.hpp"

namespace omniflash::test {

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

namespace {

TEST_F(Damage, any_one_sector_of_a_closed_image_loses_no_file) {
  make(Kind::kFiles);
  expect_any_one_sector_loses_nothing(sector_every);
}

TEST_F(Damage, any_one_sector_of_an_image_that_was_only_synced_loses_no_page) {
  make(Kind::kRaw, false);
  expect_any_one_sector_loses_nothing(3 * sector_every - 2);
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
