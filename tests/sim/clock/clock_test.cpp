#include <gmock/gmock.h>

#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "driver/base/error.hpp"
#include "driver/base/wall_clock.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/support/threads.hpp"

namespace omniflash {
namespace {

using sim::SimClock;
using test::run_together;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Nanos> ends_of_charges(unsigned cores, const std::vector<Nanos>& works) {
  SimClock clock(cores);
  std::vector<Nanos> ends(works.size());
  run_together(clock, works.size(), [&](unsigned index) {
    clock.charge(works[index]);
    ends[index] = clock.now();
    EXPECT_EQ(clock.work_done(), works[index]);
  });
  return ends;
}

TEST(SimClock, charges_run_side_by_side_while_there_are_cores) {
  EXPECT_THAT(ends_of_charges(3, {100, 300, 200}), ElementsAre(100, 300, 200));
}

TEST(SimClock, threads_that_outnumber_the_cores_share_them_equally) {
  EXPECT_THAT(ends_of_charges(1, {100, 300, 200}), ElementsAre(300, 600, 500));
  EXPECT_THAT(ends_of_charges(2, {100, 100, 100}), ElementsAre(150, 150, 150));
}

TEST(SimClock, a_late_charge_slows_the_running_one_from_then_on) {
  SimClock clock(1);
  std::vector<Nanos> ends(2);
  run_together(clock, 2, [&](unsigned index) {
    clock.sleep_until(index * 400);
    clock.charge(index == 0 ? 1000 : 100);
    ends[index] = clock.now();
  });
  EXPECT_THAT(ends, ElementsAre(1100, 600));
}

TEST(SimClock, is_quiet_until_another_fibre_can_run) {
  SimClock clock;
  EXPECT_EQ(clock.quiet_until(), kNever);
  const auto sleeper = clock.spawn([&] { clock.sleep_until(500); });
  EXPECT_EQ(clock.quiet_until(), 0);
  clock.sleep_until(10);
  EXPECT_EQ(clock.quiet_until(), 500);
}

TEST(SimClock, a_run_repeats_exactly) {
  const auto run = [] {
    SimClock clock(2);
    const auto mutex = clock.make_mutex();
    std::vector<std::pair<Nanos, unsigned>> log;
    run_together(clock, 8, [&](unsigned index) {
      std::mt19937 random(index);
      for (int step = 0; step < 200; ++step) {
        clock.charge(random() % 50);
        const std::lock_guard lock(*mutex);
        const Nanos entered = clock.now();
        clock.sleep_until(entered + random() % 5);
        EXPECT_TRUE(log.empty() || log.back().first <= entered);
        log.emplace_back(clock.now(), index);
      }
    });
    return log;
  };
  EXPECT_EQ(run(), run());
}

TEST(SimClock, reports_a_lock_order_deadlock) {
  SimClock clock;
  const std::array mutexes{clock.make_mutex(), clock.make_mutex()};
  const auto cross = [&](unsigned index) {
    const std::lock_guard first(*mutexes[index]);
    clock.sleep_until(7);
    const std::lock_guard second(*mutexes[1 - index]);
  };
  EXPECT_THAT([&] { run_together(clock, 2, cross); },
              ThrowsMessage<Error>(HasSubstr("deadlock at 7 ns")));
}

TEST(SimClock, reports_a_wait_that_nobody_can_end) {
  SimClock clock;
  const auto mutex = clock.make_mutex();
  const std::lock_guard lock(*mutex);
  EXPECT_THAT([&] { clock.make_condition()->wait_until(*mutex, kNever); },
              ThrowsMessage<Error>(HasSubstr("for a condition")));
}

TEST(SimClock, fibres_that_wait_inside_catch_blocks_keep_their_own_exceptions) {
  SimClock clock;
  run_together(clock, 3, [&](unsigned index) {
    const auto rethrow_later = [&] {
      try {
        throw Error(std::to_string(index));
      } catch (const Error&) {
        clock.sleep_until(10 + index);
        throw;
      }
    };
    EXPECT_THAT(rethrow_later, ThrowsMessage<Error>(std::to_string(index)));
  });
}

template <typename T>
struct AnyClock : testing::Test {
  T clock;
};
using Clocks = testing::Types<SimClock, WallClock>;
TYPED_TEST_SUITE(AnyClock, Clocks);

TYPED_TEST(AnyClock, join_rethrows) {
  const auto thread = this->clock.spawn([] { throw InputError("mine"); });
  EXPECT_THROW(thread->join(), InputError);
}

TYPED_TEST(AnyClock, a_thread_that_is_dropped_is_waited_for) {
  bool ran = false;
  this->clock.spawn([&] {
    this->clock.sleep_until(this->clock.now() + 1000);
    ran = true;
  });
  EXPECT_TRUE(ran);
}

TYPED_TEST(AnyClock, a_wait_ends_at_its_deadline) {
  const auto mutex = this->clock.make_mutex();
  const auto condition = this->clock.make_condition();
  const Nanos deadline = deadline_after(this->clock, 1'000'000);
  const std::lock_guard lock(*mutex);
  int wakes = 0;
  for (; this->clock.now() < deadline; ++wakes) condition->wait_until(*mutex, deadline);
  EXPECT_LT(wakes, 10);
}

TYPED_TEST(AnyClock, threads_take_turns_through_a_condition) {
  const auto mutex = this->clock.make_mutex();
  const auto condition = this->clock.make_condition();
  std::string log;
  run_together(this->clock, 3, [&](unsigned index) {
    for (int round = 0; round < 3; ++round) {
      const std::lock_guard lock(*mutex);
      while (log.size() % 3 != 2 - index) condition->wait_until(*mutex, kNever);
      log += std::to_string(index);
      condition->notify_all();
    }
  });
  EXPECT_EQ(log, "210210210");
}

}  // namespace
}  // namespace omniflash
