#include "host/open/check.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/bench/reopen.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;

const char* name_of(ftl::ReadOnly reason) {
  constexpr const char* kNames[] = {"", "out of spare blocks", "dead plane", "data path fault"};
  return kNames[ftl::raw(reason)];
}

nb::dict to_dict(const ftl::Lifetime& lifetime) {
  nb::dict counts;
  counts["written_pages"] = lifetime.written_pages;
  counts["host_programs"] = lifetime.host_programs;
  counts["parity_programs"] = lifetime.parity_programs;
  counts["gc_programs"] = lifetime.gc_programs;
  counts["metadata_programs"] = lifetime.metadata_programs;
  counts["failed_programs"] = lifetime.failed_programs;
  counts["failed_erases"] = lifetime.failed_erases;
  counts["scrubbed_pages"] = lifetime.scrubbed_pages;
  counts["refreshed_pages"] = lifetime.refreshed_pages;
  counts["repaired_pages"] = lifetime.repaired_pages;
  counts["unrecovered_reads"] = lifetime.unrecovered_reads;
  return counts;
}

// A name on the drive can hold any bytes.
std::vector<nb::bytes> to_bytes(const std::vector<std::string>& names) {
  std::vector<nb::bytes> result;
  result.reserve(names.size());
  for (const std::string& name : names) result.emplace_back(name.data(), name.size());
  return result;
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<sim::Health>(module, "Health")
      .def_prop_ro("read_only", [](const sim::Health& self) { return name_of(self.read_only); })
      .def_ro("dead_planes", &sim::Health::dead_planes)
      .def_ro("bad_blocks", &sim::Health::bad_blocks)
      .def_ro("factory_bad_blocks", &sim::Health::factory_bad_blocks)
      .def_ro("spare_blocks", &sim::Health::spare_blocks)
      .def_ro("least_erases", &sim::Health::least_erases)
      .def_ro("most_erases", &sim::Health::most_erases)
      .def_ro("mean_erases", &sim::Health::mean_erases)
      .def_ro("rated_erases", &sim::Health::rated_erases)
      .def_prop_ro("lifetime", [](const sim::Health& self) { return to_dict(self.lifetime); });
  nb::class_<sim::Audit>(module, "Audit")
      .def_ro("stripes", &sim::Audit::stripes)
      .def_ro("pages", &sim::Audit::pages)
      .def_ro("map_errors", &sim::Audit::map_errors)
      .def_ro("damaged_pages", &sim::Audit::damaged_pages)
      .def_ro("lost_pages", &sim::Audit::lost_pages);
  nb::class_<CheckReport>(module, "CheckReport")
      .def_ro("audit", &CheckReport::audit)
      .def_ro("repaired_pages", &CheckReport::repaired_pages)
      .def_ro("damaged_records", &CheckReport::damaged_records)
      .def_ro("repaired_records", &CheckReport::repaired_records)
      .def_ro("doubts", &CheckReport::doubts)
      .def_ro("health", &CheckReport::health)
      .def_ro("has_files", &CheckReport::has_files)
      .def_ro("files", &CheckReport::files)
      .def_ro("store_error", &CheckReport::store_error)
      .def_prop_ro("unreadable_files",
                   [](const CheckReport& self) { return to_bytes(self.unreadable_files); })
      .def_prop_ro("clean", &CheckReport::clean);
  nb::class_<Reopening>(module, "Reopening")
      .def_ro("wall_s", &Reopening::wall_s)
      .def_ro("cpu_s", &Reopening::cpu_s)
      .def_ro("simulated_s", &Reopening::simulated_s)
      .def_ro("wrong_pages", &Reopening::wrong_pages);

  module.def(
      "check_image",
      [](const Path& path, bool repair, const std::string& backend, const std::string& waves,
         const std::function<void(double)>& progress) {
        BackendOptions options{backend, waves};
        return check_image(path, {repair, options, progress});
      },
      "path"_a, "repair"_a, "backend"_a, "waves"_a, "progress"_a);
  module.def("read_image_health", read_image_health, "path"_a);
  module.def("write_until_killed", write_until_killed, "path"_a, "pages"_a, "progress"_a);
  module.def("time_reopening", time_reopening, "path"_a, "pages"_a);
});

}  // namespace
}  // namespace omniflash::python
