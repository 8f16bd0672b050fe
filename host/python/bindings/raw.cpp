#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "host/block/namespace_device.hpp"
#include "host/open/block_drive.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

template <typename Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

struct RawDrive {
  RawDrive(const std::filesystem::path& path, const BackendOptions& options,
           const std::optional<std::string>& name)
      : drive(path, {options}) {
    block::NamespaceTable table(drive.blocks(), &drive.device());
    if (table.divided() && !name) {
      throw InputError(path.string() + ": it is divided into namespaces; name one with namespace=");
    }
    space = table.find(name.value_or(std::string(block::kWholeDrive)));
    table.finish_change();
  }

  block::NamespaceDevice blocks() const { return {drive.blocks(), space}; }

  BlockDrive drive;
  block::Namespace space;
};

void open_raw(RawDrive* self, const std::filesystem::path& path, const std::string& backend,
              const std::string& policy, bool realtime, bool read_only,
              const std::optional<std::string>& name) {
  const BackendOptions options{.backend = backend,
                               .realtime = realtime,
                               .card = {policy},
                               .image_use = read_only ? ImageUse::kRead : ImageUse::kWrite};
  const nb::gil_scoped_release unlocked;
  new (self) RawDrive(path, options, name);
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<RawDrive>(module, "RawDrive")
      .def("__init__", open_raw, "path"_a, "backend"_a, "policy"_a, "realtime"_a, "read_only"_a,
           "name"_a.none())
      .def("size_bytes", [](RawDrive& self) { return self.blocks().size_bytes(); })
      .def(
          "placement_handles", [](RawDrive& self) { return self.blocks().placement_handles(0); },
          Unlocked())
      .def(
          "try_read",
          [](RawDrive& self, std::uint64_t offset, const Bytes<std::uint8_t>& target,
             std::uint32_t within_ns, bool only_gc) {
            const auto bytes = std::as_writable_bytes(std::span(target.data(), target.size()));
            return self.blocks().try_read(offset, bytes,
                                          {within_ns, only_gc ? kDeadlineOnlyGc : 0});
          },
          Unlocked())
      .def(
          "write",
          [](RawDrive& self, std::uint64_t offset, const Bytes<const std::uint8_t>& source,
             PlacementHandle handle) {
            self.blocks().write_placed(
                offset, std::as_bytes(std::span(source.data(), source.size())), handle);
          },
          Unlocked())
      .def(
          "trim",
          [](RawDrive& self, std::uint64_t offset, std::uint64_t bytes) {
            self.blocks().trim(offset, bytes);
          },
          Unlocked())
      .def("flush", [](RawDrive& self) { self.blocks().flush(); }, Unlocked());
});

}  // namespace
}  // namespace omniflash::python
