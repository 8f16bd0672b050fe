#include "host/block/namespaces.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "host/block/namespace_device.hpp"

namespace omniflash::block {
namespace {

using Page = std::array<std::byte, kPageBytes>;
using Pages = std::map<std::uint64_t, Page>;
constexpr std::uint64_t kMiB = 1 << 20U;

struct Cut {};

// A sparse drive of whole pages. After a cut, each page that was not flushed is old or new.
struct Disk : BlockDevice {
  explicit Disk(std::uint64_t size) : bytes(size) {}

  std::uint64_t size_bytes() const override { return bytes; }
  void read(std::uint64_t offset, std::span<std::byte> target) override {
    for (std::size_t at = 0; at < target.size(); at += kPageBytes) {
      if (unreadable.contains(offset + at)) throw Error("the page is lost");
      const auto found = pages.find(offset + at);
      std::ranges::copy(found == pages.end() ? Page{} : found->second, &target[at]);
    }
  }
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    step();
    for (std::size_t at = 0; at < source.size(); at += kPageBytes) {
      std::ranges::copy(source.subspan(at, kPageBytes), pages[offset + at].begin());
    }
  }
  void trim(std::uint64_t offset, std::uint64_t length) override {
    step();
    pages.erase(pages.lower_bound(offset), pages.lower_bound(offset + length));
  }
  void flush() override {
    step();
    flushed = pages;
  }

  void step() {
    if (steps_left-- == 0) throw Cut();
  }
  void lose_power(std::mt19937& random) {
    Pages kept;
    for (const Pages* version : {&pages, &flushed}) {
      for (const auto& [offset, page] : *version) {
        const Pages& chosen = std::mt19937(offset + salt)() % 2 == 0 ? pages : flushed;
        if (&chosen == version) kept[offset] = page;
      }
    }
    pages = flushed = kept;
    salt = random();
    steps_left = -1;
  }

  std::uint64_t bytes;
  Pages pages;
  Pages flushed;
  std::set<std::uint64_t> unreadable;
  long steps_left = -1;
  std::uint64_t salt = 0;
};

// Marks the first and the last page of every MiB, or counts the marked pages that differ.
unsigned touch(Disk& disk, const Namespace& space, std::uint8_t mark, bool writing) {
  NamespaceDevice device(disk, space);
  unsigned wrong = 0;
  for (std::uint64_t page = 0; page < space.pages; ++page) {
    if ((page + 1) % 256 > 1 && page + 1 != space.pages) continue;
    Page marked{std::byte{mark}, static_cast<std::byte>(mark == 0 ? 0 : page / 128)};
    Page found = marked;
    writing ? device.write(page * kPageBytes, marked) : device.read(page * kPageBytes, found);
    wrong += found != marked ? 1 : 0;
  }
  return wrong;
}

std::set<std::string> names_on(Disk& disk) {
  std::set<std::string> names;
  for (const Namespace& space : NamespaceTable(disk).list()) names.insert(space.name);
  return names;
}

TEST(Namespaces, survive_a_cut_at_any_step_and_never_show_a_former_tenants_data) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Disk disk(24 * kMiB);
    std::map<std::string, std::uint8_t> marks{{"default", 255}};
    touch(disk, NamespaceTable(disk).find("default"), 255, true);
    disk.flush();
    unsigned cuts = 0;
    for (std::uint8_t turn = 1; turn < 100; ++turn) {
      const std::string name =
          marks.contains("default") ? "default" : std::string(1, 'a' + random() % 6);
      const std::set<std::string> before = names_on(disk);
      std::set<std::string> after = before;
      if (after.erase(name) == 0) after.insert(name);
      disk.steps_left = random() % 12;
      bool finished = false;
      try {
        NamespaceTable table(disk);
        marks.contains(name) ? table.remove(name)
                             : void(table.create(name, 1 + random() % (3 * kMiB)));
        finished = true;
      } catch (const Cut&) {
        ++cuts;
      }
      disk.lose_power(random);
      const std::set<std::string> found = names_on(disk);
      ASSERT_TRUE(found == after || (!finished && found == before)) << seed;
      if (!found.contains(name)) marks.erase(name);
      for (const Namespace& space : NamespaceTable(disk).list()) {
        ASSERT_EQ(touch(disk, space, marks[space.name], false), 0U) << seed << ' ' << space.name;
        if (marks[space.name] == 0) touch(disk, space, marks[space.name] = turn, true);
      }
      disk.flush();
    }
    EXPECT_GT(cuts, 20U);
  }
}

TEST(Namespaces, use_scattered_free_space_and_refuse_more_with_what_is_free) {
  Disk disk(8 * kMiB);
  NamespaceTable table(disk);
  for (const char* name : {"a", "b", "c"}) table.create(name, 2 * kMiB);
  table.remove("b");
  EXPECT_THAT([&] { table.create("d", 3 * kMiB + 1); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("3145728 are free")));
  const Namespace made = table.create("d", 3 * kMiB);
  const std::vector<PageRange> pieces = made.locate({511, 2});
  ASSERT_EQ(pieces.size(), 2U);
  EXPECT_EQ(pieces[0].first_page, 5 * 256 - 1U);
  EXPECT_EQ(pieces[1].first_page, 7 * 256U);
  Page page{};
  EXPECT_THROW(NamespaceDevice(disk, made).read(3 * kMiB, page), RequestError);
  EXPECT_THROW(NamespaceDevice(disk, made).trim(kPageBytes, ~std::uint64_t{0}), RequestError);
}

TEST(Namespaces, fill_a_large_drive_up_to_their_limit) {
  Disk disk(1'920'383'410'176);
  NamespaceTable table(disk);
  EXPECT_GT(table.free_bytes(), disk.bytes / 1000 * 998);
  for (int count = 0; count < 31; ++count) table.create(std::to_string(count), 1);
  const PageRange last = table.create("rest", table.free_bytes() / 2).extents.back();
  EXPECT_LE((last.first_page + last.pages) * kPageBytes, disk.bytes);
  EXPECT_THROW(table.create("more", 1), InputError);
  EXPECT_EQ(names_on(disk).size(), 32U);
}

TEST(Namespaces, outlive_either_copy_of_their_table_and_name_the_loss_of_both) {
  Disk sound(8 * kMiB);
  NamespaceTable(sound).create("a", kMiB);
  const auto harm = [](Disk& disk, std::uint64_t offset, int kind) {
    if (kind == 0) disk.unreadable.insert(offset);
    if (kind == 1) disk.pages[offset][100] ^= std::byte{1};
    if (kind == 2) disk.pages.erase(offset);
  };
  for (int kind = 0; kind < 3; ++kind) {
    for (const std::uint64_t offset : {std::uint64_t{0}, kMiB / 2}) {
      Disk disk = sound;
      harm(disk, offset, kind);
      EXPECT_THAT(names_on(disk), testing::ElementsAre("a"));
      harm(disk, kMiB / 2 - offset, 1);
      EXPECT_THROW(names_on(disk), Error);
    }
  }
}

}  // namespace
}  // namespace omniflash::block
