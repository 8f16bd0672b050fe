#include <random>

#include "tests/host/nvme/proof.hpp"

namespace omniflash::nvme {
namespace {

using namespace auth;

TEST(Authentication, drops_a_queue_that_does_not_pass_in_time_and_keeps_one_that_does) {
  Rig rig({}, 0, {keyed_host()});
  Peer slow(rig), prompt(rig);
  ASSERT_EQ(slow.connect(0, kAnyController), Status::kSuccess);
  ASSERT_EQ(prompt.connect(0, kAnyController), Status::kSuccess);
  prove(prompt);
  rig.pass(Limits().connect_ns + 1);
  EXPECT_TRUE(slow.queue->closed());
  EXPECT_EQ(prompt.run(Peer::configure(1)), Status::kSuccess);
}

TEST(Authentication, admits_no_queue_to_a_controller_that_has_ended_meanwhile) {
  Rig rig({}, 0, {keyed_host()});
  Peer admin(rig), late(rig);
  ASSERT_EQ(admin.connect(0, kAnyController), Status::kSuccess);
  const std::uint16_t id = admin.completion.result;
  prove(admin);
  ASSERT_EQ(admin.run(Peer::configure(1)), Status::kSuccess);
  ASSERT_EQ(late.connect(1, id), Status::kSuccess);
  admin.queue->close();
  prove(late);
  EXPECT_EQ(late.run(io(Opcode::kRead), {}, kPageBytes), kAuthenticationRequired);
}

TEST(AuthenticationFuzz, damaged_messages_admit_nobody_whose_response_was_touched) {
  Rig rig({}, 0, {keyed_host()});
  const char* wanted = std::getenv("FUZZ_CASES");
  const unsigned cases = wanted != nullptr ? std::stoul(wanted) : 600;
  std::mt19937 random(cases);
  unsigned admitted = 0;
  for (unsigned count = 0; count < cases; ++count) {
    Peer peer(rig);
    ASSERT_EQ(peer.connect(0, kAnyController), Status::kSuccess);
    bool touched = false;
    prove(peer, [&](Octets& message) {
      if (random() % 3 == 0) return;
      const bool is_reply = record_in<Head>(message).kind == Kind::kReply;
      const std::size_t at = random() % (random() % 2 == 0 ? 16 : message.size());
      message[at] ^= static_cast<std::byte>(1 + random() % 255);
      touched = is_reply && at >= 16 && at < 48;
      if (random() % 8 == 0) message.resize(1 + random() % 1500);
    });
    const bool passed = peer.run(Peer::configure(1)) == Status::kSuccess;
    ASSERT_FALSE(passed && touched);
    admitted += passed ? 1 : 0;
    peer.queue->close();
    rig.pass(1);
  }
  EXPECT_GT(admitted, cases / 10);
  EXPECT_LT(admitted, cases * 9 / 10);
}

}  // namespace
}  // namespace omniflash::nvme
