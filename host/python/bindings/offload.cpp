#include "host/bench/offload.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"
#include "host/python/bindings/calibration.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void make_load(OffloadLoad* self, OffloadOp op, Cached cached, const std::string& placement,
               unsigned threads, std::uint64_t request_bytes, unsigned knn_queries,
               unsigned warm_up_requests, unsigned requests, Nanos least_ns) {
  new (self) OffloadLoad{op,
                         cached,
                         parse_placement(placement),
                         threads,
                         request_bytes,
                         knn_queries,
                         warm_up_requests,
                         requests,
                         least_ns};
}

void make_bench(OffloadBench* self, const sim::Profile& profile, const std::string& backend,
                unsigned host_cores, const Figures& calibration, const nb::bytes& text,
                const std::string& folder) {
  DriveOptions options{.host_cores = host_cores};
  options.backend.backend = backend;
  options.compute.calibration = from_figures(calibration);
  new (self) OffloadBench(profile, options,
                          {static_cast<const std::byte*>(text.data()), text.size()}, folder);
}

const Binding kBinding([](nb::module_& module) {
  nb::enum_<OffloadOp>(module, "OffloadOp")
      .value("crc", OffloadOp::kCrc)
      .value("compress", OffloadOp::kCompress)
      .value("knn", OffloadOp::kKnn);
  nb::enum_<Cached>(module, "Cached")
      .value("nowhere", Cached::kNowhere)
      .value("host", Cached::kHost)
      .value("device", Cached::kDevice)
      .value("half", Cached::kHalf);
  nb::enum_<Upset>(module, "Upset")
      .value("device_halved", Upset::kDeviceHalved)
      .value("device_restored", Upset::kDeviceRestored)
      .value("host_busy", Upset::kHostBusy)
      .value("host_freed", Upset::kHostFreed);
  nb::class_<OffloadLoad>(module, "OffloadLoad")
      .def("__init__", make_load, "op"_a, "cached"_a, "placement"_a, "threads"_a, "request_bytes"_a,
           "knn_queries"_a, "warm_up_requests"_a, "requests"_a, "least_ns"_a = 0);
  nb::class_<OffloadRun>(module, "OffloadRun")
      .def_ro("mb_per_s", &OffloadRun::mb_per_s)
      .def_ro("device_share", &OffloadRun::device_share)
      .def_ro("median_error", &OffloadRun::median_error)
      .def_ro("median_terms_error", &OffloadRun::median_terms_error)
      .def_ro("to_device_per_byte", &OffloadRun::to_device_per_byte)
      .def_ro("from_device_per_byte", &OffloadRun::from_device_per_byte);
  nb::class_<OffloadBench>(module, "OffloadBench")
      .def("__init__", make_bench, "profile"_a, "backend"_a, "host_cores"_a, "calibration"_a,
           "text"_a, "folder"_a = "")
      .def("run", &OffloadBench::run, Unlocked())
      .def("run_upset", &OffloadBench::run_upset, Unlocked());
});

}  // namespace
}  // namespace omniflash::python
