#include <gmock/gmock.h>

#include <random>

#include "driver/commands.hpp"
#include "host/nvme/verbs.hpp"
#include "tests/host/nvme/rig.hpp"

namespace omniflash::nvme {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr Limits kLimits;

TEST(Limits, drops_a_peer_that_never_connects) {
  Rig rig;
  const Peer silent(rig);
  Host host(rig);
  rig.pass(kLimits.connect_ns - 1);
  EXPECT_FALSE(silent.queue->closed());
  rig.pass(2);
  EXPECT_TRUE(silent.queue->closed());
  EXPECT_TRUE(host.reads());
}

TEST(Limits, drops_each_kind_of_stalled_peer_and_keeps_an_idle_one) {
  Rig rig;
  Host inside_pdu(rig), owes_data(rig), takes_nothing(rig), idle(rig);
  inside_pdu.io.push(Bytes(Peer::capsule(io(Opcode::kFlush))).first(20));
  owes_data.io.push(Peer::capsule(io(Opcode::kWrite, 0, 7), {}, 8 * kPageBytes));
  for (int count = 0; count < 100; ++count) {
    takes_nothing.io.push(Peer::capsule(io(Opcode::kRead, 0, 511), {}, kMaxTransferBytes));
  }
  EXPECT_TRUE(idle.reads());
  rig.pass(kLimits.stall_ns - 1);
  EXPECT_TRUE(rig.warnings.empty());
  rig.pass(2);
  for (Host* host : {&inside_pdu, &owes_data, &takes_nothing})
    EXPECT_TRUE(host->io.queue->closed());
  EXPECT_THAT(rig.warnings, Contains(HasSubstr("stalled")).Times(3));
  EXPECT_TRUE(idle.reads());
}

TEST(Limits, drops_a_peer_that_overfills_its_queue) {
  Rig rig;
  Host greedy(rig), other(rig);
  for (std::size_t count = 0; count <= kRequestSlots; ++count) {
    greedy.io.push(Peer::capsule(io(Opcode::kWrite, 0, 7), {}, 8 * kPageBytes));
  }
  EXPECT_TRUE(greedy.io.queue->closed());
  EXPECT_TRUE(other.reads());
}

TEST(Limits, keep_alive_ends_a_silent_controller_with_its_queues) {
  Rig rig;
  Host host(rig, 5000);
  rig.pass(4 * kSecond);
  EXPECT_EQ(host.admin.run({.opcode = nvme_admin_keep_alive}), Status::kSuccess);
  rig.pass(9 * kSecond);  // traffic in one period stands for the keep-alive of the next
  EXPECT_TRUE(host.reads());
  rig.pass(9 * kSecond);
  EXPECT_FALSE(host.io.queue->closed());
  rig.pass(2 * kSecond);
  EXPECT_TRUE(host.admin.queue->closed() && host.io.queue->closed());
}

TEST(Limits, a_full_target_gives_up_only_peers_that_have_not_connected) {
  Rig rig({.controllers = 1, .connections = 3});
  Host host(rig);
  Peer second(rig);
  EXPECT_EQ(second.connect(0, kAnyController), kConnectBusy);
  EXPECT_TRUE(rig.subsystem.make_room());
  EXPECT_TRUE(second.queue->closed());
  Peer more(rig);
  EXPECT_EQ(more.connect(2, host.id), Status::kSuccess);
  EXPECT_FALSE(rig.subsystem.make_room());
  EXPECT_TRUE(host.reads());
}

std::uint64_t status_of(Host& host) {
  host.admin.run(
      {.opcode = kFabricsOpcode, .nsid = nvme_fabrics_type_property_get, .dw11 = NVME_REG_CSTS});
  return host.admin.completion.result;
}

TEST(WriteCache, a_shutdown_is_complete_only_after_a_flush) {
  for (const bool fails : {false, true}) {
    Rig rig;
    Host host(rig);
    rig.flushes_fail = fails;
    EXPECT_EQ(host.admin.run(Peer::configure(0x4001)) == Status::kSuccess, !fails);
    EXPECT_EQ(rig.flushes, fails ? 0U : 1U);
    EXPECT_EQ(status_of(host), fails ? 0b0011U : 0b1001U);  // fatal, or shut down
  }
}

TEST(WriteCache, a_shutdown_that_waits_for_its_flush_holds_up_no_other_host) {
  Rig rig({}, 2);
  Host host(rig);
  std::unique_lock held(rig.gate);
  host.admin.push(Peer::capsule(Peer::configure(0x4001)));
  EXPECT_FALSE(host.admin.drain());
  EXPECT_EQ(status_of(host), 0b0101U);
  const Host other(rig);
  held.unlock();
  while (!rig.subsystem.dispatcher().idle()) rig.subsystem.dispatcher().collect();
  EXPECT_TRUE(host.admin.drain());
  EXPECT_EQ(status_of(host), 0b1001U);
}

TEST(WriteCache, once_off_flushes_what_it_held_and_then_every_change) {
  Rig rig;
  Host host(rig);
  const auto feature = [&](std::uint8_t opcode, std::uint32_t value) {
    EXPECT_EQ(host.admin.run({.opcode = opcode, .dw10 = NVME_FEAT_FID_VOLATILE_WC, .dw11 = value}),
              Status::kSuccess);
    return host.admin.completion.result;
  };
  const auto flushes_of_changes = [&] {
    const unsigned before = rig.flushes;
    Sqe deallocate = io(Opcode::kDeallocate);
    deallocate.dw11 = 4;
    EXPECT_EQ(host.io.run(io(Opcode::kWrite), std::vector<std::byte>(kPageBytes)),
              Status::kSuccess);
    EXPECT_EQ(host.io.run(io(Opcode::kWriteZeroes)), Status::kSuccess);
    EXPECT_EQ(host.io.run(deallocate, bytes_of(DeallocateRange{.pages = 1})), Status::kSuccess);
    EXPECT_TRUE(host.reads());
    return rig.flushes - before;
  };
  EXPECT_EQ(flushes_of_changes(), 0U);
  feature(nvme_admin_set_features, 0);
  EXPECT_EQ(rig.flushes, 1U);
  EXPECT_EQ(feature(nvme_admin_get_features, 0), 0U);
  EXPECT_EQ(flushes_of_changes(), 3U);
  feature(nvme_admin_set_features, 1);
  EXPECT_EQ(feature(nvme_admin_get_features, 0), 1U);
  EXPECT_EQ(flushes_of_changes(), 0U);
}

TEST(Rdma, only_iwarp_may_write_to_the_buffers_of_our_reads) {
  EXPECT_EQ(access_for_reads(IBV_TRANSPORT_IWARP), IBV_ACCESS_REMOTE_WRITE);
  EXPECT_EQ(access_for_reads(IBV_TRANSPORT_IB), 0);
}

TEST(Reconnection, waits_for_a_write_whose_connection_has_ended) {
  enum End { kAssociation, kIoQueueAlone, kReset };
  for (const End end : {kAssociation, kIoQueueAlone, kReset}) {
    SCOPED_TRACE(end);
    Rig rig({}, 1);
    Host host(rig);
    std::unique_lock held(rig.gate);
    host.io.push(Peer::capsule(io(Opcode::kWrite), std::vector<std::byte>(kPageBytes)));
    EXPECT_EQ(Peer(rig).connect(2, host.id), Status::kSuccess) << "nothing has ended yet";
    if (end == kReset) {
      EXPECT_EQ(host.admin.run(Peer::configure(0)), Status::kSuccess);
      EXPECT_EQ(host.admin.run(Peer::configure(1)), Status::kSuccess);
    } else {
      (end == kAssociation ? host.admin : host.io).queue->close();
    }
    rig.pass(0);
    EXPECT_EQ(Peer(rig).connect(0, kAnyController), kConnectBusy);
    EXPECT_EQ(Peer(rig).connect(1, host.id), kConnectBusy);

    held.unlock();
    pollfd finished = rig.subsystem.dispatcher().watch();
    ASSERT_TRUE(await({&finished, 1}, rig.clock, kNever));
    rig.subsystem.dispatcher().collect();
    EXPECT_EQ(Peer(rig).connect(0, kAnyController), Status::kSuccess);
    if (end != kAssociation) {
      EXPECT_EQ(Peer(rig).connect(1, host.id), Status::kSuccess);
    }
  }
}

TEST(Lease, has_one_holder_and_outlasts_a_dropped_connection) {
  Rig rig;
  const std::vector<std::byte> page(kPageBytes, std::byte{7});
  Host first(rig), rival(rig);
  ASSERT_EQ(first.admin.run(lease(1)), Status::kSuccess);
  ASSERT_EQ(first.io.run(io(Vendor::kPut), page), Status::kSuccess);
  EXPECT_EQ(rival.admin.run(lease(2)), kReservationConflict);
  EXPECT_EQ(rival.io.run(io(Vendor::kGet), {}, kPageBytes), kReservationConflict);

  first.admin.queue->close();
  EXPECT_EQ(rival.admin.run(lease(2)), kNotReady);
  Host again(rig);
  ASSERT_EQ(again.admin.run(lease(1, true)), Status::kSuccess);
  ASSERT_EQ(again.io.run(io(Vendor::kGet), {}, kPageBytes), Status::kSuccess);
  EXPECT_EQ(again.io.data, page);

  again.admin.queue->close();
  rig.pass(kLimits.lease_ns);
  ASSERT_EQ(rival.admin.run(lease(2)), Status::kSuccess);
  ASSERT_EQ(rival.io.run(io(Vendor::kGet), {}, kPageBytes), Status::kSuccess);
  EXPECT_THAT(rival.io.data, testing::Each(std::byte{0})) << "the last holder's bytes";
  EXPECT_EQ(Host(rig).admin.run(lease(1, true)), kLeaseLost);
}

TEST(Lease, is_free_at_once_after_a_shutdown) {
  Rig rig;
  Host first(rig), second(rig);
  ASSERT_EQ(first.admin.run(lease(1)), Status::kSuccess);
  ASSERT_EQ(first.admin.run(Peer::configure(1U | 1U << NVME_CC_SHN_SHIFT)), Status::kSuccess);
  EXPECT_EQ(second.admin.run(lease(2)), Status::kSuccess);
}

TEST(Lease, takes_its_gc_window_with_it) {
  Rig rig;
  Host host(rig);
  const Nanos& length = rig.backend.controller().ftl().window.length;
  ASSERT_EQ(host.admin.run(lease(1)), Status::kSuccess);
  ASSERT_EQ(host.io.run(io(Vendor::kSubmit), bytes_of(window_command({.drives = 4}))),
            Status::kSuccess);
  EXPECT_NE(length, 0U);
  ASSERT_EQ(host.admin.run(Peer::configure(0)), Status::kSuccess);
  EXPECT_EQ(length, 0U);
}

// `make fuzz` runs many more cases, under sanitizers.
class Fuzz : public testing::Test {
 protected:
  static constexpr std::byte kSecret{0xC9};

