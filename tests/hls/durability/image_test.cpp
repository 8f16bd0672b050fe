// The image file on a full disk, and under seeded damage. `make fuzz` runs many more cases.
#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "tests/hls/durability/rig.hpp"

namespace {
// How many more allocations the disk has room for.
std::uint64_t allocations_left = ~std::uint64_t{0};
}  // namespace

extern "C" int posix_fallocate(int descriptor, off_t offset, off_t bytes) {
  if (allocations_left == 0) return ENOSPC;
  --allocations_left;
  static auto* const real =
      reinterpret_cast<decltype(&posix_fallocate)>(dlsym(RTLD_NEXT, "posix_fallocate"));
  return real(descriptor, offset, bytes);
}

namespace omniflash::test {
namespace {

class ImageFile : public testing::Test {
 protected:
  ImageFile() { std::filesystem::create_directory(folder); }
  ~ImageFile() override {
    allocations_left = ~std::uint64_t{0};
    std::filesystem::remove_all(folder);
  }

  std::string load() const { return (std::ostringstream() << std::ifstream(image).rdbuf()).str(); }
  void save(const std::string& bytes) const { std::fstream(image) << bytes; }

  const std::filesystem::path folder =
      testing::TempDir() + "omniflash-image-" + std::to_string(getpid());
  const std::filesystem::path image = folder / "drive.img";
  std::vector<Promise> promises = std::vector<Promise>(4096);
  std::mt19937_64 random{1};
};

const auto kSaysDiskIsFull =
    testing::ThrowsMessage<Error>(testing::HasSubstr("No space left on device"));

TEST_F(ImageFile, full_disk_is_an_error_and_loses_nothing) {
  for (const std::uint64_t room : {0, 1, 7, 20, 41}) {
    sim::Image::create(image, tiny_profile(), true, true);
    std::ranges::fill(promises, Promise{});
    {
      Rig rig(image, "omni", promises);
      rig.recover();
      allocations_left = room;
      EXPECT_THAT([&] { rig.work(random, 1000); }, kSaysDiskIsFull);
      allocations_left = ~std::uint64_t{0};
      EXPECT_THAT([&] { rig.settle(); }, kSaysDiskIsFull) << "it must not go on from half an event";
    }
    Rig rig(image, "omni", promises);
    rig.recover();
    expect_whole(rig);
    rig.work(random, 300);
    expect_whole(rig);
  }
}

TEST_F(ImageFile, format_on_a_full_disk_keeps_the_old_image_and_leaves_nothing) {
  sim::Image::create(image, tiny_profile(), true, false);
  const std::string before = load();
  allocations_left = 0;
  EXPECT_THAT([&] { sim::Image::create(image, tiny_profile(), false, true); }, kSaysDiskIsFull);
  EXPECT_TRUE(load() == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

struct Region {
  std::uint64_t offset;
  std::uint64_t bytes;
};

void scribble(std::string& bytes, Region region, std::mt19937_64& random) {
  for (std::uint64_t count = 1 + random() % 6; count != 0; --count) {
    const std::uint64_t at = random() % region.bytes;
    const std::uint64_t kind = random() % 4;
    const std::uint64_t run = kind == 0 ? 1 : std::min(1 + random() % 24, region.bytes - at);
    for (char& byte : std::span(&bytes[region.offset + at], run)) {
      const std::uint64_t choices[] = {byte ^ 1U << random() % 8, 0, 0xFF, random()};
      byte = static_cast<char>(choices[kind]);
    }
  }
}

// So that damage gets past the header's checksum, to the profile's parser.
void reseal(std::string& bytes) {
  constexpr std::size_t kCrcOffset = 12;
  std::memset(&bytes[kCrcOffset], 0, 4);
  const std::uint32_t crc =
      sim::crc32c_of(reinterpret_cast<const std::byte*>(bytes.data()), sim::Image::kHeaderBytes);
  std::memcpy(&bytes[kCrcOffset], &crc, 4);
}

TEST_F(ImageFile, fuzzed_image_is_refused_untouched_or_works_without_a_crash_or_a_hang) {
  sim::Image::create(image, tiny_profile(), true, false);
  std::vector<Region> regions{{0, 32}, {32, sim::to_toml(tiny_profile()).size()}};
  {
    Rig rig(image, "omni", promises);
    rig.recover();
    rig.work(random, 300);
    const sim::CardLayout& at = rig.card().layout();
    const auto add = [&](CardAddress table, std::uint64_t bytes) {
      regions.push_back({sim::Image::kHeaderBytes + table - at.ftl.header, bytes});
    };
    add(at.ftl.header, offsetof(ftl::DurableHeader, dead_planes) + 4);
    add(at.ftl.blocks, 32 * sizeof(ftl::Block));
    add(at.ftl.live_stripes, 4);
    add(at.ftl.stamps, rig.ftl().striping.stripes * 16);
    add(at.ftl.slots, 8 * sizeof(ftl::BufferSlot));
    // Damage from here on never gives wrong data.
    add(at.ftl.checkpoints, 32 * sizeof(ftl::CheckpointPlace));
    add(at.ftl.buffer, 8 * kPageBytes);
    add(at.nand_spares, 256 * sizeof(Spare));
    add(at.nand_pages, 256 * kPageBytes);
  }
  const std::string sound = load();
  const std::uint64_t first = from_environment("FUZZ_SEED", 0);
  const std::uint64_t cases = from_environment("FUZZ_CASES", 220);
  std::uint64_t refused = 0;
  for (std::uint64_t seed = first; seed < first + cases && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay with FUZZ_CASES=1 FUZZ_SEED=" + std::to_string(seed));
    random.seed(seed);
    const std::size_t region = seed % regions.size();
    std::string bytes = sound;
    scribble(bytes, regions[region], random);
    if (region < 2 && random() % 4 != 0) reseal(bytes);
    save(bytes);
    std::vector<Promise> own = promises;
    try {
      Rig rig(image, "pb", own);
      rig.recover();
      rig.audit();
      rig.read_all();
      rig.work(random, 60);
      rig.settle();
      rig.read_all();
      EXPECT_TRUE(rig.wrong_pages == 0 || region < regions.size() - 4);
    } catch (const InputError&) {
      ++refused;
      EXPECT_TRUE(load() == bytes);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_TRUE(cases < 100 || (refused > cases / 20 && refused < cases / 2)) << refused;
}

}  // namespace
}  // namespace omniflash::test
