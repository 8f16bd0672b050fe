// The namespace table and the controller's tenancy, when a change stops between any two steps.
#include "host/block/tenants.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "host/block/namespace_device.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "sim/model/audit.hpp"

namespace omniflash::block {
namespace {

struct Cut {};

// Throws before one of the calls that change the drive.
struct Stopping : BlockDevice {
  explicit Stopping(BlockDevice& whole) : drive(whole) {}

  std::uint64_t size_bytes() const override { return drive.size_bytes(); }
  void read(std::uint64_t offset, std::span<std::byte> target) override {
    drive.read(offset, target);
  }
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    step().write(offset, source);
  }
  void trim(std::uint64_t offset, std::uint64_t bytes) override { step().trim(offset, bytes); }
  void flush() override { step().flush(); }
  BlockDevice& step() {
    if (steps_left-- == 0) throw Cut();
    return drive;
  }

  BlockDevice& drive;
  long steps_left = -1;
};

BlockDrive four_channels() {
  return BlockDrive(
      DriveProfile("tlc-small",
                   {"channels=4", "planes_per_channel=4", "stripe_width=2", "page_bytes=4KiB",
                    "pages_per_block=24", "blocks_per_plane=48", "export_share=0.25"}),
      {.backend = {.realtime = false, .card = {.lasting = true}}});
}

TEST(IsolatedNamespaces, lose_no_data_and_leak_no_dies_wherever_a_change_stops) {
  const BlockDrive drive = four_channels();
  Device& device = drive.device();
  std::mt19937 random(1);
  std::map<std::string, std::byte> marks;
  const std::uint64_t all_channels =
      NamespaceTable(drive.blocks(), &device).free_bytes(Isolation::kChannel);
  unsigned disagreements = 0;
  for (std::uint8_t turn = 1; turn < 120; ++turn) {
    const std::string name(1, 'a' + random() % 4);
    Stopping stopping(drive.blocks());
    stopping.steps_left = random() % 10;
    try {
      NamespaceTable table(stopping, &device);
      marks.contains(name)
          ? table.remove(name)
          : void(table.create(name, 300'000, static_cast<Isolation>(random() % 4)));
    } catch (const Cut&) {  // NOLINT(bugprone-empty-catch): what it left is checked below
    } catch (const InputError& refusal) {
      EXPECT_NE(std::string(refusal.what()).find("are free"), std::string::npos) << refusal.what();
    }
    NamespaceTable table(drive.blocks(), &device);
    if (!table.divided()) continue;
    const Tenancy listed = tenancy_of(table.list(), 256);
    disagreements += are_alike(report_tenancy(device).tenancy, listed) ? 0 : 1;
    table.finish_change();
    ASSERT_TRUE(are_alike(report_tenancy(device).tenancy, listed));
    std::map<std::string, std::byte> found;
    for (const Namespace& space : table.list()) {
      NamespaceDevice blocks(drive.blocks(), space);
      std::vector<std::byte> data(blocks.size_bytes());
      blocks.read(0, data);
      ASSERT_EQ(std::ranges::count(data, marks[space.name]), std::ssize(data)) << int{turn};
      std::ranges::fill(data, found[space.name] = std::byte{turn});
      blocks.write(0, data);
    }
    marks = found;
  }
  EXPECT_GT(disagreements, 5U);
  NamespaceTable table(drive.blocks(), &device);
  for (const auto& [name, mark] : marks) table.remove(name);
  EXPECT_EQ(table.free_bytes(Isolation::kChannel), all_channels);
  EXPECT_GT(all_channels, drive.blocks().size_bytes() * 9 / 10);
}

TEST(IsolatedNamespaces, get_channels_although_a_deletion_stopped_before_its_erasing) {
  for (const bool has_neighbour : {false, true}) {
    const BlockDrive drive = four_channels();
    NamespaceTable whole(drive.blocks(), &drive.device());
    if (has_neighbour) whole.create("empty", 6 << 20, Isolation::kNone);
    NamespaceDevice(drive.blocks(), whole.create("full", 6 << 20))
        .write(0, std::vector(6 << 20, std::byte{1}));
    Stopping stopping(drive.blocks());
    stopping.steps_left = 4;
    EXPECT_THROW(NamespaceTable(stopping, &drive.device()).remove("full"), Cut);
    NamespaceTable table(drive.blocks(), &drive.device());
    ASSERT_EQ(table.list().size(), has_neighbour ? 1U : 0U);
    ASSERT_EQ(table.free_bytes(Isolation::kChannel), 0U);
    table.finish_change();
    EXPECT_TRUE(has_neighbour || table.free_bytes(Isolation::kChannel) != 0);
    EXPECT_NO_THROW(table.create("new", 300'000, Isolation::kChannel));
  }
}

}  // namespace
}  // namespace omniflash::block
