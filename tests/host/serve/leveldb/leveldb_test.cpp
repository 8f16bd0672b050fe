#include <leveldb/db.h>

#include <map>

#include "host/bench/ycsb/zipfian.hpp"
#include "host/serve/leveldb/env.hpp"
#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

constexpr RigOptions kOptions{.wall_time = true};

struct Database {
  explicit Database(Rig& rig) : env(make_leveldb_env(*rig.files)) {
    options.env = env.get();
    options.create_if_missing = options.paranoid_checks = true;
    options.write_buffer_size = 64 << 10;
    leveldb::DB* opened = nullptr;
    const leveldb::Status status = leveldb::DB::Open(options, "db", &opened);
    if (!status.ok()) throw Error(status.ToString());
    db.reset(opened);
  }

  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> found;
    const std::unique_ptr<leveldb::Iterator> row(db->NewIterator({}));
    for (row->SeekToFirst(); row->Valid(); row->Next()) {
      found[row->key().ToString()] = row->value().ToString();
    }
    EXPECT_TRUE(row->status().ok());
    return found;
  }

  std::unique_ptr<leveldb::Env> env;
  leveldb::Options options;
  std::unique_ptr<leveldb::DB> db;
};

std::string value_of(unsigned number) {
  const Bytes bytes = pattern(number % 900, number);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST(LevelDb, matches_a_map_through_compactions_and_a_power_cut_after_a_synced_write) {
  Rig rig(kOptions);
  std::map<std::string, std::string> model;
  std::mt19937 random(1);
  {
    const Database database(rig);
    for (unsigned step = 0; step < 3000; ++step) {
      const std::string key = std::to_string(random() % 1000);
      if (step % 7 == 0) {
        model.erase(key);
        ASSERT_TRUE(database.db->Delete({}, key).ok());
      } else {
        ASSERT_TRUE(database.db->Put({}, key, model[key] = value_of(step)).ok());
      }
    }
    database.db->CompactRange(nullptr, nullptr);
    leveldb::WriteOptions synced;
    synced.sync = true;
    ASSERT_TRUE(database.db->Put(synced, "last", model["last"] = "synced").ok());
    EXPECT_TRUE(database.contents() == model);
  }
  Rig recovered(kOptions, rig.card.snapshot());  // the first drive was never closed
  EXPECT_TRUE(Database(recovered).contents() == model);
}

TEST(LevelDb, refuses_a_second_open_and_reports_a_full_drive) {
  Rig rig({.capacity_pages = 128, .wall_time = true});
  const Database database(rig);
  leveldb::DB* second = nullptr;
  EXPECT_TRUE(leveldb::DB::Open(database.options, "db", &second).IsIOError());
  leveldb::Status status;
  for (unsigned step = 0; status.ok(); ++step) {
    status = database.db->Put({}, std::to_string(step), value_of(step));
  }
  EXPECT_NE(status.ToString().find("No space left"), std::string::npos) << status.ToString();
}

TEST(LevelDb, keeps_an_unsynced_write_when_its_process_dies) {
  Rig rig(kOptions);
  const Database database(rig);
  ASSERT_TRUE(database.db->Put({}, "key", "value").ok());
  Rig recovered(kOptions, rig.card.snapshot());
  EXPECT_EQ(Database(recovered).contents()["key"], "value");
}

TEST(LevelDb, locks_out_another_env_and_on_a_directory_leveldbs_own) {
  Rig rig({.directory = true, .wall_time = true});
  const auto opens_plainly = [&] {
    leveldb::DB* opened = nullptr;
    const bool ok = leveldb::DB::Open({}, rig.directory->path() + "/db", &opened).ok();
    delete opened;
    return ok;
  };
  {
    const Database database(rig);
    EXPECT_THROW(Database{rig}, Error);
    EXPECT_FALSE(opens_plainly());
  }
  EXPECT_TRUE(opens_plainly());
  EXPECT_NO_THROW(Database{rig});
}

TEST(Zipfian, follows_the_exact_distribution) {
  constexpr unsigned kRanks = 1000;
  constexpr unsigned kDraws = 100'000;
  Zipfian zipfian;
  zipfian.grow_to(kRanks / 2);
  zipfian.grow_to(kRanks);
  std::vector<double> drawn(kRanks);
  for (unsigned draw = 0; draw < kDraws; ++draw)
    drawn.at(zipfian.rank(1.0 * draw / kDraws)) += 1.0 / kDraws;
  double total = 0;
  for (unsigned rank = 1; rank <= kRanks; ++rank) total += std::pow(rank, -0.99);
  double gap = 0;
  for (unsigned rank = 0; rank < kRanks; ++rank) {
    gap += drawn[rank] - std::pow(rank + 1, -0.99) / total;
    ASSERT_NEAR(gap, 0, 0.02) << "at rank " << rank;
  }
}

}  // namespace
}  // namespace omniflash::test
