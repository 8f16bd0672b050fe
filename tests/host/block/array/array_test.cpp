#include <gmock/gmock.h>

#include "host/kernels/crc32c.hpp"
#include "tests/host/block/array/rig.hpp"

namespace omniflash::array::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Nanos kMillisecond = 1'000'000;

std::string refusal(Rig& rig, const std::vector<Disk>& offered) {
  rig.array.reset();
  const std::uint64_t before = rig.power.pages_left;
  try {
    rig.open(offered);
  } catch (const InputError& error) {
    EXPECT_EQ(rig.power.pages_left, before) << "a drive was written";
    return error.what();
  }
  return "opened";
}

TEST(ArrayLayout, is_left_symmetric) {
  Rig rig(4, 1, 4);
  rig.open();
  for (int page = 0; page < 12; ++page)
    rig.array->write(page * kPageBytes, Bytes(1, std::byte(page)));
  const int expected[4][4] = {
      {0, 1, 2, 0 ^ 1 ^ 2}, {4, 5, 3 ^ 4 ^ 5, 3}, {8, 6 ^ 7 ^ 8, 6, 7}, {9 ^ 10 ^ 11, 9, 10, 11}};
  for (unsigned at = 0; at < 16; ++at) {
    const std::byte found = rig.drives[at % 4]->bytes[rig.layout.drive_page(at / 4) * kPageBytes];
    EXPECT_EQ(int(found), expected[at / 4][at % 4]) << at;
  }
}

TEST(Array, matches_a_byte_array_whole_and_with_any_member_gone) {
  for (const unsigned count : {3U, 7U}) {
    for (unsigned gone = 0; gone <= count; ++gone) {
      Rig rig(count, 3, 8);
      rig.open();
      rig.fill();
      rig.open(only(gone));
      for (int turn = 0; turn < 30; ++turn) {
        const std::size_t offset = rig.power.random() % rig.model.size();
        const std::size_t bytes = rig.power.random() % (rig.model.size() - offset + 1) >> turn % 9;
        rig.write(offset, bytes);
        rig.array->trim(offset + bytes / 3, bytes / 2);
        std::fill_n(&rig.model[offset + bytes / 3], bytes / 2, std::byte{});
        ASSERT_TRUE(std::ranges::equal(rig.read(offset, bytes),
                                       std::span(rig.model).subspan(offset, bytes)));
      }
      EXPECT_TRUE(rig.matches_model());
      EXPECT_EQ(rig.parity_is_right(), gone == count);
    }
  }
}

TEST(Array, writes_to_parts_of_one_page_do_not_undo_each_other) {
  Rig rig;
  rig.open();
  std::vector<std::unique_ptr<Thread>> threads(40);
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = rig.power.clock.spawn([&, i] { rig.write(i * 700, 700); });
  }
  for (const auto& thread : threads) thread->join();
  EXPECT_TRUE(rig.matches_model());
  EXPECT_TRUE(rig.parity_is_right());
}

TEST(Array, trims_free_the_drives_pages_and_a_rebuild_keeps_the_holes) {
  Rig rig(3, 16, 4);
  rig.open();
  rig.fill();
  rig.array->trim(0, rig.model.size());
  std::ranges::fill(rig.model, std::byte{});
  rig.write(0, 16 * kPageBytes);
  rig.drives[2] = rig.blank();
  rig.open();
  rig.finish_rebuild();
  for (const auto& drive : rig.drives) drive->flushes = 0;
  rig.array->flush();
  for (unsigned i = 0; i < 3; ++i) {
    const auto& mapped = rig.drives[i]->mapped;
    EXPECT_EQ(std::distance(mapped.lower_bound(rig.layout.first_page), mapped.end()),
              i == 1 ? 0 : 16);
    EXPECT_EQ(rig.drives[i]->flushes, 1U);
  }
  EXPECT_TRUE(rig.matches_model());
  EXPECT_THROW(rig.array->trim(1, ~std::uint64_t{0}), block::RequestError);
}

TEST(Array, a_busy_read_is_rebuilt_and_with_two_busy_waits_for_the_shorter) {
  Rig rig;
  rig.open();
  rig.fill();
  const auto milliseconds_with = [&](Nanos wanted_ms, Nanos other_ms) {
    rig.wait(100 * kMillisecond);
    const Nanos start = rig.power.clock.now();
    rig.drives[0]->busy_until = start + wanted_ms * kMillisecond;
    rig.drives[2]->busy_until = start + other_ms * kMillisecond;
    EXPECT_EQ(std::memcmp(rig.read(0, kPageBytes).data(), rig.model.data(), kPageBytes), 0);
    return (rig.power.clock.now() - start) / kMillisecond;
  };
  EXPECT_EQ(milliseconds_with(50, 0), 0U);
  EXPECT_EQ(milliseconds_with(50, 7), 7U);
  EXPECT_EQ(milliseconds_with(5, 70), 5U);
  EXPECT_EQ(rig.array->status().counts.busy_reads, 2U);
}