  static unsigned setting(const char* name, unsigned usual) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoul(text) : usual;
  }

  // Card memory on both sides of the window is somebody else's.
  explicit Fuzz(const sim::Profile& profile = sim::load_profile("small"))
      : rig({}, 0, {}, profile), before(guard()), holder(rig), bystander(rig) {
    EXPECT_EQ(holder.admin.run(lease(1)), Status::kSuccess);
    after = guard();
  }

  CardBuffer guard() {
    CardBuffer buffer = rig.device.memory().allocate(std::size_t{kWindowPages} * kPageBytes);
    std::ranges::fill(buffer.bytes(), kSecret);
    buffer.to_device(0, buffer.size());
    return buffer;
  }

  void TearDown() override {
    for (const CardBuffer* buffer : {&before, &after}) {
      buffer->from_device(0, buffer->size());
      EXPECT_EQ(std::ranges::count(buffer->bytes(), kSecret), buffer->size());
    }
    EXPECT_TRUE(bystander.reads());
  }

  static bool leaks(Bytes data) { return !std::ranges::search_n(data, 32, kSecret).empty(); }

  // Mostly small, or at one of the edges that a check might miss.
  std::uint64_t number() {
    constexpr std::uint64_t kWindow = std::uint64_t{kWindowPages} * kPageBytes;
    const std::uint64_t edges[] = {
        kWindow, 2 * kWindow, 0, 0, 1ULL << 32U, 1ULL << 63U, rig.device.identity().capacity_pages};
    const std::uint64_t units[] = {1, 64, kPageBytes};
    const std::uint64_t step = random() % 4 * units[random() % 3];
    if (random() % 4 != 0) return step;
    return edges[random() % std::size(edges)] + (random() % 2 == 0 ? step : -step);
  }
  std::uint32_t word() { return static_cast<std::uint32_t>(number()); }

