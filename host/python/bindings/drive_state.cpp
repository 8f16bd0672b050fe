// What the owner of a drive tells other processes of its card.
#include "host/files/journal.hpp"
#include "host/open/check.hpp"
#include "host/open/drive.hpp"
#include "host/open/images.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

Device& device_of(const Drive& drive) {
  if (drive.device() == nullptr) throw FileError(EBADF, "the drive is closed");
  return *drive.device();
}

// The drive is an image's, and the caller has counted its files.
ImageSummary summarise(const Drive& drive, std::uint64_t files, std::uint64_t directories) {
  Device& device = device_of(drive);
  const Counters counters = device.counters();
  return {.profile = drive.backend()->profile(),
          .capacity_bytes = device.identity().capacity_pages * kPageBytes,
          .free_blocks = counters.free_blocks,
          .buffered_pages = counters.buffered_pages,
          .image_version = drive.backend()->card().image()->version(),
          .store = StoreSummary{files::Journal(device).version(), drive.files().space(), files,
                                directories}};
}

const Binding kBinding([](nb::module_& module) {
  module.def("summarise_drive", summarise, "drive"_a, "files"_a, "directories"_a, Unlocked());
  module.def(
      "drive_counters", [](const Drive& drive) { return device_of(drive).counters(); }, "drive"_a,
      Unlocked());
  module.def(
      "drive_health",
      [](const Drive& drive) {
        device_of(drive);
        return sim::read_health(drive.backend()->card());
      },
      "drive"_a);
});

}  // namespace
}  // namespace omniflash::python