TEST(Array, drives_take_turns_at_gc_while_there_is_parity_to_spare) {
  Rig rig;
  rig.drives[1]->wanted_window_us = 9000;
  rig.open();
  rig.wait(kMillisecond);
  for (unsigned i = 0; i < 4; ++i) {
    const GcWindow& window = rig.drives[i]->window;
    EXPECT_EQ(std::tuple(window.window_us, window.drives, window.position), std::tuple(9000, 4, i));
  }
  rig.array->fail(3);
  rig.wait(1000 * kMillisecond);
  EXPECT_EQ(rig.drives[0]->window.drives, 0);
}

TEST(ArrayRota, a_dynamic_window_grows_by_steps_and_halves_when_two_drives_are_busy) {
  Rota rota(Windows::kDynamic, 4, 100'000, 0);
  Nanos now = 0;
  const auto after = [&](unsigned reviews, unsigned refusals) {
    for (; reviews != 0; --reviews) {
      now = rota.next_review();
      const auto turn = [&] {
        return rota.window_for(0, now).elapsed_ns / 1000 / rota.window_us();
      };
      const Nanos turn_before = turn();
      rota.note_refusals(refusals);
      rota.review(now);
      EXPECT_EQ(turn(), turn_before);
    }
    return rota.window_us();
  };
  EXPECT_EQ(after(20, 1), 300'000U);
  EXPECT_EQ(after(1, 2), 150'000U);
  EXPECT_EQ(after(5, 2), 100'000U);
  EXPECT_EQ(after(500, 0), 800'000U);
}

TEST(Array, a_bad_page_is_written_again_and_a_dead_drive_is_dropped) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.drives[0]->unreadable.insert(rig.layout.first_page);
  EXPECT_TRUE(rig.matches_model());
  EXPECT_TRUE(rig.drives[0]->unreadable.empty());
  EXPECT_EQ(rig.state(), "healthy");
  rig.drives[1]->dead = true;
  EXPECT_TRUE(rig.matches_model());
  EXPECT_EQ(rig.state(), "degraded");
  EXPECT_THAT(rig.warnings, HasSubstr("member 1, b, is out of the array (no answer)"));
  EXPECT_THAT([&] { rig.array->fail(2); }, ThrowsMessage<InputError>(HasSubstr("cannot spare c")));
}

TEST(Array, stops_at_a_second_loss_and_opens_again_when_that_drive_is_back) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.array->fail(1);
  rig.drives[0]->dead = true;
  EXPECT_THROW(rig.array->write(0, rig.noise(6 * kPageBytes)), Error);
  EXPECT_EQ(rig.state(), "failed");
  EXPECT_THROW(rig.read(0, 1), Error);
  rig.array->close();
  rig.drives[0]->dead = false;
  rig.open(only(1));
  rig.write(0, 6 * kPageBytes);
  EXPECT_TRUE(rig.matches_model());
}

TEST(Array, a_rebuild_resumes_near_where_it_was_cut) {
  Rig rig(3, 16, 160, 1);
  rig.options.rebuild_bytes_per_s = 1 << 20U;
  rig.open();
  rig.fill();
  rig.drives[1] = rig.blank();
  rig.open();
  rig.wait(6500 * kMillisecond);
  EXPECT_THAT(refusal(rig, rig.offer_all(only(0))), HasSubstr("member 1 is not yet rebuilt"));
  rig.drives[0]->read_pages = 0;
  rig.open();
  rig.finish_rebuild();
  EXPECT_NEAR(rig.drives[0]->read_pages, 3 * 256, 60);
  rig.open(only(0));
  EXPECT_TRUE(rig.matches_model());
}

TEST(Array, a_rebuild_waits_at_a_stripe_that_is_lost_until_it_is_written) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.array->close();
  rig.drives[0]->unreadable.insert(rig.layout.drive_page(5));
  rig.drives[1] = rig.blank();
  rig.open();
  rig.finish_rebuild();
  EXPECT_THAT(rig.array->status().rebuild_failure, HasSubstr("24576 bytes at offset 122880"));
  rig.write(122880, 24576);
  rig.wait(2000 * kMillisecond);
  EXPECT_EQ(rig.state(), "healthy");
  EXPECT_TRUE(rig.parity_is_right());
}

TEST(Array, a_torn_record_is_not_made_whole_by_the_next_one_in_its_slot) {
  Rig rig(3, 1, 3, 1);
  rig.open();
  rig.fill();
  const RamDrive data_before = *rig.drives[0];
  const RamDrive parity_before = *rig.drives[2];
  rig.array->trim(0, kPageBytes);
  rig.array.reset();
  // As if the cut came when all of the record was in the log but its page of zeros.
  const auto put_back = [&](std::uint64_t page) {
    const std::size_t at = page * kPageBytes;
    std::copy_n(&parity_before.bytes[at], kPageBytes, &rig.drives[2]->bytes[at]);
  };
  *rig.drives[0] = data_before;
  put_back(2);
  put_back(rig.layout.first_page);
  rig.open();
  EXPECT_TRUE(rig.matches_model());
  rig.array.reset();
  rig.drives[2]->write(2 * kPageBytes, Bytes(kPageBytes));
  rig.open();
  EXPECT_TRUE(rig.matches_model());
}

TEST(Array, check_counts_wrong_rows_and_repairs_their_parity) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.drives[rig.layout.parity_drive(7)]->bytes[rig.layout.drive_page(7) * kPageBytes + 5000] ^=
      std::byte{1};
  EXPECT_EQ(rig.array->check(false, [](double) {}), 1U);
  EXPECT_EQ(rig.array->check(true, [](double) {}), 1U);
  EXPECT_TRUE(rig.parity_is_right());
  EXPECT_TRUE(rig.matches_model());
}

TEST(Array, check_reads_a_busy_drive_itself_and_writes_only_to_repair) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.drives[rig.layout.parity_drive(7)]->bytes[rig.layout.drive_page(7) * kPageBytes] ^=
      std::byte{1};
  rig.drives[1]->unreadable.insert(rig.layout.drive_page(2));
  rig.drives[3]->busy_until = rig.power.clock.now() + 50 * kMillisecond;
  const std::uint64_t before = rig.power.pages_left;
  EXPECT_EQ(rig.array->check(false, [](double) {}), 2U);
  EXPECT_EQ(rig.power.pages_left, before) << "a drive was written";
  EXPECT_EQ(rig.array->check(true, [](double) {}), 2U);
  EXPECT_EQ(rig.array->check(false, [](double) {}), 0U);
  EXPECT_TRUE(rig.matches_model());
}

