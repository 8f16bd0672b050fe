#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdio>

#include "driver/base/messages.hpp"
#include "host/bench/network_reads.hpp"
#include "host/python/bindings/binding.hpp"
#include "host/serve/nvme/server.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;
using Names = std::vector<std::string>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void open_server(NvmeServer* self, const std::vector<Path>& drives,
                 const std::vector<std::pair<std::string, Path>>& array_settings,
                 const std::string& policy, const std::string& backend, const std::string& waves,
                 bool realtime, const Path& record, const std::optional<std::string>& tcp,
                 const std::optional<std::string>& rdma, const std::string& nqn,
                 const std::vector<nvme::KeyedHost>& keyed_hosts, const Names& allowed_hosts,
                 bool allow_anyone, const Names& background_hosts, double background_share,
                 unsigned threads) {
  ServeOptions options{.drives = {drives.begin(), drives.end()},
                       .backend = {backend, waves, realtime, {.policy = policy}}};
  for (const auto& [key, value] : array_settings) options.set(key, value);
  nvme::TargetSettings settings{.nqn = nqn,
                                .keyed_hosts = keyed_hosts,
                                .allowed_hosts = allowed_hosts,
                                .allow_anyone = allow_anyone,
                                .background_hosts = background_hosts,
                                .threads = threads,
                                .warn = [](const std::string& text) { print_warning(text); }};
  if (rdma) settings.ports.push_back(nvme::parse_port(nvme::Fabric::kRdma, *rdma));
  if (tcp) settings.ports.push_back(nvme::parse_port(nvme::Fabric::kTcp, *tcp));
  new (self) NvmeServer(std::move(options), settings, record, background_share);
}

void make_keyed_host(nvme::KeyedHost* self, const std::string& origin, const std::string& nqn,
                     const std::string& key, const std::optional<std::string>& controller_key,
                     const Names& namespaces, bool may_lease) {
  new (self) nvme::KeyedHost{
      origin,     nqn,      nvme::auth::Key(key), std::optional<nvme::auth::Key>(controller_key),
      namespaces, may_lease};
}

Names addresses_of(const NvmeServer& server) {
  Names addresses;
  for (const nvme::Port& port : server.target().ports()) addresses.push_back(port.url());
  return addresses;
}

template <auto kRead>
double read_with(const std::string& server, std::uint64_t span_pages, std::uint64_t requests,
                 unsigned depth, std::uint64_t seed) {
  return kRead(server, {span_pages, requests, depth, seed});
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<nvme::KeyedHost>(module, "KeyedHost")
      .def("__init__", make_keyed_host, "origin"_a, "nqn"_a, "key"_a, "controller_key"_a.none(),
           "namespaces"_a, "may_lease"_a);
  nb::class_<NvmeServer>(module, "NvmeServer")
      .def("__init__", open_server, "drives"_a, "array_settings"_a, "policy"_a, "backend"_a,
           "waves"_a, "realtime"_a, "record"_a, "tcp"_a.none(), "rdma"_a.none(), "nqn"_a,
           "keyed_hosts"_a, "allowed_hosts"_a, "allow_anyone"_a, "background_hosts"_a,
           "background_share"_a, "threads"_a)
      .def_prop_ro("addresses", addresses_of)
      .def_prop_ro("nqn", [](const NvmeServer& self) { return self.target().nqn(); })
      .def("run", &NvmeServer::run, "stop"_a, Unlocked());
  module.def("fill_over_nvme", fill_over_nvme, "url"_a, "pages"_a, Unlocked());
  module.def("read_over_nvme", read_with<read_over_nvme>, "server"_a, "span_pages"_a, "requests"_a,
             "depth"_a, "seed"_a, Unlocked());
  module.def("read_over_nbd", read_with<read_over_nbd>, "server"_a, "span_pages"_a, "requests"_a,
             "depth"_a, "seed"_a, Unlocked());
});

}  // namespace
}  // namespace omniflash::python
