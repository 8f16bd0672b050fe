#include "host/replay/replay.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

template <typename T, std::size_t kDimensions = 1>
using Column = nb::ndarray<nb::numpy, const T, nb::ndim<kDimensions>>;

// A property that views one of the result's vectors, and keeps the result alive.
template <typename T>
auto column(std::vector<T> RequestColumns::* member) {
  return [member](const ReplayResult& result) {
    const std::vector<T>& values = result.requests.*member;
    return Column<T>(values.data(), {values.size()});
  };
}

// The same for one field of each record in a vector.
template <typename Record, typename T>
auto field(std::vector<Record> ReplayResult::* records, T Record::* member) {
  using Number = std::conditional_t<std::is_enum_v<T>, std::uint8_t, T>;
  return [=](const ReplayResult& result) {
    const std::vector<Record>& all = result.*records;
    return Column<Number>(all.empty() ? nullptr : &(all.front().*member), {all.size()},
                          nb::handle(), {sizeof(Record) / sizeof(T)});
  };
}

void bind_totals(nb::module_& module) {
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
  nb::class_<ReplayResult::Array>(module, "ArrayCounts")
      .def_ro("bands_read", &ReplayResult::Array::bands_read)
      .def_ro("busy_reads", &ReplayResult::Array::busy_reads)
      .def_ro("twice_busy_reads", &ReplayResult::Array::twice_busy_reads)
      .def_ro("window_us", &ReplayResult::Array::window_us);
  nb::class_<ReplayResult::Settling>(module, "Settling")
      .def_ro("passes", &ReplayResult::Settling::passes)
      .def_ro("converged", &ReplayResult::Settling::converged)
      .def_ro("cached", &ReplayResult::Settling::cached)
      .def_ro("written_pages", &ReplayResult::Settling::written_pages);
  nb::class_<LatencySummary>(module, "LatencySummary")
      .def_ro("count", &LatencySummary::count)
      .def_ro("mean_ns", &LatencySummary::mean_ns)
      .def_ro("percentiles_ns", &LatencySummary::percentiles_ns)
      .def_ro("max_ns", &LatencySummary::max_ns);
  nb::class_<RequestTotals>(module, "RequestTotals")
      .def_ro("name", &RequestTotals::name)
      .def_ro("reads", &RequestTotals::reads)
      .def_ro("writes", &RequestTotals::writes)
      .def_ro("trims", &RequestTotals::trims)
      .def_ro("read_bytes", &RequestTotals::read_bytes)
      .def_ro("written_bytes", &RequestTotals::written_bytes)
      .def_ro("duration_ns", &RequestTotals::duration_ns);
}

void bind_result(nb::module_& module) {
  using Result = ReplayResult;
  const auto causes = [](const Result& result) {
    const auto& rows = result.requests.causes_ns;
    return Column<float, 2>(rows.data(), {rows.size(), kCauseCount});
  };
  nb::class_<Result>(module, "ReplayResult")
      .def_prop_ro("arrival_ns", column(&RequestColumns::arrival_ns))
      .def_prop_ro("latency_ns", column(&RequestColumns::latency_ns))
      .def_prop_ro("op", column(&RequestColumns::op))
      .def_prop_ro("met_gc", column(&RequestColumns::met_gc))
      .def_prop_ro("predicted_late", column(&RequestColumns::predicted_late))
      .def_prop_ro("predicted_ns", column(&RequestColumns::predicted_ns))
      .def_prop_ro("offset", column(&RequestColumns::offset))
      .def_prop_ro("size", column(&RequestColumns::bytes))
      .def_prop_ro("job", column(&RequestColumns::job))
      .def_prop_ro("causes_ns", causes)
      .def_prop_ro("gc_start_ns", field(&Result::collections, &CollectionSpan::start_ns))
      .def_prop_ro("gc_end_ns", field(&Result::collections, &CollectionSpan::end_ns))
      .def_prop_ro("gc_plane", field(&Result::collections, &CollectionSpan::plane))
      .def_prop_ro("gc_block", field(&Result::collections, &CollectionSpan::block))
      .def_prop_ro("flash_start_ns", field(&Result::flash, &FlashSpan::start_ns))
      .def_prop_ro("flash_end_ns", field(&Result::flash, &FlashSpan::end_ns))
      .def_prop_ro("flash_plane", field(&Result::flash, &FlashSpan::plane))
      .def_prop_ro("flash_kind", field(&Result::flash, &FlashSpan::kind))
      .def_ro("all", &Result::all)
      .def_ro("jobs", &Result::jobs)
      .def_ro("gc_blocked_reads", &Result::gc_blocked_reads)
      .def_ro("why_mean_ns", &Result::why_mean_ns)
      .def_ro("why_tail_ns", &Result::why_tail_ns)
      .def_ro("slowest_read_arrival_ns", &Result::slowest_read_arrival_ns)
      .def_ro("counters", &Result::counters)
      .def_ro("host_written_bytes", &Result::host_written_bytes)
      .def_ro("free_blocks_at_start", &Result::free_blocks_at_start)
      .def_ro("buffered_pages_at_start", &Result::buffered_pages_at_start)
      .def_ro("capacity_pages", &Result::capacity_pages)
      .def_ro("stripe_width", &Result::stripe_width)
      .def_ro("filled_share", &Result::filled_share)
      .def_ro("touched_share", &Result::touched_share)
      .def_ro("settling", &Result::settling)
      .def_ro("array", &Result::array)
      .def_ro("asked_read_pages", &Result::asked_read_pages)
      .def_ro("asked_written_pages", &Result::asked_written_pages)
      .def_ro("verified_pages", &Result::verified_pages)
      .def_ro("mismatches", &Result::mismatches)
      .def_ro("ageing_cpu_ns", &Result::ageing_cpu_ns)
      .def_ro("replay_cpu_ns", &Result::replay_cpu_ns);
}