  unsigned cases = setting("FUZZ_CASES", 1500);
  std::mt19937_64 random{setting("FUZZ_SEED", 0)};
  Rig rig;
  CardBuffer before;
  Host holder;
  Host bystander;
  CardBuffer after;
};

TEST_F(Fuzz, damaged_streams_harm_no_other_host) {
  const std::vector<std::byte> page(kPageBytes, std::byte{1});
  const DeallocateRange range{0, 2, 5};
  unsigned dropped = 0;
  for (unsigned count = 0; count < cases; ++count) {
    Peer admin(rig), peer(rig);
    ASSERT_EQ(admin.connect(0, kAnyController), Status::kSuccess);
    const std::uint16_t id = admin.completion.result;
    ASSERT_EQ(admin.run(Peer::configure(1)), Status::kSuccess);
    std::vector<std::vector<std::byte>> pdus{Peer::pdu(PduType::kHello, bytes_of(Greeting{}))};
    if (count % 2 == 0) {
      pdus.insert(
          pdus.end(),
          {Peer::connect_capsule(1, id), Peer::capsule(io(Opcode::kWrite, 3), {}, kPageBytes),
           Peer::pdu(PduType::kDataToTarget, bytes_of(Transfer{0, 0, 0, kPageBytes}), page),
           Peer::capsule(io(Opcode::kWrite, 4), page),
           Peer::capsule(io(Opcode::kRead, 3, 1), {}, 2 * kPageBytes),
           Peer::capsule(io(Opcode::kDeallocate, kDeallocateAttribute), bytes_of(range))});
    } else {
      pdus.insert(pdus.end(),
                  {Peer::connect_capsule(0, kAnyController), Peer::capsule(Peer::configure(1)),
                   Peer::capsule(io(nvme_admin_identify, 1), {}, 4096),
                   Peer::capsule(io(nvme_admin_get_log_page, 127U << 16U | 2U), {}, 512),
                   Peer::capsule(io(nvme_admin_get_features, 7)), Peer::capsule(lease(2))});
    }
    for (unsigned damage = random() % 3 + 1; damage > 0; --damage) {
      std::vector<std::byte>& pdu = pdus[random() % pdus.size()];
      const std::size_t at = random() % std::min<std::size_t>(pdu.size(), random() % 4 ? 72 : 1100);
      if (random() % 8 == 0) pdu.resize(at + 1);
      pdu[at] = static_cast<std::byte>(random() % 2 == 0 ? random() : number());
    }
    try {
      for (const std::vector<std::byte>& pdu : pdus) {
        peer.push(pdu);
        peer.drain();
        ASSERT_FALSE(leaks(peer.data));
      }
    } catch (const ProtocolError&) {  // NOLINT(bugprone-empty-catch): the damage asked for digests
    }
    dropped += peer.queue->closed() ? 1 : 0;
    peer.queue->close();
    admin.queue->close();
    rig.pass(1);
  }
  EXPECT_GT(dropped, cases / 10);
  EXPECT_LT(dropped, cases * 9 / 10);
}

