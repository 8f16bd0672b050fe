#include "sim/profile/profile.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "driver/base/error.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Profile, shipped_drives_have_their_stated_sizes) {
  const std::pair<const char*, std::uint64_t> mebibytes[] = {{"ttflash", 256 << 10},
                                                             {"small", 256},
                                                             {"fast", 64 << 10},
                                                             {"card", 4 << 10},
                                                             {"smartssd", 0}};
  for (const auto& [name, size] : mebibytes)
    EXPECT_EQ(load_profile(name).raw_pages() / 256, size) << name;
}

TEST(Profile, survives_being_written_and_read) {
  for (const std::string& name : shipped_profiles()) {
    const std::string text = to_toml(load_profile(name, {"buffer_bytes=30MiB", "read_us = .5"}));
    EXPECT_EQ(to_toml(parse_profile(text, "copy")), text);
    EXPECT_THAT(text, HasSubstr("buffer_bytes = 31457280\n"));
  }
}

TEST(Profile, impossible_one_is_refused_with_the_name_of_the_field) {
  for (const std::string change : {"channels=65",
                                   "channels=-1",
                                   "channels=2.5",
                                   "channels=true",
                                   "planes_per_channel=0",
                                   "blocks_per_plane=4",
                                   "pages_per_block=1",
                                   "stripe_width=1",
                                   "stripe_width=3",
                                   "stripe_width=16",
                                   "export_share=0",
                                   "export_share=0.8",
                                   "export_share=60",
                                   "export_share=nan",
                                   "read_us=0",
                                   "read_us=fast",
                                   "slow_read_us=39",
                                   "erase_us=1e9",
                                   "registers=3",
                                   "suspend=maybe",
                                   "buffer_bytes=1",
                                   "buffer_bytes=big",
                                   "flush_share=1.1",
                                   "gc_start_share=1",
                                   "gc_force_share=0.5",
                                   "queue_depth=0",
                                   "clock_mhz=0",
                                   "step_cycles=-1",
                                   "memory_latency_clocks=1",
                                   "memory_gb_per_s=0.1",
                                   "drive_gb_per_s=[1]",
                                   "chanels=8"}) {
    EXPECT_THAT([&] { load_profile("ttflash", {change}); },
                ThrowsMessage<InputError>(HasSubstr(change.substr(0, change.find('=')))))
        << change;
  }
}

TEST(Profile, refusal_of_an_export_share_names_one_that_fits) {
  EXPECT_THAT([] { load_profile("ttflash", {"export_share=0.9"}); },
              ThrowsMessage<InputError>(HasSubstr("leave 0.7872")));
  EXPECT_NO_THROW(load_profile("ttflash", {"export_share=0.7872"}));
}

TEST(Profile, thresholds_that_a_full_drive_can_keep_stand) {
  const ftl::Config config = ftl_config(load_profile("ttflash", {"stripe_width=0"}), "base");
  EXPECT_EQ(config.gc_below_blocks, 1228U);
  EXPECT_EQ(config.force_below_blocks, 409U);
}

TEST(Profile, gc_can_reach_its_threshold_with_victims_that_are_worth_collecting) {
  const std::pair<const char*, const char*> drives[] = {
      {"ttflash", "export_share=0.6"}, {"ttflash", "export_share=0.78"},
      {"fast", "export_share=0.75"},   {"fast", "export_share=0.84"},
      {"small", "gc_start_share=0.9"}, {"card", "export_share=0.78"}};
  for (const auto& [name, change] : drives) {
    const ftl::Config config = ftl_config(load_profile(name, {change}), "omni");
    const double closed = config.blocks_per_plane - config.gc_below_blocks - 2;
    const double valid = ftl::Striping(config).rows / (closed * config.pages_per_block);
    // Under uniform writes, victims with a share v valid go with a mean of (v - 1) / ln v.
    EXPECT_LT(valid, (15.0 / 16 - 1) / std::log(15.0 / 16)) << name << ' ' << change;
    EXPECT_LT(config.force_below_blocks, config.gc_below_blocks) << name << ' ' << change;
    EXPECT_GT(ftl::spare_pages_per_plane(config), 0) << name << ' ' << change;
  }
}

TEST(Profile, file_names_the_line_of_a_bad_value) {
  EXPECT_THAT([] { parse_profile("channels = 8\n\nread_us = 'x'\n", "mine.toml"); },
              ThrowsMessage<InputError>(HasSubstr("mine.toml:3: read_us")));
}

TEST(Profile, quoted_value_is_refused_for_its_quotes) {
  for (const char* line : {"channels = '8'", "read_us = \"40\"", "suspend = 'true'"}) {
    EXPECT_THAT([&] { parse_profile(line, "mine.toml"); },
                ThrowsMessage<InputError>(HasSubstr("no quotes")))
        << line;
  }
}

TEST(Profile, byte_order_mark_and_crlf_change_nothing) {
  EXPECT_EQ(to_toml(parse_profile("\xEF\xBB\xBF"
                                  "based_on = 'fast'\r\nread_us = 9\r\n",
                                  "a")),
            to_toml(parse_profile("based_on = 'fast'\nread_us = 9", "a")));
}

TEST(Profile, policy_that_regenerates_is_refused_without_parity) {
  const Profile plain = load_profile("small", {"stripe_width=0"});
  EXPECT_NO_THROW(ftl_config(plain, "pb"));
  EXPECT_THAT([&] { ftl_config(plain, "gtr"); },
              ThrowsMessage<InputError>(HasSubstr("stripe_width")));
}

TEST(Profile, sizes_take_units) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("4KiB"), 4096U);
  EXPECT_EQ(parse_size("1G"), 1U << 30U);
  EXPECT_EQ(parse_size(" 1.5 mib"), 3U << 19U);
  EXPECT_EQ(parse_size("2MB"), 2000000U);
  for (const char* bad : {"", "-1", "4 pages", "1iB", "1e30"})
    EXPECT_THROW(parse_size(bad), InputError) << bad;
}

TEST(Profile, drive_curve_passes_through_its_points) {
  const Profile profile = load_profile("smartssd");
  EXPECT_EQ(profile.drive_transfer_ns(512), 81920U);
  EXPECT_EQ(profile.drive_transfer_ns(4096), 81920U);
  EXPECT_EQ(profile.drive_transfer_ns(1 << 20), 659482U);
  EXPECT_EQ(profile.drive_transfer_ns(1 << 18), 213125U);  // half way, at 1.23 GB/s
}

}  // namespace
}  // namespace omniflash::sim
