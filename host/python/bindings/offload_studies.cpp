// The searches over several cards, and the OmniCache paper's workloads.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/bench/cards.hpp"
#include "host/bench/shared_file.hpp"
#include "host/open/profiles.hpp"
#include "host/python/bindings/binding.hpp"
#include "host/python/bindings/calibration.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

struct Cards {
  Cards(std::vector<std::string> names, const profiles::Profile& profile, unsigned host_cores,
        const Figures& calibration, std::uint64_t part_bytes)
      : shards(std::move(names)), options{.host_cores = host_cores, .profile = profile} {
    options.compute.calibration = from_figures(calibration);
    options.compute.part_bytes = part_bytes;
  }

  // Gives the time, and what `operation(compute, file, name)` returned for each shard.
  template <typename Result, typename Operation>
  std::pair<Nanos, std::vector<Result>> run(const Operation& operation) const {
    const nb::gil_scoped_release unlocked;
    std::vector<Result> results(shards.size());
    const Nanos elapsed_ns =
        run_on_cards(shards, options, [&](std::size_t at, Compute& compute, const File& file) {
          results[at] = operation(compute, file, shards[at]);
        });
    return {elapsed_ns, std::move(results)};
  }

  // A shard holds nothing but rows.
  auto knn(unsigned type, unsigned dimension, unsigned k, const nb::bytes& queries,
           const std::string& place) const {
    const KnnShape shape{KnnType(type), KnnMetric::kL2, dimension, k, false, true};
    const std::span asked(static_cast<const std::byte*>(queries.data()), queries.size());
    const RequestOptions placed{parse_placement(place)};
    return run<KnnResult>([&](Compute& compute, const File& file, const std::string& name) {
      return compute.knn({file, name}, shape, asked, placed);
    });
  }

  auto grep(const std::vector<std::string>& expressions, bool line_number,
            const std::string& place) const {
    const GrepRequest request{
        .patterns = expressions, .extended_regexp = true, .line_number = line_number};
    const RequestOptions placed{parse_placement(place)};
    return run<GrepResult>([&](Compute& compute, const File& file, const std::string& name) {
      return compute.grep({file, name}, request, [](std::span<const std::byte>) {}, placed);
    });
  }

  std::vector<std::string> shards;
  DriveOptions options;
};

SharedFileRun on_shared_file(const profiles::Profile& profile, unsigned host_cores,
                             const Figures& calibration, std::uint64_t file_bytes,
                             std::uint64_t host_cache, std::uint64_t device_cache,
                             const std::string& place, ModelTerms terms, unsigned checksummers,
                             unsigned readers, unsigned writers, std::uint64_t warm_requests,
                             std::uint64_t requests) {
  DriveOptions options{.host_cores = host_cores};
  options.caches.host_bytes = host_cache;
  options.caches.device_bytes = device_cache;
  options.compute.calibration = from_figures(calibration);
  options.compute.model_terms = terms;
  const nb::gil_scoped_release unlocked;
  return run_shared_file(profile, options,
                         {file_bytes, checksummers, readers, writers, parse_placement(place),
                          warm_requests, requests});
}

const Binding kBinding([](nb::module_& module) {
  nb::enum_<ModelTerms>(module, "ModelTerms")
      .value("movement", ModelTerms::kMovement)
      .value("execution", ModelTerms::kExecution)
      .value("queue", ModelTerms::kQueue);
  nb::class_<SharedFileRun>(module, "SharedFileRun")
      .def_ro("checksum_mb_per_s", &SharedFileRun::checksum_mb_per_s)
      .def_ro("read_mb_per_s", &SharedFileRun::read_mb_per_s)
      .def_ro("write_mb_per_s", &SharedFileRun::write_mb_per_s)
      .def_ro("device_share", &SharedFileRun::device_share)
      .def_ro("checksum_ns", &SharedFileRun::checksum_ns);
  nb::class_<Cards>(module, "Cards")
      .def(nb::init<std::vector<std::string>, const profiles::Profile&, unsigned, const Figures&,
                    std::uint64_t>(),
           "shards"_a, "profile"_a, "host_cores"_a, "calibration"_a, "part_bytes"_a)
      .def("knn", &Cards::knn, "type"_a, "dimension"_a, "k"_a, "queries"_a, "place"_a)
      .def("grep", &Cards::grep, "expressions"_a, "line_number"_a, "place"_a);
  module.def("run_shared_file", on_shared_file, "profile"_a, "host_cores"_a, "calibration"_a,
             "file_bytes"_a, "host_cache"_a, "device_cache"_a, "place"_a, "terms"_a,
             "checksummers"_a, "readers"_a, "writers"_a, "warm_requests"_a, "requests"_a);
});

}  // namespace
}  // namespace omniflash::python