TEST(Array, a_recovery_does_not_undo_a_repair) {
  Rig rig;
  rig.open();
  rig.write(0, kPageBytes);
  rig.drives[1]->bytes[rig.layout.first_page * kPageBytes] ^= std::byte{1};
  EXPECT_EQ(rig.array->check(true, [](double) {}), 1U);
  rig.open();
  EXPECT_TRUE(rig.parity_is_right());
}

TEST(ArrayAssembly, a_forgotten_member_is_stale_only_after_a_write) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.array->close();
  rig.open(only(2));
  EXPECT_TRUE(rig.matches_model());
  rig.array->close();
  rig.open();
  EXPECT_EQ(rig.state(), "healthy");
  rig.open(only(2));
  rig.fill();
  EXPECT_THAT(refusal(rig, rig.offer_all()), HasSubstr("c is stale"));
  std::vector<Disk> offered = rig.offer_all();
  offered[2].overwrite = true;
  rig.open(offered);
  rig.finish_rebuild();
  EXPECT_TRUE(rig.parity_is_right());
  rig.open(offered);
  EXPECT_EQ(rig.state(), "healthy");
  EXPECT_TRUE(rig.matches_model());
}

TEST(ArrayAssembly, refuses_copies_that_are_old_duplicated_or_served_apart) {
  Rig rig;
  rig.open().close();
  auto copies = rig.drives;
  for (auto& copy : copies) copy = std::make_shared<RamDrive>(*copy);
  const auto with_copy = [&](unsigned position, DriveSet without) {
    std::vector<Disk> offered = rig.offer_all(without);
    offered.insert(offered.begin(), {"copy", copies[position]});
    return offered;
  };
  EXPECT_THAT(refusal(rig, with_copy(1, only(3))), HasSubstr("b is a duplicate: it and copy"));
  rig.open();
  rig.write(0, 1);
  EXPECT_THAT(refusal(rig, with_copy(1, only(1))), HasSubstr("copy is stale"));
  std::swap(copies, rig.drives);
  rig.open();
  rig.write(0, 1);
  EXPECT_THAT(refusal(rig, with_copy(1, only(1))), HasSubstr("copy does not match"));
}

TEST(ArrayAssembly, refuses_a_member_that_has_fallen_behind_at_any_flush_or_at_the_close) {
  for (const bool closes : {false, true}) {
    Rig rig;
    rig.open();
    rig.fill();
    rig.array->flush();
    const auto copy = std::make_shared<RamDrive>(*rig.drives[1]);
    rig.write(0, 1);
    closes ? rig.array->close() : rig.array->flush();
    std::vector<Disk> offered = rig.offer_all(only(1));
    offered.insert(offered.begin(), {"copy", copy});
    EXPECT_THAT(refusal(rig, offered), HasSubstr("copy is stale"));
    rig.open();
    EXPECT_TRUE(rig.matches_model());
  }
}

