#include "host/nvme/initiator/authenticate.hpp"

#include <fmt/core.h>
#include <nvme/types.h>

#include "driver/base/error.hpp"
#include "host/nvme/auth/messages.hpp"

namespace omniflash::nvme {
namespace {

using namespace auth;

// More than the longest challenge.
constexpr std::size_t kRoomBytes = 2048;

// With no Group::kNone, so that nobody on the path can take the exchange away.
constexpr Offer kOffer{kDhHmacChap,
                       0,
                       3,
                       5,
                       {Hash::kSha512, Hash::kSha384, Hash::kSha256},
                       {Group::k2048, Group::k3072, Group::k4096, Group::k6144, Group::k8192}};

void require_sound(bool sound) {
  if (!sound) throw Error("the target broke the rules of authentication");
}

struct Conversation {
  void send(const Octets& message) const { run(nvme_fabrics_type_auth_send, {{}, message}); }

  Octets receive(Kind awaited) const {
    Octets message(kRoomBytes);
    run(nvme_fabrics_type_auth_receive, {{}, {}, message});
    const auto head = record_in<Head>(message);
    if (head.kind == Kind::kTargetFailure) {
      throw InputError(fmt::format("the target did not accept the keys of {}; its own log says why",
                                   transaction.host_nqn));
    }
    require_sound(head.kind == awaited && head.transaction == transaction.id);
    return message;
  }

  void run(std::uint32_t type, Call call) const {
    call.command = {.opcode = kFabricsOpcode,
                    .nsid = type,
                    .dw10 = kSecurityProtocol,
                    .dw11 = static_cast<std::uint32_t>(call.source.size() + call.target.size())};
    require_sound(channel.exchange(call, clock, deadline).status() == Status::kSuccess);
  }

  Head head(Kind kind) const { return {kind, 0, transaction.id}; }

  Channel& channel;
  Clock& clock;
  Nanos deadline;
  Transaction transaction;
};

}  // namespace

void authenticate(Channel& channel, const Address& address, const std::string& subsystem_nqn,
                  Clock& clock, Nanos deadline) {
  if (address.key_file.empty()) {
    throw InputError("the target wants this host's key; name its file with ?key=FILE");
  }
  const Key key = Key::from_file(address.key_file);
  std::optional<Key> controller_key;
  if (!address.controller_key_file.empty()) {
    controller_key = Key::from_file(address.controller_key_file);
  }
  Conversation talk{channel, clock, deadline, {address.host_nqn, subsystem_nqn}};
  Transaction& transaction = talk.transaction;
  transaction.id = static_cast<std::uint16_t>(random_sequence());
  talk.send(message_of(Negotiate{talk.head(Kind::kNegotiate), 0, 1}, bytes_of(kOffer)));

  const Octets asked = talk.receive(Kind::kChallenge);
  const auto challenge = record_in<Challenge>(asked);
  require_sound(challenge.hash >= Hash::kSha256 && challenge.hash <= Hash::kSha512 &&
                challenge.group >= Group::k2048 && challenge.group <= Group::k8192);
  const std::size_t length = length_of(challenge.hash);
  const Bytes rest = Bytes(asked).subspan(sizeof challenge);
  require_sound(challenge.hash_bytes == length && challenge.value_bytes <= rest.size() - length);
  const Exchange exchange(challenge.group);
  transaction.hash = challenge.hash;
  transaction.shared_secret =
      exchange.secret_with(rest.subspan(length, challenge.value_bytes)).value_or(Octets());
  require_sound(!transaction.shared_secret.empty());

  const Octets own_challenge = controller_key ? random_octets(length) : Octets(length);
  const std::uint32_t sequence = random_sequence();
  const Octets value = exchange.public_value();
  talk.send(
      message_of(Reply{talk.head(Kind::kReply), challenge.hash_bytes, 0, controller_key.has_value(),
                       0, static_cast<std::uint16_t>(value.size()), sequence},
                 transaction.response(Party::kHost, key, rest.first(length), challenge.sequence),
                 own_challenge, value));

  const Octets answer = talk.receive(Kind::kSuccess1);
  if (!controller_key) return;
  if (!same(Bytes(answer).subspan(sizeof(Success), length),
            transaction.response(Party::kController, *controller_key, own_challenge, sequence))) {
    talk.send(message_of(Failure{talk.head(Kind::kHostFailure), 1, Reason::kFailed}));
    throw InputError(fmt::format("the target does not hold the key in {}, so it may be an impostor",
                                 address.controller_key_file));
  }
  talk.send(message_of(Success{talk.head(Kind::kSuccess2)}));
}

}  // namespace omniflash::nvme
