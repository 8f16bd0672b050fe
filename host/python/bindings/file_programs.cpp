// The mount, and the benchmarks of the file layer.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "host/bench/cached_read_race.hpp"
#include "host/bench/io_bench.hpp"
#include "host/bench/ycsb/ycsb.hpp"
#include "host/python/bindings/binding.hpp"
#include "host/python/bindings/calibration.hpp"
#include "host/serve/mount/mount.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

using Path = std::filesystem::path;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void bind_io_bench(nb::module_& module) {
  nb::class_<IoResult>(module, "IoResult")
      .def_ro("elapsed_ns", &IoResult::elapsed_ns)
      .def_ro("requests", &IoResult::requests)
      .def_ro("link_bytes", &IoResult::link_bytes)
      .def_ro("hit_share", &IoResult::hit_share)
      .def_ro("stalls", &IoResult::stalls);
  nb::class_<IoBench>(module, "IoBench")
      .def(
          "__init__",
          [](IoBench* self, const sim::Profile& profile, const Figures& calibration,
             unsigned threads, unsigned host_cores, std::uint64_t data_bytes,
             const std::string& backend, const std::string& waves) {
            new (self) IoBench({profile, from_figures(calibration), threads, host_cores, data_bytes,
                                backend, waves});
          },
          "profile"_a, "calibration"_a, "threads"_a, "host_cores"_a, "data_bytes"_a,
          "backend"_a = "model", "waves"_a = "")
      .def(
          "run",
          [](IoBench& self, bool write, bool sequential, std::uint32_t request_bytes,
             std::uint64_t host_bytes, std::uint64_t device_bytes, bool cxl,
             std::uint64_t warm_requests, std::uint64_t requests, std::uint64_t seed) {
            return self.run({write, sequential, request_bytes, host_bytes, device_bytes, cxl,
                             warm_requests, requests, seed});
          },
          "write"_a, "sequential"_a, "request_bytes"_a, "host_bytes"_a, "device_bytes"_a, "cxl"_a,
          "warm_requests"_a, "requests"_a, "seed"_a);
  nb::class_<CachedReadRace>(module, "CachedReadRace")
      .def(nb::init<const std::string&, std::size_t>(), "path"_a, "reads"_a)
      .def("run_ours", &CachedReadRace::run_ours)
      .def("run_pread", &CachedReadRace::run_pread);
}

void bind_ycsb(nb::module_& module) {
  nb::class_<YcsbResult>(module, "YcsbResult")
      .def_ro("reads", &YcsbResult::reads)
      .def_ro("updates", &YcsbResult::updates)
      .def_ro("inserts", &YcsbResult::inserts)
      .def_ro("scans", &YcsbResult::scans)
      .def_ro("read_modify_writes", &YcsbResult::read_modify_writes)
      .def_ro("elapsed_ns", &YcsbResult::elapsed_ns)
      .def_ro("p50_ns", &YcsbResult::p50_ns)
      .def_ro("p99_ns", &YcsbResult::p99_ns);
  nb::class_<Ycsb>(module, "Ycsb")
      .def(
          "__init__",
          [](Ycsb* self, FileSystem* files, const Path& name, std::uint64_t records,
             std::uint64_t operations, std::uint32_t value_bytes, unsigned threads,
             std::uint64_t seed) {
            new (self) Ycsb(files, name, {records, operations, value_bytes, threads, seed});
          },
          "files"_a.none(), "name"_a, "records"_a, "operations"_a, "value_bytes"_a, "threads"_a,
          "seed"_a, nb::keep_alive<1, 2>())
      .def("load", &Ycsb::load, Unlocked())
      .def("run", &Ycsb::run, "workload"_a, Unlocked())
      .def("close", &Ycsb::close, Unlocked());
}

const Binding kBinding([](nb::module_& module) {
  bind_io_bench(module);
  bind_ycsb(module);
  nb::class_<Mount>(module, "Mount")
      .def(
          "__init__",
          [](Mount* self, FileSystem& files, const Path& directory, const Path& source,
             bool allow_other) { new (self) Mount(files, directory, {source, allow_other}); },
          "files"_a, "directory"_a, "source"_a, "allow_other"_a, nb::keep_alive<1, 2>())
      .def("run", &Mount::run, Unlocked())
      .def("forget_data", &Mount::forget_data, "file"_a, "offset"_a, "bytes"_a, Unlocked())
      .def(
          "forget_name",
          [](Mount& self, FileId directory, const Path& name) {
            self.forget_name(directory, name);
          },
          "directory"_a, "name"_a, Unlocked());
});

}  // namespace
}  // namespace omniflash::python
