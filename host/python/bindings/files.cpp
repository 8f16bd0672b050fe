#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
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

// Reads into the object that is returned, which nobody else can see yet.
nb::bytes read_bytes(const File& file, std::uint64_t offset, std::size_t size) {
  auto data =
      nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!data.is_valid()) throw nb::python_error();
  const std::span target(PyBytes_AsString(data.ptr()), size);
  std::size_t got = 0;
  {
    const nb::gil_scoped_release unlocked;
    got = file.read(offset, std::as_writable_bytes(target));
  }
  return got == size ? data : nb::bytes(target.data(), got);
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

// A class whose `fields` name its properties, and which prints their values.
template <typename Record>
class RecordClass {
 public:
  RecordClass(nb::module_& module, const char* name) : type_(module, name) {
    type_.attr("fields") = fields_;
    type_.def("__repr__", [name](nb::handle self) {
      nb::list parts;
      for (const nb::handle field : self.attr("fields")) {
        const bool is_mode = field.equal(nb::str("mode"));
        parts.append(nb::str(is_mode ? "{}={:#o}" : "{}={!r}").format(field, self.attr(field)));
      }
      return nb::str("{}({})").format(name, nb::str(", ").attr("join")(parts));
    });
  }

  template <typename Field>
  RecordClass& field(const char* name, Field field) {
    if constexpr (std::is_member_object_pointer_v<Field>) {
      type_.def_ro(name, field);
    } else {
      type_.def_prop_ro(name, field);
    }
    fields_.append(name);
    return *this;
  }

 private:
  nb::class_<Record> type_;
  nb::list fields_;
};

const char* kind_name(const FileInfo& info) {
  constexpr std::array kNames{"file",   "directory",        "symlink",     "fifo",
                              "socket", "character device", "block device"};
  return kNames.at(static_cast<std::size_t>(info.kind) - 1);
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
  RecordClass<FileInfo>(module, "FileInfo")
      .field("kind", [](const FileInfo& info) { return kind_name(info); })
      .field("size", &FileInfo::size)
      .field("stored_bytes", &FileInfo::stored_bytes)
      .field("mode", &FileInfo::mode)
      .field("owner", &FileInfo::owner)
      .field("group", &FileInfo::group)
      .field("links", &FileInfo::links)
      .field("modified_ns", &FileInfo::modified_ns)
      .field("accessed_ns", &FileInfo::accessed_ns)
      .field("changed_ns", &FileInfo::changed_ns)
      .field("id", &FileInfo::id);
  RecordClass<DirectoryEntry>(module, "DirectoryEntry")
      .field("name", [](const DirectoryEntry& entry) { return decoded(entry.name); })
      .field("info", &DirectoryEntry::info);
  RecordClass<Space>(module, "Space")
      .field("total_bytes", &Space::total_bytes)
      .field("free_bytes", &Space::free_bytes);
  RecordClass<Residency>(module, "Residency")
      .field("host_bytes", &Residency::host_bytes)
      .field("device_bytes", &Residency::device_bytes)
      .field("storage_bytes", &Residency::storage_bytes);
  RecordClass<CacheStats>(module, "CacheStats")
      .field("host_hits", &CacheStats::host_hits)
      .field("device_hits", &CacheStats::device_hits)
      .field("misses", &CacheStats::misses)
      .field("prefetched", &CacheStats::prefetched)
      .field("promoted", &CacheStats::promoted)
      .field("evicted", &CacheStats::evicted)
      .field("written_back", &CacheStats::written_back)
      .field("switched_writes", &CacheStats::switched_writes)
      .field("stalls", &CacheStats::stalls)
      .field("host_bytes", &CacheStats::host_bytes)
      .field("device_bytes", &CacheStats::device_bytes);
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
      .def("read_bytes", read_bytes, "offset"_a, "size"_a)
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
auto on_path(Result (FileSystem::*method)(FilePath)) {
  return [method](FileSystem& self, const Path& path, FileId base) {
    return (self.*method)(FilePath(base, path.native()));
  };
}

void bind_file_system(nb::module_& module) {
  using Mode = std::optional<std::uint32_t>;
  nb::class_<FileSystem>(module, "FileSystem")
      .def(
          "open",
          [](FileSystem& self, const Path& path, OpenMode mode, FileId base) {
            return self.open(FilePath(base, path.native()), mode);
          },
          "path"_a, "mode"_a, "base"_a = 0, nb::keep_alive<0, 1>(), Unlocked())
      .def("stat", on_path(&FileSystem::stat), "path"_a, "base"_a = 0, Unlocked())
      .def("entries", on_path(&FileSystem::list), "path"_a, "base"_a = 0, Unlocked())
      .def("unlink", on_path(&FileSystem::unlink), "path"_a, "base"_a = 0, Unlocked())
      .def("remove_directory", on_path(&FileSystem::remove_directory), "path"_a, "base"_a = 0,
           Unlocked())
      .def(
          "make_directory",
          [](FileSystem& self, const Path& path, Mode mode) {
            self.make(path.native(), {FileKind::kDirectory, mode});
          },
          "path"_a, "mode"_a = nb::none(), Unlocked())
      .def(
          "make_symlink",
          [](FileSystem& self, const Path& path, const Path& target) {
            self.make_symlink(target.native(), path.native());
          },
          "path"_a, "target"_a, Unlocked())
      .def(
          "read_symlink",
          [](FileSystem& self, const Path& path, FileId base) {
            return decoded(self.read_symlink(FilePath(base, path.native())));
          },
          "path"_a, "base"_a = 0)
      .def(
          "set_attributes",
          [](FileSystem& self, const Path& path, Mode mode, std::int64_t modified_ns) {
            self.set_attributes(path.native(), {.mode = mode, .modified_ns = modified_ns});
          },
          "path"_a, "mode"_a.none(), "modified_ns"_a, Unlocked())
      .def(
          "rename",
          [](FileSystem& self, const Path& from, const Path& to) {
            self.rename(from.native(), to.native());
          },
          "source"_a, "target"_a, Unlocked())
      .def("read_times", &FileSystem::read_times, Unlocked())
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
      .def_ro("image_version", &ImageSummary::image_version)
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