TEST_F(Fuzz, device_commands_reach_only_the_window) {
  constexpr Opcode kPlain[] = {Opcode::kRead,       Opcode::kWrite,    Opcode::kWriteZeroes,
                               Opcode::kDeallocate, Opcode::kIdentify, Opcode::kCounters};
  constexpr CardAddress kList = 32 * kPageBytes;
  Peer& peer = holder.io;
  unsigned done = 0;
  for (unsigned count = 0; count < cases; ++count) {
    Command command = io_command(kPlain[random() % 6], number(), word() + 1, number());
    if (random() % 2 == 0) {
      Segment segments[2];
      for (Segment& segment : segments) {
        segment = {static_cast<SegmentKind>(random() % 8 ? random() % 3 + 1 : word()), word(),
                   number(), number()};
      }
      ASSERT_EQ(peer.run(io(Vendor::kPut, kList), bytes_of(segments)), Status::kSuccess);
      command.opcode = compute_opcode(static_cast<KernelId>(random() % 2 ? 0 : random() % 8));
      command.compute = {number(), random() % 8 ? kList : number(), number(), word(),
                         static_cast<std::uint16_t>(random() % 8 ? 1 + random() % 2 : word())};
      for (std::uint32_t& parameter : command.compute.params.word) parameter = word();
    }
    done += peer.run(io(Vendor::kSubmit), bytes_of(command)) == Status::kSuccess ? 1 : 0;
    peer.run(io(Vendor::kPut, number()), bytes_of(command));
    peer.run(io(Vendor::kGet, number()), {}, word());
    ASSERT_FALSE(leaks(peer.data));
    Sqe kernel = io(Vendor::kKernel, number(), word());
    kernel.dw2 = random() % 8;
    kernel.dw3 = word();
    peer.run(kernel, {}, word());
    ASSERT_FALSE(leaks(peer.data) || peer.queue->closed());
  }
  EXPECT_GT(done, cases / 10);
  ASSERT_EQ(peer.run(io(Vendor::kGet), {}, kWindowPages * kPageBytes), Status::kSuccess);
  EXPECT_FALSE(leaks(peer.data));
}

class PlacementFuzz : public Fuzz {
 protected:
  PlacementFuzz()
      : Fuzz(sim::load_profile("tlc-small",
                               {"page_bytes=4KiB", "pages_per_block=6", "blocks_per_plane=48",
                                "export_share=0.4", "buffer_bytes=1MiB"})) {}

