#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "host/open/images.hpp"
#include "host/python/bindings/binding.hpp"
#include "host/runtime/cache/file_system.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

// Names pass as paths, which carry bytes that are not UTF-8 as Python's own functions do.
using Path = std::filesystem::path;
using Source = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Target = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

std::span<const std::byte> bytes_of(const Source& data) {
  return std::as_bytes(std::span(data.data(), data.size()));
}

nb::str decoded(std::string_view name) {
  return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(std::string(name).c_str()));
}

void raise_os_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const FileError& error) {
    const nb::object name = error.path().empty() ? nb::none() : nb::object(decoded(error.path()));
    const nb::tuple arguments = nb::make_tuple(error.code(), std::strerror(error.code()), name);
    PyErr_SetObject(PyExc_OSError, arguments.ptr());
  }
}

void bind_records(nb::module_& module) {
  nb::enum_<OpenMode>(module, "OpenMode")
      .value("read", OpenMode::kRead)
      .value("update", OpenMode::kUpdate)
      .value("create", OpenMode::kCreate)
      .value("create_new", OpenMode::kCreateNew)
      .value("draft", OpenMode::kDraft);
  nb::enum_<Tier>(module, "Tier")
      .value("host", Tier::kHost)
      .value("device", Tier::kDevice)
      .value("storage", Tier::kStorage);
  nb::class_<FileInfo>(module, "FileInfo")
      .def_prop_ro("kind",
                   [](const FileInfo& info) {
                     return info.kind == FileKind::kFile        ? "file"
                            : info.kind == FileKind::kDirectory ? "directory"
                                                                : "symlink";
                   })
      .def_ro("id", &FileInfo::id)
      .def_ro("size", &FileInfo::size)
      .def_ro("stored_bytes", &FileInfo::stored_bytes)
      .def_ro("mode", &FileInfo::mode)
      .def_ro("group", &FileInfo::group)
      .def_ro("modified_ns", &FileInfo::modified_ns);
  nb::class_<DirectoryEntry>(module, "DirectoryEntry")
      .def_prop_ro("name", [](const DirectoryEntry& entry) { return decoded(entry.name); })
      .def_ro("info", &DirectoryEntry::info);
  nb::class_<Space>(module, "Space")
      .def_ro("total_bytes", &Space::total_bytes)
      .def_ro("free_bytes", &Space::free_bytes);
  nb::class_<Residency>(module, "Residency")
      .def_ro("host_bytes", &Residency::host_bytes)
      .def_ro("device_bytes", &Residency::device_bytes)
      .def_ro("storage_bytes", &Residency::storage_bytes);
  nb::class_<CacheStats>(module, "CacheStats")
      .def_ro("host_hits", &CacheStats::host_hits)
      .def_ro("device_hits", &CacheStats::device_hits)
      .def_ro("misses", &CacheStats::misses)
      .def_ro("prefetched", &CacheStats::prefetched)
      .def_ro("promoted", &CacheStats::promoted)
      .def_ro("evicted", &CacheStats::evicted)
      .def_ro("written_back", &CacheStats::written_back)
      .def_ro("switched_writes", &CacheStats::switched_writes)
      .def_ro("stalls", &CacheStats::stalls)
      .def_ro("host_bytes", &CacheStats::host_bytes)
      .def_ro("device_bytes", &CacheStats::device_bytes);
}

void bind_file(nb::module_& module) {
  nb::class_<File>(module, "File")
      .def("size", &File::size)
      .def("info", &File::info, Unlocked())
      .def(
          "read",
          [](const File& self, std::uint64_t offset, const Target& data) {
            return self.read(offset, std::as_writable_bytes(std::span(data.data(), data.size())));
          },
          "offset"_a, "data"_a.noconvert(), Unlocked())
      .def(
          "write",
          [](const File& self, std::uint64_t offset, const Source& data) {
            self.write(offset, bytes_of(data));
          },
          "offset"_a, "data"_a, Unlocked())
      .def(
          "append",
          [](const File& self, const Source& data) { return self.append(bytes_of(data)); },
          "data"_a, Unlocked())
      .def("truncate", &File::truncate, "size"_a, Unlocked())
      .def("flush", &File::flush, Unlocked())
      .def("fsync", &File::fsync, Unlocked())
      .def("publish", &File::publish, "readers"_a, Unlocked())
      .def("residency", &File::residency, "offset"_a, "bytes"_a, Unlocked())
      .def("move_to", &File::move_to, "tier"_a, "offset"_a, "bytes"_a, Unlocked());
}

template <typename Result>
auto on_path(Result (FileSystem::*method)(std::string_view)) {
  return [method](FileSystem& self, const Path& path) { return (self.*method)(path.native()); };
}

void bind_file_system(nb::module_& module) {
  nb::class_<FileSystem>(module, "FileSystem")
      .def(
          "open",
          [](FileSystem& self, const Path& path, OpenMode mode) {
            return self.open(path.native(), mode);
          },
          "path"_a, "mode"_a, nb::keep_alive<0, 1>(), Unlocked())
      .def("stat", on_path(&FileSystem::stat), "path"_a, Unlocked())
      .def("entries", on_path(&FileSystem::list), "path"_a, Unlocked())
      .def("make_directory", on_path(&FileSystem::make_directory), "path"_a, Unlocked())
      .def("unlink", on_path(&FileSystem::unlink), "path"_a, Unlocked())
      .def("remove_directory", on_path(&FileSystem::remove_directory), "path"_a, Unlocked())
      .def(
          "rename",
          [](FileSystem& self, const Path& from, const Path& to) {
            self.rename(from.native(), to.native());
          },
          "source"_a, "target"_a, Unlocked())
      .def("space", &FileSystem::space, Unlocked())
      .def("stats", &FileSystem::stats, Unlocked())
      .def("sync", &FileSystem::sync, Unlocked());
}

void bind_images(nb::module_& module) {
  nb::class_<StoreSummary>(module, "StoreSummary")
      .def_ro("format_version", &StoreSummary::format_version)
      .def_ro("space", &StoreSummary::space)
      .def_ro("files", &StoreSummary::files)
      .def_ro("directories", &StoreSummary::directories);
  nb::class_<ImageSummary>(module, "ImageSummary")
      .def_ro("profile", &ImageSummary::profile)
      .def_ro("capacity_bytes", &ImageSummary::capacity_bytes)
      .def_ro("free_blocks", &ImageSummary::free_blocks)
      .def_ro("buffered_pages", &ImageSummary::buffered_pages)
      .def_ro("store", &ImageSummary::store);
  module.def(
      "format_image",
      [](const Path& path, const sim::Profile& profile, bool raw, bool force,
         const std::string& backend,
         const std::string& waves) { format_image(path, profile, {raw, force}, {backend, waves}); },
      "path"_a, "profile"_a, "raw"_a, "force"_a, "backend"_a, "waves"_a, Unlocked());
  module.def(
      "summarise_image",
      [](const Path& path, const std::string& backend, const std::string& waves) {
        return summarise_image(path, {backend, waves});
      },
      "path"_a, "backend"_a, "waves"_a, Unlocked());
}

const Binding kBinding([](nb::module_& module) {
  nb::register_exception_translator(raise_os_error);
  bind_records(module);
  bind_file(module);
  bind_file_system(module);
  bind_images(module);
});

}  // namespace
}  // namespace omniflash::python
