// Conformance: the dies of driver/abi/dies.hpp, in time and in bytes.

#include "driver/abi/dies.hpp"

#include <cstring>

#include "sim/profile/log_config.hpp"
#include "tests/rtl/system/executors.hpp"

namespace omniflash::conformance {
namespace {

constexpr CardAddress kData = 64;
constexpr CardAddress kSpare = 2 * kPageBytes;
// The RTL's controller, its sweep of the timers, and the division for a suspend.
constexpr Nanos kLateNs = 300;
// From an operation's issue until the RTL has stamped it with the time.
constexpr Nanos kStampNs = 20;

class Dies : public Executors {
 protected:
  explicit Dies(const std::vector<std::string>& changes = {})
      : Executors(tiny_log_profile(changes)) {}

  Nanos start(const FlashOp& op) {
    flash.ops.write(op);
    return now();
  }

  FlashDone expect(FlashOpKind kind, Nanos at, FlashStatus status = FlashStatus::kOk) {
    const FlashDone done = await(flash.done);
    EXPECT_EQ(done.kind, kind);
    EXPECT_EQ(done.status, status);
    EXPECT_GE(now(), at);
    EXPECT_LE(now(), at + kLateNs);
    return done;
  }

  FlashDone run(const FlashOp& op, Nanos lasts, FlashStatus status = FlashStatus::kOk) {
    const FlashDone done = expect(op.kind, start(op) + lasts, status);
    EXPECT_EQ(done.plane, op.plane);
    EXPECT_EQ(done.reg, op.reg);
    return done;
  }

  // The model throws, where the RTL reports a failure. Neither does anything else.
  void expect_refusal(const FlashOp& op) {
    if (board() != nullptr) {
      EXPECT_EQ(expect(op.kind, start(op), FlashStatus::kFailed).plane, op.plane);
    } else {
      start(op);
      EXPECT_THROW(await(flash.done), std::logic_error);
    }
  }

  // Of a die's unit: its 4 KiB, and then its spare.
  static Data contents(std::uint16_t die, std::uint32_t unit) {
    Data data = noise(kPageBytes, die << 16U | unit);
    Spare spare{PageKind::kData, sim::crc32c_of(data.data(), kPageBytes), die, unit};
    spare.member_crc[kMaxStripeWidth - 2] = ~unit;
    std::ranges::copy(std::as_bytes(std::span(&spare, 1)), std::back_inserter(data));
    return data;
  }

  FlashOp stage(std::uint16_t die, std::uint32_t row, std::uint32_t unit) {
    const Data both = contents(die, row * shape.program_units() + unit);
    put(kData, std::span(both).first(kPageBytes));
    put(kSpare, std::span(both).subspan(kPageBytes));
    return load_op(die, ProgramUnit{row}, unit, kData, kSpare);
  }

  void load(std::uint16_t die, std::uint32_t row, std::uint32_t from_unit = 0) {
    for (std::uint32_t unit = from_unit; unit < shape.program_units(); ++unit) {
      run(stage(die, row, unit), timing.transfer_ns);
    }
    put(0, Data(3 * kPageBytes));
  }

  void program(std::uint16_t die, std::uint32_t row) {
    load(die, row);
    run(program_op(die, ProgramUnit{row}), timing.program_ns);
  }

  Data unload(std::uint16_t die, std::uint8_t reg, std::uint32_t unit,
              FlashStatus status = FlashStatus::kOk) {
    const FlashDone done =
        run(unload_op(die, reg, unit, kData, kSpare), timing.transfer_ns, status);
    Data both = get(kData, kPageBytes);
    std::ranges::copy(get(kSpare, sizeof(Spare)), std::back_inserter(both));
    EXPECT_EQ(std::memcmp(&done.spare, &both[kPageBytes], sizeof done.spare), 0);
    return both;
  }

  Data read(std::uint16_t die, std::uint32_t unit, FlashStatus status = FlashStatus::kOk) {
    const std::uint32_t in_page = unit % shape.sense_units();
    run(sense_op(die, 0, NandPage{unit / shape.sense_units()}, 1U << in_page),
        die_timing.partial_read_ns);
    return unload(die, 0, in_page, status);
  }

