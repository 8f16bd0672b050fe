// Faults x places x moments. One fault must give the right data, and two the right data or an
// error. The journal is a place too: see tests/host/durability.
#include <gtest/gtest.h>

#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/map.hpp"
#include "tests/hls/durability/rig.hpp"

namespace omniflash::test {
namespace {

enum class Place { kData, kParity, kDataSpare, kParitySpare, kCheckpoint };
constexpr Place kPlaces[] = {Place::kData, Place::kParity, Place::kDataSpare, Place::kParitySpare,
                             Place::kCheckpoint};

enum class Moment { kRead, kFlush, kGc, kRegeneration, kRecovery, kRecoveryBySpares, kOffload };
constexpr const char* kMomentNames[] = {
    "read", "flush", "gc", "regeneration", "recovery", "recovery_by_spares", "offload"};

struct Injury {
  Fault fault;
  Place place;
};

// Stripe 0 is the one that is damaged, and other work keeps away from it.
constexpr std::uint32_t kDataPages = 3;
constexpr std::uint32_t kParity = 3;

std::optional<std::uint64_t> checkpoint_over(Rig& rig, std::uint32_t position) {
  const ftl::Ftl& ftl = rig.ftl();
  const std::uint64_t page = locate(rig.card(), 0, position);
  const ftl::PlaneId plane(static_cast<ftl::PlaneId>(page / ftl.pages_per_plane));
  const auto section = section_of(ftl, static_cast<ftl::PhysicalPage>(page % ftl.pages_per_plane));
  Line places;
  std::memcpy(&places, &rig.card().memory()[line_of(place_address(ftl, plane, section.number))],
              sizeof places);
  const ftl::PhysicalPage found = find_checkpoint(ftl, plane, section, places);
  if (found == ftl::kUnmapped) return std::nullopt;
  return drive_page(ftl, plane, found);
}

const ftl::Plane& plane_of(Rig& rig, std::uint32_t position) {
  return rig.ftl().planes[locate(rig.card(), 0, position) / rig.ftl().pages_per_plane];
}

// Flash has two versions of the stripe, and checkpoint pages over the newer.
std::unique_ptr<Rig> prepare(Moment moment) {
  auto rig = std::make_unique<Rig>(
      tiny_profile({"blocks_per_plane=14", "export_share=0.3", "flush_share=0"}), "ttflash");
  rig->recover();
  rig->write_all();
  rig->write(0, kDataPages);
  rig->settle();
  std::mt19937_64 random(1);
  const auto ready = [&] {
    if (!checkpoint_over(*rig, 0) || !checkpoint_over(*rig, 1)) return false;
    return moment != Moment::kRegeneration || (plane_of(*rig, 2).array == ftl::ArrayUse::kErase &&
                                               ftl::count_of(rig->ftl().groups[0].collecting) == 1);
  };
  if (!rig->work(random, 2000, kDataPages, ready)) throw Error("the moment never came");
  return rig;
}

void inflict(Rig& rig, Injury injury, std::uint32_t data_position) {
  const bool in_spare = injury.place == Place::kDataSpare || injury.place == Place::kParitySpare;
  const bool in_parity = injury.place == Place::kParity || injury.place == Place::kParitySpare;
  const std::uint64_t page = injury.place == Place::kCheckpoint
                                 ? checkpoint_over(rig, data_position).value()
                                 : locate(rig.card(), 0, in_parity ? kParity : data_position);
  damage(rig.card(), page, injury.fault, in_spare ? Part::kSpare : Part::kPage);
}

void collect_stripe(Rig& rig) {
  const auto pages = [&] {
    return std::array{locate(rig.card(), 0, 0), locate(rig.card(), 0, 1),
                      locate(rig.card(), 0, kParity)};
  };
  const auto before = pages();
  unsigned moved = 0;
  std::mt19937_64 random(2);
  EXPECT_TRUE(rig.work(random, 5000, kDataPages, [&] {
    for (unsigned i = 0; i < before.size(); ++i) moved |= pages()[i] != before[i] ? 1U << i : 0;
    return moved == 7;
  }));
}

// The page behind the erase is to be rebuilt, so the read fetches all the others.
void read_around_collection(Rig& rig) {
  const std::uint32_t parity_plane = locate(rig.card(), 0, kParity) / rig.ftl().pages_per_plane;
  bool parity_was_read = false;
  rig.nand().observe([&](const FlashOp& op) {
    parity_was_read |= op.kind == FlashOpKind::kSense && op.plane == parity_plane &&
                       drive_page(rig.ftl(), ftl::PlaneId{op.plane}, ftl::PhysicalPage{op.page}) ==
                           locate(rig.card(), 0, kParity);
  });
  rig.read(2);
  rig.nand().observe({});
  EXPECT_TRUE(parity_was_read);
}

void restart(std::unique_ptr<Rig>& rig, bool by_spares) {
  EXPECT_EQ(rig->wrong_pages, 0U);
  rig = std::make_unique<Rig>(*rig, 1);
  if (by_spares) {
    std::fill_n(rig->card().tables().checkpoints, block_count(rig->ftl().config),
                ftl::CheckpointPlace{});
  }
  rig->recover();
}

std::unique_ptr<Rig> live_through(Moment moment, std::initializer_list<Injury> injuries) {
  std::unique_ptr<Rig> rig = prepare(moment);
  std::uint32_t position = 0;
  for (const Injury& injury : injuries) inflict(*rig, injury, position++);
  if (moment == Moment::kRead) rig->read(0, kDataPages);
  if (moment == Moment::kOffload) rig->offload(0, kDataPages);
  if (moment == Moment::kFlush) rig->write(2);
  if (moment == Moment::kFlush) rig->settle();
  if (moment == Moment::kGc) collect_stripe(*rig);
  if (moment == Moment::kRegeneration) read_around_collection(*rig);
  if (moment == Moment::kRecovery) restart(rig, false);
  if (moment == Moment::kRecoveryBySpares) restart(rig, true);
  return rig;
}

// No read meets bad parity, so it waits for a scrub, or for this: what `check --repair` does.
void repair_audited(Rig& rig) {
  rig.request_repairs(rig.audit().damaged_stripes);
  rig.settle();
}

std::string describe(Injury injury) {
  return "fault " + std::to_string(static_cast<int>(injury.fault)) + " in place " +
         std::to_string(static_cast<int>(injury.place));
}

std::vector<Injury> all_injuries() {
  std::vector<Injury> injuries;
  for (const Fault fault : kFaults) {
    for (const Place place : kPlaces) injuries.push_back({fault, place});
  }
  return injuries;
}

class FaultMatrix : public testing::TestWithParam<int> {
 protected:
  Moment moment() const { return static_cast<Moment>(GetParam()); }
};

TEST_P(FaultMatrix, one_fault_gives_the_right_data_and_is_repaired) {
  for (const Injury injury : all_injuries()) {
    SCOPED_TRACE(describe(injury));
    std::unique_ptr<Rig> rig = live_through(moment(), {injury});
    EXPECT_TRUE(rig->audit().lost_pages.empty());
    rig->read_all();
    rig->settle();
    if (injury.place == Place::kParity || injury.place == Place::kParitySpare) repair_audited(*rig);
    expect_whole(*rig);
    restart(rig, false);
    expect_whole(*rig);
  }
}

TEST_P(FaultMatrix, two_faults_give_the_right_data_or_an_error) {
  const CutSample sample(8);
  std::uint64_t number = GetParam() * 1000;
  std::uint64_t errors = 0;
  for (const Injury first : all_injuries()) {
    for (const Injury second : all_injuries()) {
      if (!sample.takes(++number)) continue;
      SCOPED_TRACE(describe(first) + ", " + describe(second) + ": " + sample.replay(number));
      std::unique_ptr<Rig> rig = live_through(moment(), {first, second});
      rig->settle();
      const std::size_t lost = rig->audit().lost_pages.size();
      EXPECT_EQ(rig->read_all(), lost);
      errors += lost;
      restart(rig, false);
      EXPECT_LE(rig->read_all(), lost);
      // Writing a lost page ends the matter.
      rig->write(0, kDataPages);
      rig->settle();
      // Recovery may have taken a misdirected spare for its twin, in another stripe.
      if (moment() == Moment::kRecoveryBySpares) repair_audited(*rig);
      rig->failed_reads = 0;
      expect_whole(*rig);
    }
  }
  EXPECT_TRUE(errors != 0 || sample.only != 0);
}

INSTANTIATE_TEST_SUITE_P(At, FaultMatrix, testing::Range<int>(0, std::size(kMomentNames)),
                         [](const auto& test) { return std::string(kMomentNames[test.param]); });

}  // namespace
}  // namespace omniflash::test
