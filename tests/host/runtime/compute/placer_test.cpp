#include "host/runtime/placement/placer.hpp"

#include <gtest/gtest.h>

#include "sim/clock/sim_clock.hpp"

namespace omniflash::placement {
namespace {

constexpr std::uint64_t kBytes = 200'000;
constexpr Residency kOnHost{kBytes, 0, 0};
constexpr Residency kOnDevice{0, kBytes, 0};
constexpr Residency kStored{0, 0, kBytes};

// Plays a machine whose every stage takes a set time for kBytes.
struct PlacerTest : testing::Test {
  void pass(Booking& booking, Station station, Nanos time) {
    const Nanos start = clock.now();
    clock.sleep_until(start + time);
    placer.moved(booking, station, {start, clock.now()});
  }

  void play(Booking& booking) {
    const Nanos start = clock.now();
    const Residency cached = booking.cached;
    const bool host = booking.side == Side::kHost;
    if (cached.storage_bytes != 0) pass(booking, kStorage, storage_ns);
    if (host && cached.host_bytes == 0) pass(booking, kFetch, link_ns);
    if (!host && cached.host_bytes != 0) pass(booking, kSend, link_ns);
    if (host && cached.storage_bytes != 0) placer.read_to_host(booking, {start, clock.now()});
    clock.sleep_until(clock.now() + (host ? host_ns : device_ns));
    placer.executed(booking, host ? host_ns : device_ns, 0, host ? 0 : 1);
    placer.finish(booking, host ? host_ns : feed_ns);
  }

  void teach() {
    for (const Residency& cached : {kOnHost, kOnDevice, kStored}) {
      for (const Side side : {Side::kHost, Side::kDevice}) {
        Booking booking;
        placer.book(side, history, cached, booking);
        play(booking);
      }
    }
  }

  // How many of `count` parts, one at a time, go to the device.
  unsigned offloaded(const Residency& cached, unsigned count) {
    unsigned on_device = 0;
    for (unsigned part = 0; part < count; ++part) {
      Booking booking;
      on_device += placer.decide_part(history, cached, 0, booking).side == Side::kDevice;
      play(booking);
    }
    return on_device;
  }

  // The same for parts that all come at once.
  unsigned offloaded_of_burst(const Residency& cached, unsigned count) {
    std::vector<Booking> bookings(count);
    unsigned on_device = 0;
    for (Booking& booking : bookings) {
      on_device += placer.decide_part(history, cached, 0, booking).side == Side::kDevice;
    }
    for (Booking& booking : bookings) placer.finish(booking, 0);
    return on_device;
  }

  Decision dynamic(const Residency& cached, unsigned queue_length) {
    return placer.decide_range(Placement::kDynamic, history, cached, 1, queue_length);
  }

