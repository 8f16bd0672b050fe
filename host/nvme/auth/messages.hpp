// The messages of DH-HMAC-CHAP, from section 8.13 of the NVMe Base Specification 2.0.
//
//   host: Negotiate > target: Challenge > host: Reply > target: Success 1 > host, if mutual:
//   Success 2
#pragma once

#include <array>
#include <string>

#include "host/nvme/auth/key.hpp"

namespace omniflash::nvme::auth {

// In a Connect command's result: this queue must authenticate.
constexpr std::uint64_t kRequired = 1U << 17U;
// The dw10 of Authentication Send and Receive. Their dw11 is the data's length.
constexpr std::uint32_t kSecurityProtocol = 0xE901'0100;
constexpr std::uint8_t kDhHmacChap = 1;

// The message's type in the low byte, and its identifier in the high.
enum class Kind : std::uint16_t {
  kNegotiate = 0x0000,
  kChallenge = 0x0101,
  kReply = 0x0201,
  kSuccess1 = 0x0301,
  kSuccess2 = 0x0401,
  kHostFailure = 0xF000,
  kTargetFailure = 0xF100,
};

enum class Reason : std::uint8_t {
  kFailed = 1,
  kProtocolUnusable,
  kChannelMismatch,
  kHashUnusable,
  kGroupUnusable,
  kBadPayload,
  kBadMessage,
};

struct Head {
  Kind kind;
  std::uint16_t reserved;
  std::uint16_t transaction;
};

// So many offers follow it.
struct Negotiate {
  Head head;
  std::uint8_t secure_channel;
  std::uint8_t offers;
};

struct Offer {
  std::uint8_t protocol;
  std::uint8_t reserved;
  std::uint8_t hash_count;
  std::uint8_t group_count;
  std::array<Hash, 30> hashes;
  std::array<Group, 30> groups;
};

// The challenge and the target's public value follow it.
struct Challenge {
  Head head;
  std::uint8_t hash_bytes;
  std::uint8_t reserved;
  Hash hash;
  Group group;
  std::uint16_t value_bytes;
  std::uint32_t sequence;
};

// The response, the host's own challenge and its public value follow it.
struct Reply {
  Head head;
  std::uint8_t hash_bytes;
  std::uint8_t reserved;
  std::uint8_t is_mutual;
  std::uint8_t reserved_too;
  std::uint16_t value_bytes;
  std::uint32_t sequence;
};

// The target's response may follow Success 1. Success 2 has only the head.
struct Success {
  Head head;
  std::uint8_t hash_bytes;
  std::uint8_t reserved;
  std::uint8_t has_response;
  std::array<std::uint8_t, 7> reserved_too;
};

struct Failure {
  Head head;
  std::uint8_t code = 1;
  Reason reason;
};

static_assert(sizeof(Negotiate) == 8 && sizeof(Offer) == 64 && sizeof(Challenge) == 16 &&
              sizeof(Reply) == 16 && sizeof(Success) == 16 && sizeof(Failure) == 8);

// A record and what follows it, as one message.
template <typename Record, typename... Parts>
Octets message_of(const Record& record, const Parts&... parts) {
  Octets message(bytes_of(record).begin(), bytes_of(record).end());
  (append(message, parts), ...);
  return message;
}

enum class Party : std::uint8_t { kHost, kController };

// What both ends of one transaction know.
struct Transaction {
  // What `party` answers to a challenge, if it holds `key`.
  Octets response(Party party, const Key& key, Bytes challenge, std::uint32_t sequence) const;

  std::string host_nqn;
  std::string subsystem_nqn;
  std::uint16_t id = 0;
  Hash hash = Hash::kNone;
  Octets shared_secret;  // empty with no group
};

// Never zero, which means none.
std::uint32_t random_sequence();

}  // namespace omniflash::nvme::auth
