// The cryptography of DH-HMAC-CHAP, all of it OpenSSL's. A failure throws Error.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "host/nvme/protocol.hpp"

struct evp_pkey_st;

namespace omniflash::nvme::auth {

using Octets = std::vector<std::byte>;

// Both as the protocol numbers them.
enum class Hash : std::uint8_t { kNone, kSha256, kSha384, kSha512 };
enum class Group : std::uint8_t { kNone, k2048, k3072, k4096, k6144, k8192 };

std::size_t length_of(Hash hash);
Octets digest(Hash hash, Bytes text);
Octets hmac(Hash hash, Bytes key, Bytes text);
Octets random_octets(std::size_t count);
// Its time does not depend on where they differ.
bool same(Bytes one, Bytes other);
void append(Octets& text, Bytes more);

// One side of a Diffie-Hellman exchange. In Group::kNone the values and the secret are empty.
class Exchange {
 public:
  explicit Exchange(Group group);

  Octets public_value() const;
  // None if the peer's value is not a proper member of the group.
  std::optional<Octets> secret_with(Bytes peer_value) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace omniflash::nvme::auth