TEST(ArrayAssembly, a_region_is_no_longer_marked_once_it_is_flushed_and_quiet) {
  Rig rig;
  rig.options.barriers = false;
  rig.open();
  const auto marked = [&] { return assemble(rig.offer_all(), rig.options).superblock.unflushed; };
  rig.fill();
  rig.array->flush();
  EXPECT_EQ(marked(), 0xFFFU);
  rig.write(0, 1);
  rig.wait(6'000'000'000);
  rig.array->flush();
  EXPECT_EQ(marked(), 1U);
  rig.array->close();
  EXPECT_EQ(marked(), 0U);
}

TEST(ArrayAssembly, refuses_what_is_foreign_damaged_newer_small_or_too_few) {
  Rig rig;
  Rig other;
  rig.open().close();
  other.open().close();
  const auto with = [&](const std::function<void(Bytes&)>& spoil) {
    const auto copy = std::make_shared<RamDrive>(*rig.drives[0]);
    spoil(copy->bytes);
    std::vector<Disk> offered = rig.offer_all();
    offered[0].blocks = copy;
    return refusal(rig, offered);
  };
  EXPECT_THAT(with([&](Bytes& bytes) { bytes = other.drives[0]->bytes; }),
              HasSubstr("a is foreign"));
  EXPECT_THAT(with([](Bytes& bytes) { bytes[8] = std::byte{3}; }), HasSubstr("newer omniflash"));
  EXPECT_THAT(with([](Bytes& bytes) { bytes[4095] = std::byte{1}; }), HasSubstr("damaged"));
  EXPECT_THAT(with([](Bytes& bytes) { bytes.resize(8192); }), HasSubstr("a is smaller"));
  EXPECT_THAT(with([](Bytes& bytes) { bytes.assign(8192, {}); }), HasSubstr("larger drive"));
  EXPECT_THAT(refusal(rig, rig.offer_all(only(1) | only(2))),
              HasSubstr("member 1 is missing, member 2 is missing"));
  rig.drives.push_back(rig.blank());
  EXPECT_THAT(refusal(rig, rig.offer_all()), HasSubstr("cannot grow; leave out e"));
  rig.drives[0] = rig.blank();
  EXPECT_THAT(refusal(rig, rig.offer_all(only(1))), HasSubstr("needs 3 of its 4"));
}

TEST(ArrayAssembly, any_value_in_any_field_of_a_superblock_is_refused_or_served) {
  Rig rig;
  rig.open();
  rig.fill();
  rig.array.reset();
  unsigned refused = 0;
  for (std::size_t at = 16; at < sizeof(Superblock); at += 4) {
    for (const std::uint32_t value : {0U, 1U, 5U, 33U, ~0U}) {
      std::vector<Disk> offered = rig.offer_all();
      for (unsigned i = 0; i < 4; ++i) {
        const auto copy = std::make_shared<RamDrive>(*rig.drives[i]);
        const auto page = std::span(copy->bytes).first(kPageBytes);
        std::memcpy(&page[at], &value, 4);
        std::memset(&page[12], 0, 4);
        const std::uint32_t crc = crc32c(page);
        std::memcpy(&page[12], &crc, 4);
        offered[i].blocks = copy;
      }
      if (refusal(rig, offered) != "opened") {
        ++refused;
      } else {
        EXPECT_NO_THROW(rig.read(0, rig.array->size_bytes())) << at << " " << value;
      }
    }
  }
  EXPECT_GT(refused, 30U);
}

TEST(ArrayAssembly, makes_no_array_over_data_unless_told_and_none_of_one_drive_twice) {
  Rig rig;
  rig.drives[1]->write(rig.drives[1]->size_bytes() - kPageBytes, rig.noise(kPageBytes));
  rig.drives[3]->write(0, rig.noise(kPageBytes));
  std::vector<Disk> offered = rig.offer_all();
  EXPECT_THAT(refusal(rig, offered),
              AllOf(HasSubstr("b holds data"), HasSubstr("--overwrite b --overwrite d")));
  EXPECT_THAT(refusal(rig, rig.offer_all(only(1) | only(3))), HasSubstr("3 to 32 drives"));
  EXPECT_THAT(([&] { rig.open({offered[0], offered[2], {"alias", rig.drives[0]}}); }),
              ThrowsMessage<Error>(HasSubstr("by another name")));
  offered[1].overwrite = offered[3].overwrite = true;
  rig.open(offered);
  EXPECT_TRUE(rig.matches_model());
  EXPECT_TRUE(rig.parity_is_right());
  rig.array->fail(0);
  EXPECT_THAT([&] { rig.array->replace([&] { return offered[1]; }); },
              ThrowsMessage<InputError>(HasSubstr("b is member 1")));
}

}  // namespace
}  // namespace omniflash::array::test