  sim::SimClock clock{2};
  Placer placer{clock, true};
  History history;
  Nanos storage_ns = 40'000;
  Nanos link_ns = 60'000;
  Nanos host_ns = 100'000;
  Nanos device_ns = 20'000;
  Nanos feed_ns = 10'000;
};

TEST_F(PlacerTest, dynamic_has_the_terms_of_equation_one) {
  teach();
  const Decision made = dynamic({kBytes / 2, kBytes * 3 / 10, kBytes / 5}, 3);
  EXPECT_NEAR(made.host.link, 0.3 * 60'000, 1);
  EXPECT_NEAR(made.host.storage, 0.2 * (40'000 + 60'000), 1);
  EXPECT_EQ(made.host.queue, 0);
  EXPECT_NEAR(made.host.execute, 100'000, 1);
  EXPECT_NEAR(made.device.link, 0.5 * 60'000, 1);
  EXPECT_NEAR(made.device.storage, 0.2 * 40'000, 1);
  EXPECT_NEAR(made.device.queue, 3 * 20'000, 1);
  EXPECT_NEAR(made.device.execute, 20'000, 1);
}

TEST_F(PlacerTest, dynamic_gives_a_tie_to_the_host) {
  link_ns = 50'000;
  device_ns = 25'000;
  teach();
  EXPECT_EQ(dynamic(kOnHost, 0).side, Side::kDevice);
  EXPECT_EQ(dynamic(kOnHost, 1).device.total(), dynamic(kOnHost, 1).host.total());
  EXPECT_EQ(dynamic(kOnHost, 1).side, Side::kHost);
}

TEST_F(PlacerTest, ratio_and_an_untaught_dynamic_follow_the_cached_bytes) {
  for (const Placement placement : {Placement::kRatio, Placement::kDynamic}) {
    const auto side = [&](const Residency& cached) {
      return placer.decide_range(placement, history, cached, 1, 0).side;
    };
    EXPECT_EQ(side({3, 2, 100}), Side::kHost);
    EXPECT_EQ(side({2, 3, 0}), Side::kDevice);
    EXPECT_EQ(side(kStored), Side::kDevice);
  }
}

TEST_F(PlacerTest, auto_risks_one_part_on_a_device_that_it_has_not_measured) {
  EXPECT_EQ(offloaded_of_burst(kStored, 20), 1);
}

TEST_F(PlacerTest, auto_shares_a_burst_in_proportion_to_the_sides_speeds) {
  teach();
  // Two cores finish a part every 50 µs, and the link brings the device one every 60.
  EXPECT_NEAR(offloaded_of_burst(kOnHost, 110), 50, 2);
}

TEST_F(PlacerTest, auto_does_not_offload_what_costs_a_busy_host_more_than_it_saves) {
  feed_ns = host_ns + 1;
  device_ns = 50'000;
  teach();
  EXPECT_EQ(offloaded_of_burst(kOnHost, 110), 0);
}

TEST_F(PlacerTest, auto_probes_cheaply_and_finds_a_side_that_has_become_faster) {
  device_ns = 200'000;
  teach();
  const unsigned probes = offloaded(kOnHost, 1000);
  EXPECT_GT(probes, 0);
  EXPECT_LT(probes * (link_ns + device_ns), 1000 * host_ns / 40);
  device_ns = 20'000;
  offloaded(kOnHost, 600);
  EXPECT_GT(offloaded(kOnHost, 100), 95);
}

TEST_F(PlacerTest, pauses_between_requests_do_not_pay_for_probes) {
  device_ns = 20 * host_ns;
  teach();
  unsigned probes = 0;
  for (unsigned request = 0; request < 110; ++request) {
    clock.sleep_until(clock.now() + 1'000'000'000);
    probes += offloaded(kOnHost, 20);
  }
  EXPECT_EQ(probes, 2);
}

TEST_F(PlacerTest, a_later_placer_decides_by_what_an_earlier_one_learned) {
  const WorkKind kind{KernelId::kCrc32c, {1, 2, 3, 0xFFFFFFFF}};
  const std::shared_ptr<History> first = placer.history(kind);
  EXPECT_TRUE(placer.learned().empty());
  for (unsigned part = 0; part < 4; ++part) {
    Booking booking;
    placer.decide_part(*first, kOnHost, 0, booking);
    play(booking);
  }
  std::vector<std::vector<double>> rows = placer.learned();
  rows.insert(rows.end(), {{}, {9, 1, 1, 1, 1, 1, 1}, std::vector<double>(rows.back().size(), -1)});
  Placer later{clock, true};
  later.recall(rows);
  Booking booking;
  const Decision made = later.decide_part(*later.history(kind), kOnHost, 0, booking);
  EXPECT_EQ(made.reason, Reason::kFaster);
  EXPECT_NEAR(made.host.total(), host_ns, 1);
  EXPECT_NEAR(made.device.total(), link_ns + device_ns, 1);
}

TEST_F(PlacerTest, a_delay_that_no_term_shows_is_expected_but_does_not_sway_the_choice) {
  teach();
  constexpr Nanos kHiddenNs = 5'000'000;
  Decision decision;
  for (unsigned part = 0; part < 10; ++part) {
    Booking booking;
    decision = placer.decide_part(history, kOnHost, 0, booking);
    clock.sleep_until(clock.now() + kHiddenNs);
    play(booking);
  }
  EXPECT_EQ(decision.side, Side::kDevice);
  EXPECT_NEAR(decision.chosen().total(), link_ns + device_ns, 10);
  EXPECT_NEAR(decision.expected(), link_ns + device_ns + kHiddenNs, 10);
}

TEST(Fit, finds_a_plane_and_follows_it_when_it_moves) {
  Fit<32> fit;
  for (const double slope : {2.0, -1.0}) {
    for (unsigned step = 0; step < 500; ++step) {
      const double first = step * 37 % 100 * 1000;
      const double second = step % 8 * 10'000;
      fit.add({first, second}, 50'000 + slope * first + second / 2);
    }
    EXPECT_NEAR(fit.at({90'000, 0}), 50'000 + slope * 90'000, 2000);
  }
}

}  // namespace
}  // namespace omniflash::placement
