#include "host/bench/ycsb/ycsb.hpp"

#include <fmt/core.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <random>
#include <vector>

#include "driver/base/wall_clock.hpp"
#include "host/bench/ycsb/zipfian.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/serve/leveldb/env.hpp"

namespace omniflash {
namespace {

enum class Operation : std::uint8_t { kRead, kUpdate, kInsert, kScan, kReadModifyWrite };

struct Mix {
  Operation usual;
  Operation other;
  double other_share;
  bool latest = false;  // the newest records are the most wanted
};

constexpr Mix kLoad{Operation::kInsert, Operation::kInsert, 0};
constexpr std::array<Mix, 6> kMixes{{
    {Operation::kRead, Operation::kUpdate, 0.5},
    {Operation::kRead, Operation::kUpdate, 0.05},
    {Operation::kRead, Operation::kRead, 0},
    {Operation::kRead, Operation::kInsert, 0.05, true},
    {Operation::kScan, Operation::kInsert, 0.05},
    {Operation::kRead, Operation::kReadModifyWrite, 0.5},
}};
constexpr unsigned kLongestScan = 100;
constexpr int kBloomBitsPerKey = 10;

// A bijection, so that records arrive in no order of their keys.
std::uint64_t scramble(std::uint64_t number) {
  number = (number + 1) * 0x9E3779B97F4A7C15U;
  return number ^ number >> 29U;
}

std::string key_of(std::uint64_t record) { return fmt::format("user{:020}", scramble(record)); }

// A value opens with a CRC of its key and of its other bytes.
std::uint32_t seal_of(const leveldb::Slice& key, const leveldb::Slice& value) {
  const auto bytes = [](const leveldb::Slice& text) {
    return std::as_bytes(std::span(text.data(), text.size()));
  };
  return crc32c(bytes(value).subspan(sizeof(std::uint32_t)), crc32c(bytes(key)));
}

void require(const leveldb::Status& status) {
  if (!status.ok()) throw Error("LevelDB: " + status.ToString());
}

}  // namespace

struct Ycsb::State {
  void check(const leveldb::Slice& key, const leveldb::Slice& value) const {
    const std::uint32_t seal = value.size() == options.value_bytes ? seal_of(key, value) : 0;
    if (value.size() != options.value_bytes || std::memcmp(value.data(), &seal, sizeof seal) != 0) {
      throw Error("LevelDB returned a wrong value for " + key.ToString());
    }
  }

  void read(const std::string& key) const {
    std::string value;
    require(db->Get({}, key, &value));
    check(key, value);
  }

  void write(const std::string& key, std::mt19937_64& random) const {
    std::vector<std::uint64_t> words(options.value_bytes / sizeof(std::uint64_t) + 1);
    for (std::uint64_t& word : words) word = random();
    const leveldb::Slice value(reinterpret_cast<const char*>(words.data()), options.value_bytes);
    const std::uint32_t seal = seal_of(key, value);
    std::memcpy(words.data(), &seal, sizeof seal);
    require(db->Put({}, key, value));
  }

  // A record can be chosen once it and all before it are in. LevelDB has one writer anyway.
  void insert(std::mt19937_64& random) {
    const std::lock_guard guard(inserting);
    write(key_of(records), random);
    ++records;
  }

  void scan(const std::string& key, unsigned length) const {
    const std::unique_ptr<leveldb::Iterator> row(db->NewIterator({}));
    row->Seek(key);
    require(row->status());
    if (!row->Valid() || row->key() != key) throw Error("LevelDB lost " + key);
    for (; length > 0 && row->Valid(); --length, row->Next()) check(row->key(), row->value());
    require(row->status());
  }

  void work(const Mix& mix, std::mt19937_64 random, Zipfian ranks, std::span<Nanos> latencies) {
    std::uniform_real_distribution<double> uniform;
    for (Nanos& latency : latencies) {
      const Operation operation = uniform(random) < mix.other_share ? mix.other : mix.usual;
      std::string key;
      if (operation != Operation::kInsert) {
        const std::uint64_t present = mix.latest ? records.load() : options.records;
        ranks.grow_to(present);
        const std::uint64_t rank = ranks.rank(uniform(random));
        key = key_of(mix.latest ? present - 1 - rank : rank);
      }
      const Nanos start = clock.now();
      if (operation == Operation::kInsert) insert(random);
      if (operation == Operation::kScan) scan(key, 1 + random() % kLongestScan);
      if (operation == Operation::kRead || operation == Operation::kReadModifyWrite) read(key);
      if (operation == Operation::kUpdate || operation == Operation::kReadModifyWrite)
        write(key, random);
      latency = clock.now() - start;
      ++counts[static_cast<std::size_t>(operation)];
    }
  }

  YcsbResult run(const Mix& mix, std::uint64_t operations) {
    if (!db) throw Error("the database is closed");
    std::vector<Nanos> latencies(operations);
    Zipfian ranks;
    ranks.grow_to(mix.latest ? records.load() : options.records);
    for (auto& count : counts) count = 0;
    const Nanos start = clock.now();
    std::vector<std::unique_ptr<Thread>> threads;
    for (unsigned index = 0; index < options.threads; ++index) {
      const std::uint64_t first = operations * index / options.threads;
      const auto share =
          std::span(latencies).subspan(first, operations * (index + 1) / options.threads - first);
      const std::mt19937_64 random(scramble(options.seed) + streams++);
      threads.push_back(clock.spawn([&, random, share] { work(mix, random, ranks, share); }));
    }
    for (const auto& thread : threads) thread->join();
    const Nanos elapsed_ns = clock.now() - start;
    std::ranges::sort(latencies);
    return {counts[0],
            counts[1],
            counts[2],
            counts[3],
            counts[4],
            elapsed_ns,
            latencies[operations / 2],
            latencies[operations * 99 / 100]};
  }

  YcsbOptions options;
  WallClock clock;
  std::unique_ptr<leveldb::Env> env;
  std::unique_ptr<const leveldb::FilterPolicy> filter{
      leveldb::NewBloomFilterPolicy(kBloomBitsPerKey)};
  std::unique_ptr<leveldb::DB> db;
  std::mutex inserting;
  std::atomic<std::uint64_t> records = 0;
  std::array<std::atomic<std::uint64_t>, 5> counts{};
  std::uint64_t streams = 0;
};

Ycsb::Ycsb(FileSystem* files, const std::string& name, const YcsbOptions& options)
    : state_(std::make_unique<State>()) {
  if (options.records == 0 || options.operations == 0 || options.threads == 0 ||
      options.value_bytes < sizeof(std::uint32_t)) {
    throw InputError("YCSB needs a record, an operation, a thread, and values of at least 4 bytes");
  }
  state_->options = options;
  leveldb::Options settings;
  settings.create_if_missing = settings.error_if_exists = true;
  settings.compression = leveldb::kNoCompression;  // the values are random
  settings.filter_policy = state_->filter.get();
  if (files != nullptr) settings.env = (state_->env = make_leveldb_env(*files)).get();
  leveldb::DB* db = nullptr;
  require(leveldb::DB::Open(settings, name, &db));
  state_->db.reset(db);
}

Ycsb::~Ycsb() = default;

YcsbResult Ycsb::load() { return state_->run(kLoad, state_->options.records); }

YcsbResult Ycsb::run(char workload) {
  if (workload < 'A' || workload > 'F') throw InputError("YCSB's workloads are A to F");
  return state_->run(kMixes[workload - 'A'], state_->options.operations);
}

void Ycsb::close() { state_->db.reset(); }

}  // namespace omniflash
