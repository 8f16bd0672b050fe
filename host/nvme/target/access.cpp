#include "host/nvme/target/access.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/base/error.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::string_view kEvery = "*";

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

Namespace* Rights::find(std::uint32_t id) const {
  const auto found = std::ranges::find(namespaces, id, &Namespace::id);
  return found == namespaces.end() ? nullptr : *found;
}

Access::Access(const Served& served, const TargetSettings& settings)
    : settings_(settings), divided_(!served.namespaces.empty()) {
  for (const block::Namespace& space : served.namespaces) namespaces_.emplace_back(served, space);
  if (!divided_) {
    const std::uint64_t pages = served.blocks(Priority::kForeground).size_bytes() / kPageBytes;
    namespaces_.emplace_back(served, block::Namespace::whole(pages));
  }
  if (settings.allow_anyone && !settings.allowed_hosts.empty()) {
    throw InputError("--allow-anyone would undo --allow-host; give only one of them");
  }
  if (!settings.keyed_hosts.empty() && (settings.allow_anyone || !settings.allowed_hosts.empty())) {
    throw InputError("--allow-host and --allow-anyone ask for no key, and so would undo --keys");
  }
  for (const std::string& host : settings.allowed_hosts) require_nqn(host, "--allow-host");
  for (const KeyedHost& host : settings.keyed_hosts) check(host);
}

void Access::check(const KeyedHost& host) const {
  const auto refuse = [&](const std::string& why) { throw InputError(host.origin + ": " + why); };
  require_nqn(host.nqn, host.origin);
  if (keyed(host.nqn) != &host) refuse("an earlier line names this host");
  for (const KeyedHost& other : settings_.keyed_hosts) {
    if (&other != &host && other.key.shares_secret_with(host.key)) {
      refuse("another host has the same key, so either could pass for the other");
    }
    if (other.controller_key && other.controller_key->shares_secret_with(host.key)) {
      refuse("this host's key is also a controller's, so the host could pass for the target");
    }
  }
  if (divided_ && host.namespaces.empty()) {
    refuse("the drive has namespaces; give this host its own with namespaces=NAME,... or =*");
  }
  if (divided_ && host.may_lease) refuse("a drive with namespaces gives no lease");
  for (const std::string& name : host.namespaces) {
    if (name == kEvery || std::ranges::count(namespaces_, name, &Namespace::name) != 0) continue;
    refuse(fmt::format("the drive has no namespace '{}'; see `omniflash namespace list`", name));
  }
}

std::string Access::objection_to(const std::string& host_nqn, bool is_own_user) const {
  if (settings_.admits_by_user() && !is_own_user) {
    return "it is not known to be this user or root; see --allow-host";
  }
  if (!settings_.allowed_hosts.empty() && !lists(settings_.allowed_hosts, host_nqn)) {
    return "no --allow-host names " + host_nqn;
  }
  if (!settings_.keyed_hosts.empty() && keyed(host_nqn) == nullptr) {
    return "no line of --keys names " + host_nqn;
  }
  return "";
}

Rights Access::rights_of(const std::string& host_nqn) {
  const KeyedHost* host = keyed(host_nqn);
  Rights rights{.keyed = host,
                .sees_all = host == nullptr || !divided_ || lists(host->namespaces, kEvery),
                .whole_device = !divided_ && (host == nullptr || host->may_lease)};
  for (Namespace& space : namespaces_) {
    if (rights.sees_all || lists(host->namespaces, space.name())) {
      rights.namespaces.push_back(&space);
    }
  }
  return rights;
}

const KeyedHost* Access::keyed(const std::string& host_nqn) const {
  const auto found = std::ranges::find(settings_.keyed_hosts, host_nqn, &KeyedHost::nqn);
  return found == settings_.keyed_hosts.end() ? nullptr : &*found;
}

}  // namespace omniflash::nvme