  // Its spare of zeros has the CRC of no page here.
  bool is_erased(std::uint16_t die, std::uint32_t unit) {
    read(die, unit, FlashStatus::kBadCrc);
    return get(kSpare, sizeof(Spare)) == Data(sizeof(Spare));
  }

  // Erases the second of three blocks, on the last die.
  void check_bytes_and_an_erase() {
    const std::uint16_t die = card.config().channels * card.config().planes_per_channel - 1;
    const std::uint32_t units = card.config().pages_per_block;
    for (std::uint32_t row = 0; row < 3 * units / shape.program_units(); ++row) program(die, row);
    for (std::uint32_t unit = units; unit < 2 * units; ++unit) {
      ASSERT_TRUE(read(die, unit) == contents(die, unit)) << unit;
    }
    run(erase_op(die, DieUnit{units}), timing.erase_ns);
    for (std::uint32_t unit = units; unit < 2 * units; ++unit) ASSERT_TRUE(is_erased(die, unit));
    EXPECT_TRUE(read(die, units - 1) == contents(die, units - 1));
    EXPECT_TRUE(read(die, 2 * units) == contents(die, 2 * units));
  }

  const FlashTiming timing = card.config().timing;
  const DieShape shape = sim::log_settings(card.profile()).shape;
  const DieTiming die_timing = sim::log_settings(card.profile()).timing;
  static constexpr FlashOp kErase = erase_op(7, DieUnit{0});
  static constexpr FlashOp kSuspend = pause_op(7, FlashOpKind::kSuspend);
  static constexpr FlashOp kResume = pause_op(7, FlashOpKind::kResume);
};

TEST_P(Dies, every_unit_of_a_program_comes_back_until_its_own_block_is_erased) {
  check_bytes_and_an_erase();
}

TEST_P(Dies, a_sense_is_partial_with_at_most_one_unit_of_each_plane) {
  program(3, 0);
  for (const auto& [units, is_partial] : {std::pair{0x01U, true},
                                          {0x84U, true},
                                          {0x18U, true},
                                          {0x03U, false},
                                          {0x05U, false},
                                          {0x91U, false},
                                          {0xFFU, false}}) {
    run(sense_op(3, 1, NandPage{2}, units),
        is_partial ? die_timing.partial_read_ns : timing.read_ns);
    for (std::uint32_t unit = 8; unit-- > 0;) {
      if ((units >> unit & 1U) == 0) continue;
      EXPECT_TRUE(unload(3, 1, unit) == contents(3, 16 + unit));
    }
  }
}

TEST_P(Dies, one_register_is_unloaded_while_the_other_is_sensed_or_the_die_programs) {
  program(2, 0);
  run(sense_op(2, 0, NandPage{0}, 0x12), die_timing.partial_read_ns);
  const Nanos sensed = start(sense_op(2, 1, NandPage{1}, 0x20)) + die_timing.partial_read_ns;
  EXPECT_TRUE(unload(2, 0, 1) == contents(2, 1));
  expect(FlashOpKind::kSense, sensed);
  load(2, 1);
  const Nanos programmed = start(program_op(2, ProgramUnit{1})) + timing.program_ns;
  EXPECT_TRUE(unload(2, 1, 5) == contents(2, 13));
  EXPECT_TRUE(unload(2, 0, 4) == contents(2, 4));
  expect(FlashOpKind::kProgram, programmed);
}

TEST_P(Dies, reads_between_loads_leave_the_buffer_alone) {
  program(0, 0);
  program(5, 0);
  run(stage(0, 1, 0), timing.transfer_ns);
  EXPECT_TRUE(read(0, 9) == contents(0, 9));
  EXPECT_TRUE(read(5, 9) == contents(5, 9));
  load(0, 1, 1);
  run(program_op(0, ProgramUnit{1}), timing.program_ns);
  EXPECT_TRUE(read(0, 24) == contents(0, 24));
  EXPECT_TRUE(read(0, 25) == contents(0, 25));
}

TEST_P(Dies, all_dies_erase_at_once) {
  for (std::uint16_t die = 0; die < 10; ++die) program(die, 0);
  const Nanos began = now();
  for (std::uint16_t die = 0; die < 10; ++die) start(erase_op(die, DieUnit{0}));
  for (int die = 0; die < 10; ++die) expect(FlashOpKind::kErase, began + timing.erase_ns);
  for (std::uint16_t die = 0; die < 10; ++die) EXPECT_TRUE(is_erased(die, 23));
}

TEST_P(Dies, an_unload_checks_the_crc) {
  const FlashOp first = stage(1, 0, 0);
  card.memory()[kData + 100] ^= std::byte{4};
  run(first, timing.transfer_ns);
  load(1, 0, 1);
  run(program_op(1, ProgramUnit{0}), timing.program_ns);
  read(1, 0, FlashStatus::kBadCrc);
  read(1, 1);
}

TEST_P(Dies, a_program_stops_only_at_the_end_of_a_stretch_and_goes_on_from_there) {
  const Nanos stretch = die_timing.program.every_ns;
  program(7, 0);
  load(7, 1);
  Nanos from = start(program_op(7, ProgramUnit{1}));
  for (const Nanos stretches : {1, 2}) {
    wait_until(from + stretches * stretch - (stretches == 1 ? 2 * kStampNs : stretch - kLateNs));
    start(kSuspend);
    expect(FlashOpKind::kSuspend, from + stretches * stretch + timing.suspend_ns);
    EXPECT_TRUE(read(7, stretches) == contents(7, stretches));
    from = start(kResume) + die_timing.resume_ns;
  }
  expect(FlashOpKind::kProgram, from + timing.program_ns - 3 * stretch);
  EXPECT_TRUE(read(7, 47) == contents(7, 47));
}

TEST_P(Dies, an_erase_has_its_own_stretch_and_a_suspend_waits_for_a_resume) {
  const Nanos stretch = die_timing.erase.every_ns;
  start(kErase);
  run(kSuspend, stretch + timing.suspend_ns);
  start(kResume);
  run(kSuspend, die_timing.resume_ns + stretch + timing.suspend_ns);
  expect(FlashOpKind::kErase,
         start(kResume) + die_timing.resume_ns + timing.erase_ns - 2 * stretch);
}

TEST_P(Dies, a_program_takes_all_its_suspends_and_keeps_its_bytes) {
  const Nanos stretch = die_timing.program.every_ns;
  const std::uint32_t most = die_timing.program.most;
  load(7, 0);
  Nanos from = start(program_op(7, ProgramUnit{0}));
  for (std::uint32_t suspend = 0; suspend < most; ++suspend) {
    start(kSuspend);
    expect(FlashOpKind::kSuspend, from + stretch + timing.suspend_ns);
    from = start(kResume) + die_timing.resume_ns;
  }
  expect_refusal(kSuspend);
  expect(FlashOpKind::kProgram, from + timing.program_ns - most * stretch);
  for (const std::uint32_t unit : {0, 12, 23}) EXPECT_TRUE(read(7, unit) == contents(7, unit));
}

TEST_P(Dies, a_suspend_is_too_late_in_the_last_stretch_and_on_an_idle_die) {
  const Nanos ends = start(kErase) + timing.erase_ns;
  wait_until(ends - timing.erase_ns % die_timing.erase.every_ns + kLateNs);
  run(kSuspend, 0, FlashStatus::kTooLate);
  expect(FlashOpKind::kErase, ends);
  run(kSuspend, 0, FlashStatus::kTooLate);
}

TEST_P(Dies, what_no_die_has_is_refused) {
  const std::uint32_t units = card.config().blocks_per_plane * card.config().pages_per_block;
  const std::uint32_t rows = units / shape.program_units();
  for (const FlashOp& op : {
           sense_op(10, 0, NandPage{0}, 1),
           sense_op(0, 2, NandPage{0}, 1),
           sense_op(0, 0, NandPage{0}, 0),
           sense_op(0, 0, NandPage{0}, 0x100),
           sense_op(0, 0, NandPage{0}, 0x10001),
           sense_op(0, 0, NandPage{0}, 0x80000001),
           sense_op(0, 0, NandPage{units / 8}, 1),
           load_op(0, ProgramUnit{rows}, 0, kData, kSpare),
           load_op(0, ProgramUnit{1U << 29U}, 0, kData, kSpare),
           erase_op(0, DieUnit{units}),
           erase_op(0, DieUnit{units - 1}),
           FlashOp{FlashOpKind::kCopyback},
           FlashOp{FlashOpKind::kUnloadSpare},
       }) {
    expect_refusal(op);
  }
  program(9, rows - 2);
  program(9, rows - 1);
  EXPECT_TRUE(read(9, units - 1) == contents(9, units - 1));
}

TEST_P(Dies, a_register_gives_each_sensed_unit_once_and_is_then_free) {
  program(4, 0);
  expect_refusal(unload_op(4, 0, 0, kData, kSpare));
  const Nanos sensed = start(sense_op(4, 0, NandPage{0}, 0x11)) + die_timing.partial_read_ns;
  expect_refusal(unload_op(4, 0, 0, kData, kSpare));
  expect(FlashOpKind::kSense, sensed);
  for (const std::uint32_t unit : {1, 16, 64}) expect_refusal(unload_op(4, 0, unit, kData, kSpare));
  unload(4, 0, 0);
  expect_refusal(unload_op(4, 0, 0, kData, kSpare));
  expect_refusal(sense_op(4, 0, NandPage{1}, 1));
  EXPECT_TRUE(unload(4, 0, 4) == contents(4, 4));
  EXPECT_TRUE(read(4, 8) == contents(4, 8));
}

TEST_P(Dies, a_program_needs_all_its_loads_in_order_and_at_its_own_address) {
  expect_refusal(stage(0, 0, 1));
  run(stage(1, 0, 0), timing.transfer_ns);
  expect_refusal(stage(1, 1, 1));
  run(stage(2, 0, 0), timing.transfer_ns);
  expect_refusal(program_op(2, ProgramUnit{0}));
  load(3, 0);
  expect_refusal(program_op(3, ProgramUnit{1}));
  load(4, 0);
  expect_refusal(stage(4, 0, shape.program_units()));
}

TEST_P(Dies, a_die_does_one_thing_at_a_time_and_only_senses_in_a_suspend) {
  const Nanos loaded = start(stage(2, 0, 0)) + timing.transfer_ns;
  for (const FlashOp& op : {sense_op(2, 0, NandPage{0}, 1), erase_op(2, DieUnit{48}),
                            load_op(7, ProgramUnit{0}, 0, kData, kSpare)}) {
    expect_refusal(op);
  }
  expect(FlashOpKind::kLoad, loaded);
  expect_refusal(kResume);
  const Nanos stops = start(kErase) + die_timing.erase.every_ns + timing.suspend_ns;
  for (const FlashOp& op : {stage(7, 2, 0), sense_op(7, 0, NandPage{6}, 1), kErase, kResume}) {
    expect_refusal(op);
  }
  start(kSuspend);
  expect(FlashOpKind::kSuspend, stops);
  for (const FlashOp& op : {stage(7, 2, 0), kErase}) expect_refusal(op);
  EXPECT_TRUE(is_erased(7, 48));
}

// Four planes of 8 KiB pages, in programs of four.
class WideDies : public Dies {
 protected:
  WideDies()
      : Dies({"planes_per_die=4", "planes_per_channel=8", "page_bytes=8KiB", "pages_per_program=4",
              "pages_per_block=4", "buffer_bytes=4MiB", "program_suspends=1", "erase_suspends=2",
              "erase_suspend_every_us=0"}) {}
};

TEST_P(WideDies, keep_their_bytes) { check_bytes_and_an_erase(); }

TEST_P(WideDies, have_their_own_partial_senses) {
  run(sense_op(0, 0, NandPage{0}, 0x96), die_timing.partial_read_ns);
  run(sense_op(0, 1, NandPage{0}, 0xC0), timing.read_ns);
}

TEST_P(WideDies, with_no_stretches_stop_at_once_but_only_so_often) {
  for (int erase = 0; erase < 2; ++erase) {
    Nanos from = start(kErase);
    for (int suspend = 0; suspend < 2; ++suspend) {
      wait_until(from + 123'456);
      run(kSuspend, timing.suspend_ns);
      from = start(kResume) + die_timing.resume_ns;
    }
    expect_refusal(kSuspend);
    expect(FlashOpKind::kErase, from + timing.erase_ns - 2 * 123'456 - kStampNs);
  }
  load(7, 0);
  start(program_op(7, ProgramUnit{0}));
  run(kSuspend, die_timing.program.every_ns + timing.suspend_ns);
  start(kResume);
  expect_refusal(kSuspend);
}

// One plane of 4 KiB pages with one register, and no suspension.
class PlainDies : public Dies {
 protected:
  PlainDies()
      : Dies({"planes_per_die=1", "planes_per_channel=2", "page_bytes=4KiB", "pages_per_program=1",
              "pages_per_block=5", "registers=1", "suspend=false"}) {}
};

TEST_P(PlainDies, keep_their_bytes) { check_bytes_and_an_erase(); }

TEST_P(PlainDies, have_no_second_register) { expect_refusal(sense_op(0, 1, NandPage{0}, 1)); }

TEST_P(PlainDies, cannot_be_suspended) {
  const Nanos ends = start(kErase) + timing.erase_ns;
  expect_refusal(kSuspend);
  expect(FlashOpKind::kErase, ends);
}

// Only the RTL has a bus that can fail, or an erase that takes time to move.
class RtlDies : public Dies {
 protected:
  RtlDies() : Dies({"erase_us=0.001"}) {}

  CardAddress spare_of(std::uint32_t unit) const {
    return card.layout().nand_spares + unit * sizeof(Spare);
  }
  FlashStatus erase() {
    start(erase_op(0, DieUnit{0}));
    return await(flash.done).status;
  }
};

TEST_P(RtlDies, a_load_that_the_bus_fails_fails_its_program_and_no_later_one) {
  board()->bus().fail(kData, 1);
  run(stage(0, 0, 0), timing.transfer_ns, FlashStatus::kFailed);
  board()->bus().fail(0, 0);
  load(0, 0, 1);
  run(program_op(0, ProgramUnit{0}), timing.program_ns, FlashStatus::kFailed);
  program(0, 1);
}

TEST_P(RtlDies, an_unload_that_the_bus_fails_has_no_header) {
  program(0, 0);
  board()->bus().fail(card.layout().nand_pages, 1);
  run(sense_op(0, 0, NandPage{0}, 3), timing.read_ns);
  const FlashOp first = unload_op(0, 0, 0, kData, kSpare);
  EXPECT_EQ(run(first, timing.transfer_ns, FlashStatus::kFailed).spare.kind, PageKind::kErased);
  EXPECT_TRUE(unload(0, 0, 1) == contents(0, 1));
}

TEST_P(RtlDies, an_erase_ends_only_with_its_last_spare_and_fails_with_any) {
  program(0, 0);
  program(0, 1);
  EXPECT_EQ(erase(), FlashStatus::kOk);
  EXPECT_TRUE(get(spare_of(0), 48 * sizeof(Spare)) == Data(48 * sizeof(Spare)));
  board()->bus().fail(spare_of(20), 1);
  EXPECT_EQ(erase(), FlashStatus::kFailed);
  board()->bus().fail(0, 0);
  EXPECT_EQ(erase(), FlashStatus::kOk);
}

// The blocks of the 2 TB profiles, whose spares take over 100 us to zero.
class LargeDies : public Dies {
 protected:
  LargeDies() : Dies({"pages_per_block=1536"}) {}
};

TEST_P(LargeDies, an_erase_holds_up_no_transfer) {
  program(1, 0);
  const Nanos ends = start(kErase) + timing.erase_ns;
  for (std::uint32_t unit = 0; unit < 3; ++unit) EXPECT_TRUE(read(1, unit) == contents(1, unit));
  expect(FlashOpKind::kErase, ends);
}

INSTANTIATE_TEST_SUITE_P(Conformance, Dies, both_backends(), backend_name);
INSTANTIATE_TEST_SUITE_P(Conformance, WideDies, both_backends(), backend_name);
INSTANTIATE_TEST_SUITE_P(Conformance, PlainDies, both_backends(), backend_name);
INSTANTIATE_TEST_SUITE_P(Conformance, LargeDies, both_backends(), backend_name);
INSTANTIATE_TEST_SUITE_P(Faults, RtlDies, testing::Values("rtl"), backend_name);

}  // namespace
}  // namespace omniflash::conformance