  // Mostly as it was.
  std::uint32_t damaged(std::uint32_t value) {
    if (random() % 8 != 0) return value;
    return random() % 2 == 0 ? word() : value ^ 1U << random() % 32;
  }

  // A command that is right, before its words and the length of its data are damaged.
  bool succeeds(Peer& peer, Sqe command, std::uint32_t bytes) {
    for (std::uint32_t* field :
         {&command.nsid, &command.dw10, &command.dw11, &command.dw12, &command.dw13}) {
      *field = damaged(*field);
    }
    bytes = damaged(bytes);
    std::vector<std::byte> source(
        direction_of(command) == Direction::kToTarget ? bytes % (kInCapsuleBytes + 1) : 0);
    for (std::size_t i = 0; i < source.size(); i += 2) source[i] = std::byte(random() % 7);
    const bool sends = direction_of(command) == Direction::kToTarget;
    const Status status = peer.run(command, source, sends ? 0 : bytes);
    EXPECT_FALSE(leaks(peer.data) || peer.queue->closed());
    EXPECT_NE(status, Status::kInternalError);
    return status == Status::kSuccess;
  }
};

TEST_F(PlacementFuzz, the_holder_of_the_lease_can_neither_set_nor_read_the_tenancy) {
  for (const Opcode opcode : {Opcode::kSetTenancy, Opcode::kTenancy}) {
    EXPECT_EQ(holder.io.run(io(Vendor::kSubmit), bytes_of(plain_command(opcode))),
              Status::kInvalidOpcode);
  }
}

TEST_F(PlacementFuzz, wild_commands_lose_no_data_and_reach_only_the_window) {
  const std::vector<std::byte> kept(kPageBytes, std::byte{7});
  const std::uint64_t kept_at = rig.device.identity().capacity_pages / 2 + 77;
  ASSERT_EQ(bystander.io.run(io(Opcode::kWrite, kept_at), kept), Status::kSuccess);
  std::array<unsigned, 9> done{};
  for (unsigned count = 0; count < cases && !HasFailure(); ++count) {
    const std::uint32_t handle = random() % 9;
    const std::uint32_t log = NVME_LOG_LID_FDP_CONFIGS + random() % 4 + (random() % 2 << 8U);
    const auto words = [](auto opcode, std::uint32_t dw10, std::uint32_t dw11,
                          std::uint32_t dw12 = 0) {
      return io(opcode, dw10 | std::uint64_t{dw11} << 32U, dw12);
    };
    Sqe write = words(Opcode::kWrite, random() % 64, 0, 2U << 20U);
    write.dw13 = handle << 16U;
    Command own = io_command(count % 2 == 0 ? Opcode::kPlacementStatus : Opcode::kUpdateHandle,
                             number(), 1, number());
    own.io.handle = word();
    Peer& admin = holder.admin;
    const std::array<bool, done.size()> outcomes{
        succeeds(holder.io, write, kPageBytes),
        succeeds(holder.io, words(nvme_cmd_io_mgmt_recv, 1, 63), 256),
        succeeds(holder.io, words(nvme_cmd_io_mgmt_send, 1 | handle << 16U, 0), 2 * handle + 2),
        succeeds(admin, words(nvme_admin_get_log_page, log | 1023U << 16U, 1U << 16U), 4096),
        succeeds(admin, words(nvme_admin_get_features, NVME_FEAT_FID_FDP + count % 2, handle), 8),
        succeeds(
            admin,
            words(nvme_admin_set_features, NVME_FEAT_FID_FDP_EVENTS, handle | 8U << 16U, count % 2),
            8),
        succeeds(admin, words(nvme_admin_directive_recv, 1023, 1), 4096),
        succeeds(admin, words(nvme_admin_directive_send, 0, 1, count % 8 != 0 ? 0x201 : 0x200), 0),
        holder.io.run(io(Vendor::kSubmit), bytes_of(own)) == Status::kSuccess};
    for (std::size_t kind = 0; kind < done.size(); ++kind) done[kind] += outcomes[kind] ? 1 : 0;
  }
  EXPECT_THAT(done, testing::Each(testing::AllOf(testing::Gt(cases / 20), testing::Lt(cases))));
  EXPECT_GT(rig.device.counters().erased_blocks, 0U);
  ASSERT_EQ(bystander.io.run(io(Opcode::kRead, kept_at), {}, kPageBytes), Status::kSuccess);
  EXPECT_EQ(bystander.io.data, kept);
}

}  // namespace
}  // namespace omniflash::nvme
