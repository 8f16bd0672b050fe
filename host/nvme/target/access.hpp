// Which hosts may connect, and what each may then use.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "host/nvme/target/namespace.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

struct Rights {
  // Null unless the host sees it.
  Namespace* find(std::uint32_t id) const;
  // For work that belongs to no namespace, which so waits for no other host's tenant.
  Namespace& any_namespace() const { return *namespaces.front(); }

  const KeyedHost* keyed = nullptr;    // the keys that its queues must prove, if any
  std::vector<Namespace*> namespaces;  // by id; never empty
  bool sees_all = false;               // every namespace, and so the drive's traffic
  bool whole_device = false;           // the lease and the counters, which no namespace bounds
};

class Access {
 public:
  // Both must outlive it. Throws InputError if the settings disagree, with each other or the drive.
  Access(const Served& served, const TargetSettings& settings);

  // Why a host may not connect under this name. Empty if it may.
  std::string objection_to(const std::string& host_nqn, bool is_own_user) const;
  Rights rights_of(const std::string& host_nqn);

 private:
  const KeyedHost* keyed(const std::string& host_nqn) const;
  void check(const KeyedHost& host) const;

  const TargetSettings& settings_;
  bool divided_;
  std::deque<Namespace> namespaces_;
};

}  // namespace omniflash::nvme
