// The target's half of DH-HMAC-CHAP, for one queue. A queue that has passed may authenticate again,
// and one that has failed never passes.
#pragma once

#include <optional>
#include <string>

#include "host/nvme/auth/messages.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

class Authenticator {
 public:
  // `host` must outlive it.
  Authenticator(const KeyedHost& host, std::string subsystem_nqn);

  // Authentication Send and Authentication Receive.
  Status take(const Sqe& command, Bytes message);
  Status give(const Sqe& command, Buffer room);

  bool passed() const { return passed_; }
  // Why it failed. Empty until it has.
  const std::string& fault() const { return fault_; }
  void fail(auth::Reason reason, std::string why);

 private:
  void negotiate(Bytes message);
  void check_reply(Bytes message);

  const KeyedHost& host_;
  auth::Transaction transaction_;
  auth::Kind awaited_ = auth::Kind::kNegotiate;
  auth::Octets outgoing_;  // until the host has fetched it
  std::optional<auth::Exchange> exchange_;
  auth::Octets challenge_;
  std::uint32_t sequence_ = 0;
  bool passed_ = false;
  std::string fault_;
};

}  // namespace omniflash::nvme
