// Seeded operations from many threads, through caches of a few pages, against plain memory.
// OMNIFLASH_SEED picks another run.
#include <cstdlib>

#include "tests/host/files/rig.hpp"

namespace omniflash::test {
namespace {

constexpr unsigned kThreads = 6;
constexpr unsigned kSteps = 250;
// Both straddle the border of two OmniIndex nodes.
constexpr std::uint64_t kBase = (2U << 20U) - 100'000;
constexpr std::uint64_t kSpan = 200'000;

std::uint64_t base_seed() {
  const char* seed = std::getenv("OMNIFLASH_SEED");
  return seed != nullptr ? std::strtoull(seed, nullptr, 10) * 1000 : 0;
}

struct Dice : std::mt19937_64 {
  using std::mt19937_64::mt19937_64;
  std::uint64_t below(std::uint64_t limit) { return (*this)() % limit; }
  std::uint64_t aligned_at_times(std::uint64_t value) {
    return below(4) == 0 ? value / kPageBytes * kPageBytes : value;
  }
  std::uint64_t length() { return aligned_at_times(below(below(8) == 0 ? 70'000 : 6000)); }
};

void overwrite(Bytes& model, std::uint64_t offset, const Bytes& data) {
  if (data.empty()) return;
  model.resize(std::max(model.size(), offset + data.size()));
  std::ranges::copy(data, &model[offset]);
}

std::span<const std::byte> part_of(const Bytes& model, std::uint64_t offset, std::uint64_t bytes) {
  const auto rest = std::span(model).subspan(std::min<std::uint64_t>(offset, model.size()));
  return rest.first(std::min<std::uint64_t>(bytes, rest.size()));
}

Bytes read_by_kernel(Device& device, const Pin& pin) {
  if (pin.bytes() == 0) return {};
  const CardBuffer scratch = device.memory().allocate(Pin::scratch_bytes(pin.bytes()));
  const CardBuffer output = device.memory().allocate(pin.bytes());
  std::vector<Segment> segments;
  pin.to_device(pin.offset(), pin.bytes(), scratch.address(), segments);
  device.run({.segments = segments, .output = {output.address(), pin.bytes()}});
  output.from_device(0, pin.bytes());
  return {output.bytes().begin(), output.bytes().begin() + pin.bytes()};
}

// Reads in one of the three ways.
Bytes read_somehow(Rig& rig, const File& file, Dice& dice, std::uint64_t offset,
                   std::uint64_t bytes) {
  Bytes data(bytes);
  const std::uint64_t way = dice.below(4);
  if (way < 2) {
    data.resize(file.read(offset, data));
    return data;
  }
  const Pin pin = file.pin(offset, bytes);
  if (way == 2) return read_by_kernel(rig.device, pin);
  const auto view = pin.to_host(offset, std::span(data).first(pin.bytes()));
  return {view.begin(), view.end()};
}

void write_somehow(Rig& rig, const File& file, Dice& dice, std::uint64_t offset,
                   const Bytes& data) {
  if (dice.below(4) != 0) return file.write(offset, data);
  const std::size_t skew = dice.below(64);
  const CardBuffer buffer = rig.device.memory().allocate(skew + data.size() + 1);
  std::ranges::copy(data, &buffer.bytes()[skew]);
  buffer.to_device(skew, data.size());
  std::ranges::fill(buffer.bytes(), std::byte{0xEE});  // only the card has it now
  file.write_from_card(offset, buffer.address() + skew, data.size());
}

void disturb(const File& file, Dice& dice, std::uint64_t offset) {
  if (dice.below(8) == 0) return file.flush();
  file.move_to(static_cast<Tier>(dice.below(3)), offset, dice.length());
}

class Threads : public ::testing::TestWithParam<RigOptions> {
 protected:
  template <typename Body>
  void run(const Body& body) {
    std::vector<std::unique_ptr<Thread>> threads;
    threads.reserve(kThreads);
    for (unsigned index = 0; index < kThreads; ++index) {
      threads.push_back(rig.clock->spawn([&body, index] {
        Dice dice(base_seed() + index);
        body(index, dice);
      }));
    }
    for (const auto& thread : threads) thread->join();
    const CacheStats stats = rig.files->stats();
    EXPECT_LE(stats.host_bytes, GetParam().host_pages * kPageBytes);
    EXPECT_LE(stats.device_bytes, GetParam().device_pages * kPageBytes);
  }

  Rig rig{GetParam()};
};

TEST_P(Threads, own_files_match_memory) {
  std::vector<Bytes> models(kThreads);
  run([&](unsigned index, Dice& dice) {
    const std::string name = std::to_string(index);
    File file = rig.files->open(name, OpenMode::kCreateNew);
    Bytes& model = models[index];
    std::uint64_t next = 0;
    for (unsigned step = 0; step < kSteps; ++step) {
      const std::uint64_t fresh =
          dice.aligned_at_times((index == 0 ? kBase : 0) + dice.below(kSpan));
      const std::uint64_t offset = dice.below(2) == 0 ? next : fresh;
      const Bytes data = pattern(dice.length(), dice());
      next = offset + data.size();
      const std::uint64_t action = dice.below(20);
      if (action < 7) {
        write_somehow(rig, file, dice, offset, data);
        overwrite(model, offset, data);
      } else if (action < 15) {
        ASSERT_TRUE(same(read_somehow(rig, file, dice, offset, data.size()),
                         part_of(model, offset, data.size())))
            << "thread " << index << ", step " << step;
      } else if (action == 15) {
        ASSERT_EQ(file.append(data), model.size());
        overwrite(model, model.size(), data);
      } else if (action == 16) {
        file.truncate(offset);
        model.resize(offset);
      } else if (action == 17) {
        file = {};
        ASSERT_EQ(rig.files->stat(name).size, model.size());
        file = rig.files->open(name, OpenMode::kUpdate);
      } else {
        disturb(file, dice, offset);
      }
      ASSERT_EQ(file.size(), model.size());
    }
  });
  rig.reopen();
  for (unsigned index = 0; index < kThreads; ++index) {
    EXPECT_TRUE(same(rig.get(std::to_string(index)), models[index]));
  }
}

// Each thread has every sixth slot, so all of them share every page.
TEST_P(Threads, slots_of_a_shared_file_match_memory) {
  constexpr std::uint64_t kSlotBytes = 700;
  Bytes model(kBase + kSpan);
  const File file = rig.put("shared", {});
  file.truncate(model.size());
  run([&](unsigned index, Dice& dice) {
    for (unsigned step = 0; step < kSteps; ++step) {
      const std::uint64_t slot = dice.below(kSpan / kSlotBytes / kThreads) * kThreads + index;
      const std::uint64_t offset = kBase + slot * kSlotBytes;
      const std::uint64_t action = dice.below(10);
      if (action < 4) {
        const Bytes data = pattern(kSlotBytes, dice());
        write_somehow(rig, file, dice, offset, data);
        std::ranges::copy(data, &model[offset]);
      } else if (action < 9) {
        const Bytes got = read_somehow(rig, file, dice, offset, kSlotBytes + dice.length());
        ASSERT_TRUE(same(part_of(got, 0, kSlotBytes), part_of(model, offset, kSlotBytes)));
      } else {
        disturb(file, dice, offset);
      }
    }
  });
  rig.reopen();
  EXPECT_TRUE(same(rig.get("shared"), model));
}

// Whole records of one byte value are written, appended and cut off, so a torn one shows.
TEST_P(Threads, reads_never_see_half_a_write_or_append) {
  constexpr std::uint64_t kRecordBytes = 9001;
  const auto whole = [](std::span<const std::byte> record) {
    return record.empty() || same(record, Bytes(kRecordBytes, record[0]));
  };
  const File file = rig.put("records", {});
  run([&](unsigned /*index*/, Dice& dice) {
    for (unsigned step = 0; step < kSteps; ++step) {
      const std::uint64_t offset = dice.below(12) * kRecordBytes;
      const Bytes record(kRecordBytes, static_cast<std::byte>(1 + dice.below(255)));
      const std::uint64_t action = dice.below(20);
      if (action < 6) write_somehow(rig, file, dice, offset, record);
      if (action == 6) {
        ASSERT_EQ(file.append(record) % kRecordBytes, 0U);
      }
      if (action == 7) file.truncate(offset);
      if (action == 8) disturb(file, dice, offset);
      if (action > 8) {
        ASSERT_TRUE(whole(read_somehow(rig, file, dice, offset, kRecordBytes)));
      }
    }
  });
  const Bytes cached = rig.get("records");
  rig.reopen();
  EXPECT_TRUE(same(rig.get("records"), cached));
}

TEST_P(Threads, names_come_and_go_and_leave_no_space_behind) {
  const Space before = rig.files->space();
  run([&](unsigned /*index*/, Dice& dice) {
    for (unsigned step = 0; step < (GetParam().directory ? 10 : kSteps); ++step) {
      const std::string name = std::to_string(dice.below(3));
      const std::uint64_t action = dice.below(6);
      const int code = errno_of([&] {
        if (action == 0) rig.files->unlink(name);
        if (action == 1) rig.files->rename(name, std::to_string(dice.below(3)));
        if (action == 2) rig.files->sync();
        if (action == 3) {
          const File draft = rig.files->open(name, OpenMode::kDraft);
          const std::uint64_t bytes = dice.length();
          draft.write(0, pattern(bytes, bytes));
          if (dice.below(4) != 0) draft.publish();
        }
        if (action > 3) {
          const Bytes got = rig.get(name);
          EXPECT_TRUE(same(got, pattern(got.size(), got.size())));
        }
      });
      ASSERT_TRUE(code == 0 || code == ENOENT) << code;
    }
  });
  for (const DirectoryEntry& entry : rig.files->list("")) {
    EXPECT_EQ(entry.name.size(), 1U);
    rig.files->unlink(entry.name);
  }
  rig.settle();
  EXPECT_EQ(rig.files->stats().host_bytes + rig.files->stats().device_bytes, 0U);
  if (!GetParam().directory) {
    EXPECT_EQ(rig.files->space().free_bytes, before.free_bytes);
  }
}

std::string name_of(const ::testing::TestParamInfo<RigOptions>& info) {
  return std::string(info.param.wall_time ? "wall_" : "simulated_") +
         (info.param.directory ? "directory_" : "flash_") + std::to_string(info.param.host_pages) +
         "_" + std::to_string(info.param.device_pages);
}

INSTANTIATE_TEST_SUITE_P(
    Caches, Threads,
    ::testing::Values(
        RigOptions{0, 0}, RigOptions{1, 1}, RigOptions{24, 0}, RigOptions{0, 24}, RigOptions{12, 8},
        RigOptions{150, 50}, RigOptions{.host_pages = 40, .device_pages = 20, .directory = true},
        RigOptions{.host_pages = 3, .device_pages = 2, .wall_time = true},
        RigOptions{.host_pages = 40, .device_pages = 20, .wall_time = true},
        RigOptions{.host_pages = 40, .device_pages = 20, .directory = true, .wall_time = true}),
    name_of);

}  // namespace
}  // namespace omniflash::test
