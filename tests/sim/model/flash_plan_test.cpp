// Which profiles a card's build holds.
#include "sim/model/flash_plan.hpp"

#include <gmock/gmock.h>

#include "driver/base/error.hpp"

namespace omniflash::sim {
namespace {

auto planning(const std::vector<std::string>& changes) {
  return [=] { plan_flash(load_profile("card", changes), {.policy = "pb"}); };
}

auto refused_for(const char* field) {
  using namespace testing;
  return ThrowsMessage<InputError>(AllOf(HasSubstr("on-chip RAM"), HasSubstr(field)));
}

TEST(FlashPlan, takes_a_profile_that_just_fits_on_chip) {
  EXPECT_NO_THROW(planning({"pages_per_block=64", "blocks_per_plane=256"})());
  EXPECT_NO_THROW(planning({"stripe_width=0"})());
}

TEST(FlashPlan, refuses_one_that_does_not_and_names_the_field) {
  EXPECT_THAT(planning({"pages_per_block=32", "blocks_per_plane=257"}),
              refused_for("blocks_per_plane"));
  EXPECT_THAT(planning({"buffer_bytes=65MiB"}), refused_for("buffer_bytes"));
}

TEST(FlashPlan, the_log_layout_has_limits_of_its_own) {
  const auto log = [](const std::vector<std::string>& changes) {
    return [=] { plan_flash(load_profile("tlc-small", changes), {.policy = "omni"}); };
  };
  EXPECT_NO_THROW(log({"pages_per_block=6", "blocks_per_plane=2048", "buffer_bytes=64MiB"})());
  EXPECT_THAT(log({"pages_per_block=6", "blocks_per_plane=2049"}), refused_for("blocks_per_plane"));
  EXPECT_THAT(log({"buffer_bytes=65MiB"}), refused_for("buffer_bytes"));
}

}  // namespace
}  // namespace omniflash::sim
