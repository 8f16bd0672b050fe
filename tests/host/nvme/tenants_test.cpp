// Two hosts on a divided drive, each with one namespace that is isolated and one that is not.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "host/block/tenants.hpp"
#include "tests/host/nvme/proof.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::nvme {
namespace {

using enum Isolation;

constexpr std::uint32_t kOurs[] = {1, 3};
constexpr std::uint32_t kTheirs[] = {2, 4};

std::vector<KeyedHost> two_hosts() {
  KeyedHost ours = keyed_host();
  ours.namespaces = {"1", "3"};
  return {ours,
          {"keys",
           "nqn.2026-01.test:other",
           auth::Key("DHHC-1:00:AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh+KfiaR:"),
           {},
           {"2", "4"}}};
}

Rig divided_rig(unsigned threads) {
  return Rig({}, threads, two_hosts(),
             sim::load_profile("tlc-small",
                               {"page_bytes=4KiB", "pages_per_block=6", "blocks_per_plane=128",
                                "export_share=0.4", "buffer_bytes=2MiB"}),
             {kShared, kShared, kNone, kNone});
}

struct Tenant {
  Tenant(Rig& rig, const KeyedHost& host) : admin(rig), io(rig) {
    admin.host_nqn = io.host_nqn = host.nqn;
    EXPECT_EQ(admin.connect(0, kAnyController), Status::kSuccess);
    const std::uint16_t id = admin.completion.result;
    prove(admin, {}, host);
    EXPECT_EQ(admin.run(Peer::configure(1)), Status::kSuccess);
    EXPECT_EQ(io.connect(1, id), Status::kSuccess);
    prove(io, {}, host);
  }

  Peer admin;
  Peer io;
};

// A command that is right for a namespace of the host's own, and the length of its data.
struct Form {
  Status run(Tenant& host, std::uint32_t nsid) const {
    const Sqe command{.opcode = opcode,
                      .nsid = nsid,
                      .dw3 = kPageBytes,
                      .dw10 = words[0],
                      .dw11 = words[1],
                      .dw12 = words[2],
                      .dw13 = words[3]};
    const bool sends = direction_of(command) == Direction::kToTarget;
    std::vector<std::byte> sent = source;
    sent.resize(sends ? bytes % (kInCapsuleBytes + 1) : 0);
    return peer_of(host).run(command, sent, sends ? 0 : bytes);
  }
  Peer& peer_of(Tenant& host) const { return is_admin ? host.admin : host.io; }

  bool is_admin;
  std::uint8_t opcode;
  std::array<std::uint32_t, 4> words;
  std::uint32_t bytes;
  std::vector<std::byte> source;
};

Form form(bool is_admin, auto opcode, std::array<std::uint32_t, 4> words, std::uint32_t bytes = 0,
          Bytes source = {}) {
  return {
      is_admin, static_cast<std::uint8_t>(opcode), words, bytes, {source.begin(), source.end()}};
}

Form log_page(std::uint32_t page) {
  return form(true, nvme_admin_get_log_page, {page | 1023U << 16U, 1U << 16U}, 4096);
}

Form placed_write(std::uint32_t page, std::uint32_t handle, std::byte fill) {
  return form(false, Opcode::kWrite, {page, 0, 2U << 20U, handle << 16U}, kPageBytes,
              std::vector(kPageBytes, fill));
}

std::vector<Form> questions() {
  return {form(false, nvme_cmd_io_mgmt_recv, {1, 63}, 256),
          form(true, nvme_admin_directive_recv, {1023, 1}, 4096),
          form(true, nvme_admin_get_features, {NVME_FEAT_FID_FDP_EVENTS, 1}, 8),
          form(true, nvme_admin_identify, {NVME_IDENTIFY_CNS_NS}, 4096),
          form(true, nvme_admin_identify, {NVME_IDENTIFY_CNS_NS_DESC_LIST}, 4096),
          log_page(NVME_LOG_LID_FDP_CONFIGS),
          log_page(NVME_LOG_LID_FDP_RUH_USAGE),
          log_page(NVME_LOG_LID_FDP_STATS),
          log_page(NVME_LOG_LID_FDP_EVENTS | 1U << 8U)};
}

// All that a host is told of the namespaces kTheirs.
std::vector<std::vector<std::byte>> view_of(Tenant& host) {
  std::vector<std::vector<std::byte>> answers;
  for (const std::uint32_t nsid : kTheirs) {
    for (const Form& question : questions()) {
      EXPECT_EQ(question.run(host, nsid), Status::kSuccess);
      answers.push_back(question.peer_of(host).data);
    }
  }
  return answers;
}

TEST(Tenants, a_flush_of_the_whole_drive_waits_for_no_thread_of_another_hosts) {
  const Sqe whole_drive_flushes[] = {
      Peer::configure(0x4001),
      {.opcode = nvme_admin_set_features, .dw10 = NVME_FEAT_FID_VOLATILE_WC},
      {.opcode = nvme_cmd_flush, .nsid = kAllNamespaces}};
  Rig rig = divided_rig(3);
  Tenant first(rig, two_hosts()[0]);
  for (const Sqe& command : whole_drive_flushes) {
    Tenant second(rig, two_hosts()[1]);
    Peer& peer = command.opcode == nvme_cmd_flush ? second.io : second.admin;
    std::unique_lock held(rig.gate);
    first.io.push(Peer::capsule(io(Opcode::kWrite), std::vector<std::byte>(kPageBytes)));
    peer.push(Peer::capsule(command));
    EXPECT_EQ(peer.queue->running, 1U) << int{command.opcode};
    held.unlock();
    while (!rig.subsystem.dispatcher().idle()) rig.subsystem.dispatcher().collect();
    EXPECT_EQ(peer.drain().value().status(), Status::kSuccess);
  }
}

class TenantFuzz : public testing::Test {
 protected:
  static constexpr std::byte kSecret{0xC9};

