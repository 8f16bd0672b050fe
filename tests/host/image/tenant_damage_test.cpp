// Lost records on a divided drive: a repair keeps the tenants apart.
#include "host/open/images.hpp"
#include "host/open/namespaces.hpp"
#include "sim/model/log/tenants.hpp"
#include "tests/host/image/damage.hpp"

namespace omniflash::test {
namespace {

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

TEST_F(NamespacesDamage, a_repair_trusts_no_name_of_an_old_table_and_erases_nothing_unlisted) {
  image = Subject::format(Kind::kRaw, folder, profile)[0];
  create_namespace(image, "old", kBytes, Isolation::kDie);
  // Filling the one with no isolation takes this table to flash.
  for (const block::Namespace& space : create_namespace(image, "plain", kBytes).namespaces)
    fill(BlockDrive(image, options), space, kBytes);
  delete_namespace(image, "old");
  fill(BlockDrive(image, options),
       create_namespace(image, "new", kBytes, Isolation::kDie).namespaces[0], kBytes);
  const block::Namespace late = create_namespace(image, "late", kBytes).namespaces[2];
  // With a handle of its own, it leaves the newest table in the buffer.
  block::NamespaceDevice(BlockDrive(image, options).blocks(), late)
      .write_placed(0, std::vector(kBytes, std::byte{'l'}), 1);
  sound = Contents::of(image);
  lose_table_pages({ram.stamps, ram.slots});
  EXPECT_THAT(check_image(image, {.repair = true}).doubts,
              testing::Contains(HasSubstr("may be an old one")));
  const auto after = rename_namespace(image, "recovered-2-plain", "plain").namespaces;
  const std::pair<std::string, char> expected[] = {
      {"recovered-1-old", 'n'}, {"plain", 'p'}, {"recovered-rest", 'l'}};
  ASSERT_EQ(after.size(), std::size(expected));
  for (const ListedNamespace& space : after) {
    const auto& [name, letter] = expected[space.id - 1];
    EXPECT_EQ(space.name, name);
    std::vector<std::byte> data(kBytes / 2);
    block::NamespaceDevice(BlockDrive(image, options).blocks(), space).read(0, data);
    EXPECT_EQ(std::ranges::count(data, static_cast<std::byte>(letter)), data.size()) << name;
    fill(BlockDrive(image, options), space, kBytes);
  }
}

TEST_F(NamespacesDamage, a_repair_says_so_if_the_table_may_be_lost_with_nothing_to_rebuild_it) {
  image = Subject::format(Kind::kRaw, folder, profile)[0];
  create_namespace(image, "a", kBytes);
  sound = Contents::of(image);
  lose_table_pages({ram.stamps, ram.slots});
  EXPECT_THAT(check_image(image, {.repair = true}).doubts,
              testing::Contains(HasSubstr("their table is lost")));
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

}  // namespace
}  // namespace omniflash::test
