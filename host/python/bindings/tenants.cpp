// The measurements behind `omniflash bench tenants`.
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>

#include "host/bench/tenants.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

void make_options(TenantBenchOptions* self, const sim::Profile& profile, const std::string& policy,
                  const std::string& isolation, std::uint64_t seed,
                  const std::function<void(double)>& progress) {
  new (self) TenantBenchOptions{profile, policy, isolation_named(isolation), seed, progress};
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<TenantBenchOptions>(module, "TenantBenchOptions")
      .def("__init__", make_options, "profile"_a, "policy"_a, "isolation"_a, "seed"_a,
           "progress"_a);
  nb::class_<TenantTails>(module, "TenantTails")
      .def_prop_ro("alone_ns", [](const TenantTails& self) { return self.alone.percentiles_ns; })
      .def_prop_ro("beside_ns", [](const TenantTails& self) { return self.beside.percentiles_ns; })
      .def_prop_ro("reads", [](const TenantTails& self) { return self.beside.count; })
      .def_ro("write_iops", &TenantTails::write_iops)
      .def_ro("read_iops_alone", &TenantTails::read_iops_alone)
      .def_ro("read_iops_beside", &TenantTails::read_iops_beside)
      .def_ro("write_iops_beside", &TenantTails::write_iops_beside);
  nb::class_<SwapTails>(module, "SwapTails")
      .def_prop_ro("read_ns", [](const SwapTails& self) { return self.reads.percentiles_ns; })
      .def_ro("write_iops", &SwapTails::write_iops)
      .def_ro("share_moved", &SwapTails::share_moved);
  nb::class_<TenantLife>(module, "TenantLife")
      .def_ro("written_pages", &TenantLife::written_pages)
      .def_ro("ideal_pages", &TenantLife::ideal_pages)
      .def_ro("rated_erases", &TenantLife::rated_erases)
      .def_ro("mean_erases", &TenantLife::mean_erases)
      .def_ro("swaps", &TenantLife::swaps)
      .def_ro("writers_superblocks", &TenantLife::writers_superblocks)
      .def_ro("superblocks", &TenantLife::superblocks);
  module.def("bench_tenant_tails", bench_tenant_tails, "options"_a, "duration_ns"_a);
  module.def("bench_swap_tails", bench_swap_tails, "options"_a, "duration_ns"_a, "write_iops"_a,
             "swaps"_a);
  module.def("bench_tenant_life", bench_tenant_life, "options"_a, "tenants"_a, "swaps"_a);
});

}  // namespace
}  // namespace omniflash::python
