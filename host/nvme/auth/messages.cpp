#include "host/nvme/auth/messages.hpp"

#include <algorithm>

namespace omniflash::nvme::auth {

Octets Transaction::response(Party party, const Key& key, Bytes challenge,
                             std::uint32_t sequence) const {
  const bool is_host = party == Party::kHost;
  const std::string& own = is_host ? host_nqn : subsystem_nqn;
  const std::string& other = is_host ? subsystem_nqn : host_nqn;
  const std::string names = (is_host ? "HostHost" : "Controller") + own + '\0' + other;
  const std::uint8_t secure_channel = 0;

  Octets text = shared_secret.empty() ? Octets(challenge.begin(), challenge.end())
                                      : hmac(hash, digest(hash, shared_secret), challenge);
  append(text, message_of(sequence, bytes_of(id), bytes_of(secure_channel)));
  append(text, std::as_bytes(std::span(names)));
  return hmac(hash, key.for_name(own), text);
}

std::uint32_t random_sequence() {
  return std::max(1U, record_in<std::uint32_t>(random_octets(sizeof(std::uint32_t))));
}

}  // namespace omniflash::nvme::auth
