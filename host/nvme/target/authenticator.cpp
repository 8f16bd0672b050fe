#include "host/nvme/target/authenticator.hpp"

#include <algorithm>

namespace omniflash::nvme {
namespace {

using namespace auth;

// The best first. The groups' arithmetic runs on the thread that serves, so the smallest is best.
constexpr std::array kHashes{Hash::kSha512, Hash::kSha384, Hash::kSha256};
constexpr std::array kGroups{Group::k2048, Group::k3072, Group::k4096,
                             Group::k6144, Group::k8192, Group::kNone};

template <typename Choice, std::size_t kOurs, std::size_t kTheirs>
std::optional<Choice> best_of(const std::array<Choice, kOurs>& ours,
                              const std::array<Choice, kTheirs>& theirs, std::size_t count) {
  const auto found = std::ranges::find_first_of(ours, std::span(theirs).first(count));
  return found == ours.end() ? std::nullopt : std::optional(*found);
}

std::optional<Offer> offer_in(Bytes offers) {
  for (; !offers.empty(); offers = offers.subspan(sizeof(Offer))) {
    const auto offer = record_in<Offer>(offers);
    if (offer.protocol == kDhHmacChap) return offer;
  }
  return std::nullopt;
}

bool is_well_formed(const Sqe& command, Bytes data) {
  return command.dw10 >> 8U == kSecurityProtocol >> 8U && command.dw11 == data.size() &&
         data.size() >= sizeof(Failure);
}

}  // namespace

Authenticator::Authenticator(const KeyedHost& host, std::string subsystem_nqn)
    : host_(host), transaction_{host.nqn, std::move(subsystem_nqn)} {}

Status Authenticator::take(const Sqe& command, Bytes message) {
  if (!is_well_formed(command, message)) return Status::kInvalidField;
  if (!fault_.empty()) return kAuthenticationRequired;
  const auto head = record_in<Head>(message);
  if (awaited_ == Kind::kNegotiate) transaction_.id = head.transaction;

  if (head.kind == Kind::kHostFailure) {
    fail(Reason::kFailed, "it gave up, as it does if the controller's key is not the one it has");
  } else if (head.kind != awaited_ || !outgoing_.empty()) {
    fail(Reason::kBadMessage, "its messages came out of turn");
  } else if (head.transaction != transaction_.id) {
    fail(Reason::kBadPayload, "it answered another transaction");
  } else if (head.kind == Kind::kNegotiate) {
    negotiate(message);
  } else if (head.kind == Kind::kReply) {
    check_reply(message);
  } else {
    awaited_ = Kind::kNegotiate;
    passed_ = true;
  }
  return Status::kSuccess;
}

Status Authenticator::give(const Sqe& command, Buffer room) {
  if (!is_well_formed(command, room) || room.size() < outgoing_.size()) {
    return Status::kInvalidField;
  }
  if (outgoing_.empty()) return kOutOfSequence;
  std::ranges::fill(room, std::byte{0});
  std::ranges::copy(outgoing_, room.begin());
  const bool succeeds = record_in<Head>(outgoing_).kind == Kind::kSuccess1;
  if (succeeds && awaited_ == Kind::kNegotiate) passed_ = true;
  outgoing_.clear();
  return Status::kSuccess;
}

void Authenticator::fail(Reason reason, std::string why) {
  passed_ = false;
  fault_ = std::move(why);
  outgoing_ = message_of(Failure{{Kind::kTargetFailure, 0, transaction_.id}, 1, reason});
}

void Authenticator::negotiate(Bytes message) {
  const auto asked = record_in<Negotiate>(message);
  const Bytes offers = message.subspan(sizeof asked);
  if (asked.secure_channel != 0) return fail(Reason::kChannelMismatch, "it asked for TLS");
  if (offers.size() < asked.offers * sizeof(Offer)) {
    return fail(Reason::kBadPayload, "its first message was cut short");
  }
  const std::optional<Offer> offer = offer_in(offers.first(asked.offers * sizeof(Offer)));
  if (!offer) return fail(Reason::kProtocolUnusable, "it did not offer DH-HMAC-CHAP");
  if (offer->hash_count > offer->hashes.size() || offer->group_count > offer->groups.size()) {
    return fail(Reason::kBadPayload, "its lists were too long");
  }
  const std::optional<Hash> hash = best_of(kHashes, offer->hashes, offer->hash_count);
  const std::optional<Group> group = best_of(kGroups, offer->groups, offer->group_count);
  if (!hash) return fail(Reason::kHashUnusable, "it offered no known hash");
  if (!group) return fail(Reason::kGroupUnusable, "it offered no known group");

  transaction_.hash = *hash;
  challenge_ = random_octets(length_of(*hash));
  sequence_ = random_sequence();
  const Octets value = exchange_.emplace(*group).public_value();
  outgoing_ = message_of(Challenge{{Kind::kChallenge, 0, transaction_.id},
                                   static_cast<std::uint8_t>(challenge_.size()),
                                   0,
                                   *hash,
                                   *group,
                                   static_cast<std::uint16_t>(value.size()),
                                   sequence_},
                         challenge_, value);
  awaited_ = Kind::kReply;
}

void Authenticator::check_reply(Bytes message) {
  const std::size_t length = challenge_.size();
  const std::size_t value_at = sizeof(Reply) + 2 * length;
  if (message.size() < value_at) return fail(Reason::kBadPayload, "its answer was cut short");
  const auto reply = record_in<Reply>(message);
  const Bytes response = message.subspan(sizeof reply, length);
  const Bytes its_challenge = message.subspan(sizeof reply + length, length);
  const bool is_mutual = reply.is_mutual != 0;
  if (reply.hash_bytes != length || message.size() < value_at + reply.value_bytes ||
      (is_mutual && (reply.sequence == 0 || same(its_challenge, challenge_)))) {
    return fail(Reason::kBadPayload, "its answer was malformed");
  }
  const auto secret = exchange_.value().secret_with(message.subspan(value_at, reply.value_bytes));
  if (!secret) return fail(Reason::kBadPayload, "its public value is not in the group");
  transaction_.shared_secret = *secret;
  if (!same(response, transaction_.response(Party::kHost, host_.key, challenge_, sequence_))) {
    return fail(Reason::kFailed, "its key is wrong");
  }

  Octets proof;
  if (is_mutual) {
    if (!host_.controller_key) {
      return fail(Reason::kFailed, "it wants a controller's key, and its line of --keys has none");
    }
    proof = transaction_.response(Party::kController, *host_.controller_key, its_challenge,
                                  reply.sequence);
  }
  outgoing_ = message_of(
      Success{{Kind::kSuccess1, 0, transaction_.id}, reply.hash_bytes, 0, is_mutual}, proof);
  awaited_ = is_mutual ? Kind::kSuccess2 : Kind::kNegotiate;
}

}  // namespace omniflash::nvme