void bind_job(nb::module_& module) {
  using Job = ReplayJob;
  nb::enum_<Job::Mix>(module, "JobMix")
      .value("reads_and_writes", Job::Mix::kReadsAndWrites)
      .value("trims", Job::Mix::kTrims)
      .value("trim_then_write", Job::Mix::kTrimThenWrite);
  nb::enum_<Job::Spread>(module, "JobSpread")
      .value("each_once", Job::Spread::kEachOnce)
      .value("uniform", Job::Spread::kUniform)
      .value("zipf", Job::Spread::kZipf)
      .value("pareto", Job::Spread::kPareto)
      .value("zoned", Job::Spread::kZoned);
  nb::class_<Job::Sizes>(module, "JobSizes").def(nb::init<std::uint32_t, std::uint32_t, double>());
  nb::class_<Job::Direction>(module, "JobDirection")
      .def(nb::init<std::vector<Job::Sizes>, std::uint32_t, double, double>());
  nb::class_<ReplayNamespace>(module, "ReplayNamespace")
      .def(nb::init<std::uint64_t, std::uint64_t, std::uint32_t>())
      .def_ro("first_byte", &ReplayNamespace::first_byte)
      .def_ro("bytes", &ReplayNamespace::bytes)
      .def_ro("handles", &ReplayNamespace::handles)
      .def_ro("isolation", &ReplayNamespace::isolation);
  nb::class_<Job>(module, "Job")
      .def(nb::init<>())
      .def(nb::init<const Job&>())
      .def_rw("name", &Job::name)
      .def_rw("mix", &Job::mix)
      .def_rw("read_share", &Job::read_share)
      .def_rw("directions", &Job::directions)
      .def_rw("first_byte", &Job::first_byte)
      .def_rw("span_bytes", &Job::span_bytes)
      .def_rw("spread", &Job::spread)
      .def_rw("skew", &Job::skew)
      .def_rw("zones", &Job::zones)
      .def_rw("skip_bytes", &Job::skip_bytes)
      .def_rw("run_length", &Job::run_length)
      .def_rw("run_stays", &Job::run_stays)
      .def_rw("seed", &Job::seed)
      .def_rw("handles", &Job::handles)
      .def_rw("handles_at_random", &Job::handles_at_random)
      .def_rw("depth", &Job::depth)
      .def_rw("poisson", &Job::poisson)
      .def_rw("think_requests", &Job::think_requests)
      .def_rw("think_ns", &Job::think_ns)
      .def_rw("group", &Job::group)
      .def_rw("ends_group", &Job::ends_group)
      .def_rw("delay_ns", &Job::delay_ns)
      .def_rw("ramp_ns", &Job::ramp_ns)
      .def_rw("runtime_ns", &Job::runtime_ns)
      .def_rw("most_bytes", &Job::most_bytes)
      .def_rw("most_requests", &Job::most_requests);
}

void bind_options(nb::module_& module) {
  using Options = ReplayOptions;
  nb::enum_<Ageing>(module, "Age")
      .value("paper", Ageing::kPaper)
      .value("steady", Ageing::kSteady)
      .value("settled", Ageing::kSettled)
      .value("none", Ageing::kNone);
  nb::enum_<Checking>(module, "Checking")
      .value("none", Checking::kNone)
      .value("whole_pages", Checking::kWholePages);
  nb::enum_<Keep>(module, "Keep")
      .value("totals", Keep::kTotals)
      .value("latencies", Keep::kLatencies)
      .value("everything", Keep::kEverything);
  nb::class_<Options>(module, "ReplayOptions")
      .def(nb::init<>())
      .def_rw("profile", &Options::profile)
      .def_rw("policy", &Options::policy)
      .def_rw("backend", &Options::backend)
      .def_rw("waves", &Options::waves)
      .def_rw("equal_fill", &Options::equal_fill)
      .def_rw("age", &Options::age)
      .def_rw("fill", &Options::fill)
      .def_rw("cache", &Options::cache)
      .def_rw("seed", &Options::seed)
      .def_rw("tenants", &Options::tenants)
      .def_rw("isolation", &Options::isolation)
      .def_rw("speed", &Options::speed)
      .def_rw("repeat", &Options::repeat)
      .def_rw("checking", &Options::checking)
      .def_rw("keep", &Options::keep)
      .def_rw("window", &Options::window)
      .def_rw("deadline_ns", &Options::deadline_ns)
      .def_rw("drives", &Options::drives)
      .def_rw("gc_windows", &Options::gc_windows)
      .def_rw("fast_fail", &Options::fast_fail)
      .def_rw("shortest_wait", &Options::shortest_wait);
}

template <typename Load>
ReplayResult run_replay(const Load& load, ReplayOptions options,
                        const std::function<void(double)>& progress) {
  options.progress = progress;
  const nb::gil_scoped_release release;
  return replay(load, options);
}

void bind(nb::module_& module) {
  bind_totals(module);
  bind_result(module);
  bind_job(module);
  bind_options(module);
  module.def("replay", &run_replay<sim::Trace>, "trace"_a, "options"_a, "progress"_a);
  module.def("replay_jobs", &run_replay<std::vector<ReplayJob>>, "jobs"_a, "options"_a,
             "progress"_a);
  module.def("replay_capacity_bytes", &replay_capacity_bytes, "options"_a);
  module.def("replay_namespaces", &replay_namespaces, "options"_a);
  module.def("policy_uses_parity", &policy_uses_parity, "policy"_a);
}

const Binding binding{bind};

}  // namespace
}  // namespace omniflash::python
