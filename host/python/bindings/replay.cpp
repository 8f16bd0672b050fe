#include "host/replay/replay.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

template <typename T>
using Column = nb::ndarray<nb::numpy, const T, nb::ndim<1>>;

// A property that views one of the result's vectors, and keeps the result alive.
template <typename T>
auto column(std::vector<T> ReplayResult::* member) {
  return [member](const ReplayResult& result) {
    return Column<T>((result.*member).data(), {(result.*member).size()});
  };
}

void bind_profiles(nb::module_& module) {
  nb::class_<sim::Profile>(module, "Profile")
      .def_ro("name", &sim::Profile::name)
      .def("to_toml", &sim::to_toml)
      .def_prop_ro("capacity_pages", [](const sim::Profile& profile) {
        return sim::ftl_config(profile, "pb").capacity_pages;
      });
  module.def("load_profile", &sim::load_profile, "name_or_file"_a, "overrides"_a);
  module.def("shipped_profiles", &sim::shipped_profiles);
  module.def("policy_names", &sim::policy_names);
  module.def(
      "check_policy",
      [](const sim::Profile& profile, const std::string& policy) {
        sim::ftl_config(profile, policy);
      },
      "profile"_a, "policy"_a);
}

void bind_result(nb::module_& module) {
  nb::class_<Counters>(module, "Counters")
      .def_ro("read_pages", &Counters::read_pages)
      .def_ro("written_pages", &Counters::written_pages)
      .def_ro("buffer_hits", &Counters::buffer_hits)
      .def_ro("regenerated_pages", &Counters::regenerated_pages)
      .def_ro("host_programs", &Counters::host_programs)
      .def_ro("gc_programs", &Counters::gc_programs)
      .def_ro("parity_programs", &Counters::parity_programs)
      .def_ro("metadata_programs", &Counters::metadata_programs)
      .def_ro("erased_blocks", &Counters::erased_blocks)
      .def_ro("victim_valid_pages", &Counters::victim_valid_pages)
      .def_ro("forced_collections", &Counters::forced_collections)
      .def_ro("overlapped_collections", &Counters::overlapped_collections)
      .def_ro("wear_moves", &Counters::wear_moves)
      .def_ro("suspensions", &Counters::suspensions)
      .def_ro("free_blocks", &Counters::free_blocks)
      .def_ro("buffered_pages", &Counters::buffered_pages);
  nb::class_<array::Counts>(module, "ArrayCounts")
      .def_ro("bands_read", &array::Counts::bands_read)
      .def_ro("busy_reads", &array::Counts::busy_reads)
      .def_ro("twice_busy_reads", &array::Counts::twice_busy_reads);
  nb::class_<sim::CollectionRecord>(module, "CollectionRecord")
      .def_ro("start_ns", &sim::CollectionRecord::start)
      .def_ro("end_ns", &sim::CollectionRecord::end)
      .def_ro("plane", &sim::CollectionRecord::plane)
      .def_ro("block", &sim::CollectionRecord::block);
  nb::class_<ReplayResult>(module, "ReplayResult")
      .def_prop_ro("arrival_ns", column(&ReplayResult::arrival_ns))
      .def_prop_ro("latency_ns", column(&ReplayResult::latency_ns))
      .def_prop_ro("op", column(&ReplayResult::op))
      .def_prop_ro("met_gc", column(&ReplayResult::met_gc))
      .def_prop_ro("predicted_late", column(&ReplayResult::predicted_late))
      .def_prop_ro("predicted_ns", column(&ReplayResult::predicted_ns))
      .def_ro("capacity_pages", &ReplayResult::capacity_pages)
      .def_ro("array", &ReplayResult::array)
      .def_ro("window_us", &ReplayResult::window_us)
      .def_ro("asked_read_pages", &ReplayResult::asked_read_pages)
      .def_ro("asked_written_pages", &ReplayResult::asked_written_pages)
      .def_ro("counters", &ReplayResult::counters)
      .def_ro("free_blocks_at_start", &ReplayResult::free_blocks_at_start)
      .def_ro("free_blocks_at_three_quarters", &ReplayResult::free_blocks_at_three_quarters)
      .def_ro("collections", &ReplayResult::collections)
      .def_ro("stripe_width", &ReplayResult::stripe_width)
      .def_ro("touched_share", &ReplayResult::touched_share)
      .def_ro("verified_pages", &ReplayResult::verified_pages)
      .def_ro("mismatches", &ReplayResult::mismatches)
      .def_ro("ageing_cpu_ns", &ReplayResult::ageing_cpu_ns)
      .def_ro("replay_cpu_ns", &ReplayResult::replay_cpu_ns);
}

ReplayResult run_replay(const sim::Trace& trace, const sim::Profile& profile,
                        const std::string& policy, const std::string& backend,
                        const std::string& waves, sim::Age age, double fill, double speed,
                        std::uint32_t repeat, bool verify, std::uint64_t seed,
                        const std::function<void(double)>& progress, Nanos deadline_ns,
                        unsigned drives, bool fast_fail, bool shortest_wait,
                        const std::string& gc_windows) {
  const Checking checking = verify ? Checking::kWholePages : Checking::kNone;
  const ReplayOptions options{profile,
                              policy,
                              backend,
                              waves,
                              age,
                              fill,
                              speed,
                              repeat,
                              checking,
                              seed,
                              progress,
                              deadline_ns,
                              drives,
                              {fast_fail, shortest_wait},
                              array::parse_windows(gc_windows)};
  const nb::gil_scoped_release release;
  return replay(trace, options);
}

void bind(nb::module_& module) {
  bind_profiles(module);
  bind_result(module);
  nb::enum_<sim::Age>(module, "Age")
      .value("none", sim::Age::kNone)
      .value("paper", sim::Age::kPaper)
      .value("steady", sim::Age::kSteady);
  module.def("replay", &run_replay, "trace"_a, "profile"_a, "policy"_a, "backend"_a, "waves"_a,
             "age"_a, "fill"_a, "speed"_a, "repeat"_a, "verify"_a, "seed"_a, "progress"_a,
             "deadline_ns"_a, "drives"_a, "fast_fail"_a, "shortest_wait"_a, "gc_windows"_a);
}

const Binding binding{bind};

}  // namespace
}  // namespace omniflash::python