  // Mostly as it was, and otherwise often at an end of the namespace or a whole one beyond it.
  std::uint32_t damaged(std::uint32_t value) {
    if (random() % 8 != 0) return value;
    if (random() % 2 == 0) return value ^ 1U << random() % 32;
    return random() % 4 * kNamespacePages + random() % 5 - 2;
  }

  Form damaged(Form command) {
    for (std::uint32_t& word : command.words) word = damaged(word);
    command.bytes = damaged(command.bytes);
    return command;
  }

  std::vector<Form> commands() {
    const std::uint32_t page = random() % kNamespacePages;
    const std::uint16_t handle = random() % 4;
    const DeallocateRange range{0, damaged(1), damaged(page)};
    const std::uint8_t events[] = {NVME_FDP_EVENT_RUNFW, NVME_FDP_EVENT_PID};
    std::vector<Form> all = questions();
    all.insert(
        all.end(),
        {placed_write(page, random() % 10, std::byte{1}),
         form(false, Opcode::kRead, {page}, kPageBytes), form(false, Opcode::kWriteZeroes, {page}),
         form(false, Opcode::kDeallocate, {0, 4}, sizeof range, bytes_of(range)),
         form(false, Vendor::kChecksum, {page, 0, kPageBytes}),
         form(false, Vendor::kKernel, {page}, kPageBytes),
         form(false, nvme_cmd_io_mgmt_send, {1}, sizeof handle, bytes_of(handle)),
         form(true, nvme_admin_directive_send, {0, 1, random() % 4 != 0 ? 0x201U : 0x200U}),
         form(true, nvme_admin_set_features,
              {NVME_FEAT_FID_FDP_EVENTS, handle | 2U << 16U, page % 2}, 2, bytes_of(events))});
    return all;
  }

  std::mt19937_64 random{test::from_environment("FUZZ_SEED", 0)};
  Rig rig = divided_rig(0);
  Tenant wild{rig, two_hosts()[0]};
  Tenant neighbour{rig, two_hosts()[1]};
};

TEST_F(TenantFuzz, wild_commands_neither_show_nor_change_another_hosts_namespaces) {
  for (const std::uint32_t nsid : kTheirs) {
    for (std::uint32_t page = 0; page < kNamespacePages; ++page)
      ASSERT_EQ(placed_write(page, page % 3, kSecret).run(neighbour, nsid), Status::kSuccess);
  }
  // So that GC runs beside what follows.
  for (const std::uint32_t nsid : kOurs) {
    for (std::uint32_t count = 0; count < 16 * kNamespacePages; ++count) {
      const Form write = placed_write(random() % kNamespacePages, 0, std::byte{1});
      ASSERT_EQ(write.run(wild, nsid), Status::kSuccess);
    }
  }
  const std::uint64_t erased = rig.device.counters().erased_blocks;
  const auto view = view_of(neighbour);
  const Tenancy tenancy = report_tenancy(rig.device).tenancy;

  const std::uint64_t cases = test::from_environment("FUZZ_CASES", 400);
  std::map<std::size_t, std::uint64_t> done;
  for (std::uint64_t count = 0; count < cases && !HasFailure(); ++count) {
    std::vector<Form> forms = commands();
    const std::size_t known = forms.size();
    forms.push_back(forms[random() % known]);
    forms.back().opcode = count;
    if (forms.back().opcode == kFabricsOpcode || forms.back().opcode == nvme_admin_async_event)
      forms.pop_back();
    for (std::size_t kind = 0; kind < forms.size(); ++kind) {
      const Form command = damaged(forms[kind]);
      const Peer& peer = command.peer_of(wild);
      const Status status = command.run(wild, damaged(kOurs[random() % 2]));
      if (kind < known) done[kind] += status == Status::kSuccess ? 1 : 0;
      ASSERT_NE(status, Status::kInternalError);
      ASSERT_TRUE(std::ranges::search_n(peer.data, 32, kSecret).empty());

      // To this one, an id is only where its list begins.
      if (command.is_admin && command.opcode == nvme_admin_identify &&
          (command.words[0] & 0xFFU) == NVME_IDENTIFY_CNS_NS_ACTIVE_LIST) {
        continue;
      }
      const Status for_nobodys = command.run(wild, 9);
      const std::vector<std::byte> of_nobodys = peer.data;
      ASSERT_EQ(command.run(wild, kTheirs[random() % 2]), for_nobodys) << kind;
      ASSERT_EQ(peer.data, of_nobodys) << kind;
    }
  }
  EXPECT_THAT(done, testing::Each(testing::Pair(testing::_, testing::Gt(cases / 10))));
  EXPECT_GT(rig.device.counters().erased_blocks, erased);

  EXPECT_EQ(view_of(neighbour), view);
  EXPECT_TRUE(block::are_alike(report_tenancy(rig.device).tenancy, tenancy));
  for (const std::uint32_t nsid : kTheirs) {
    for (std::uint32_t page = 0; page < kNamespacePages; ++page) {
      ASSERT_EQ(form(false, Opcode::kRead, {page}, kPageBytes).run(neighbour, nsid),
                Status::kSuccess);
      ASSERT_EQ(neighbour.io.data, std::vector(kPageBytes, kSecret)) << page;
    }
  }
}

}  // namespace
}  // namespace omniflash::nvme
