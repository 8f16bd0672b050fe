// libarchive's reader over a Python stream. omniflash.base.unpacking is its one user.
#include <archive.h>
#include <archive_entry.h>
#include <nanobind/stl/optional.h>

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

// Undoes either compression or an archive. Anything else passes through as one file. Damage raises
// ValueError, and what `fetch` raises is raised again.
class Unpacker {
 public:
  Unpacker(nb::callable fetch, bool archives) : fetch_(std::move(fetch)) {
    if (archives) {
      archive_read_support_format_tar(reader_.get());
      archive_read_support_format_zip_streamable(reader_.get());
    } else {
      archive_read_support_filter_bzip2(reader_.get());
      archive_read_support_filter_lz4(reader_.get());
      archive_read_support_filter_xz(reader_.get());
      archive_read_support_filter_zstd(reader_.get());
    }
    archive_read_support_format_empty(reader_.get());
    archive_read_support_format_raw(reader_.get());
    check(archive_read_open(reader_.get(), this, nullptr, supply, nullptr) == ARCHIVE_OK);
  }

  // Moves to the next regular file, and gives its name.
  std::optional<nb::bytes> next_file() {
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(reader_.get(), &entry);
      check(status >= ARCHIVE_WARN);  // a warning is about a name's encoding
      if (status == ARCHIVE_EOF) return std::nullopt;
      const char* const name = archive_entry_pathname(entry);
      if (archive_entry_filetype(entry) == AE_IFREG) return nb::bytes(name != nullptr ? name : "");
    }
  }

  // After the first next_file().
  bool packed() const {
    const int format = archive_format(reader_.get());
    return archive_filter_count(reader_.get()) > 1 ||
           (format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY);
  }

  nb::bytes read(std::size_t most) {
    buffer_.resize(most);
    const la_ssize_t count = archive_read_data(reader_.get(), buffer_.data(), most);
    check(count >= 0);
    return nb::bytes(buffer_.data(), count);
  }

 private:
  static la_ssize_t supply(archive* /*reader*/, void* context, const void** data) noexcept {
    auto& self = *static_cast<Unpacker*>(context);
    try {
      self.piece_ = nb::cast<nb::bytes>(self.fetch_());
      *data = self.piece_.c_str();
      return static_cast<la_ssize_t>(self.piece_.size());
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(bool sound) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (sound) return;
    const char* const cause = archive_error_string(reader_.get());
    throw nb::value_error(cause != nullptr ? cause : "unreadable");
  }

  nb::callable fetch_;
  nb::bytes piece_;  // libarchive reads it in place, until it asks for the next
  std::string buffer_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(),
                                                                 archive_read_free};
};

void bind(nb::module_& module) {
  nb::class_<Unpacker>(module, "Unpacker")
      .def(nb::init<nb::callable, bool>(), nb::arg("fetch"), nb::arg("archives"))
      .def("next_file", &Unpacker::next_file)
      .def_prop_ro("packed", &Unpacker::packed)
      .def("read", &Unpacker::read);
}

const Binding binding(bind);

}  // namespace
}  // namespace omniflash::python
