// A host with a key, and its side of authentication.
#pragma once

#include "host/nvme/auth/messages.hpp"
#include "tests/host/nvme/rig.hpp"

namespace omniflash::nvme {

inline KeyedHost keyed_host() {
  return {"keys", std::string(kHostName),
          auth::Key("DHHC-1:00:9bFlIkpYt5HfavHYMD5hzcS7hsPRxCcQPDRMQYnrLx79CEZG:")};
}

// Goes through a one-way transaction, whose two messages pass through `alter` first.
inline void prove(Peer& peer, const std::function<void(auth::Octets&)>& alter = {},
                  const KeyedHost& host = keyed_host()) {
  using namespace auth;
  const auto carrier = [](std::uint32_t type, std::size_t bytes) {
    return Sqe{.opcode = kFabricsOpcode,
               .nsid = type,
               .dw10 = kSecurityProtocol,
               .dw11 = static_cast<std::uint32_t>(bytes)};
  };
  const auto say = [&](Octets message) {
    if (alter) alter(message);
    peer.run(carrier(nvme_fabrics_type_auth_send, message.size()), message);
    peer.run(carrier(nvme_fabrics_type_auth_receive, 2048), {}, 2048);
    return peer.data;
  };
  const Offer offer{kDhHmacChap, 0, 1, 1, {Hash::kSha256}, {Group::kNone}};
  const Octets asked = say(message_of(Negotiate{{Kind::kNegotiate, 0, 5}, 0, 1}, bytes_of(offer)));
  if (asked.empty()) return;
  const Transaction transaction{host.nqn, std::string(kName), 5, Hash::kSha256};
  say(message_of(Reply{{Kind::kReply, 0, 5}, 32},
                 transaction.response(Party::kHost, host.key, Bytes(asked).subspan(16, 32),
                                      record_in<Challenge>(asked).sequence),
                 Octets(32)));
}

}  // namespace omniflash::nvme
