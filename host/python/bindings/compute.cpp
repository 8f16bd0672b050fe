#include "host/runtime/compute/compute.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <future>

#include "host/python/bindings/binding.hpp"
#include "host/python/bindings/callbacks.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

using Bytes = std::span<const std::byte>;
using ByteArray = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

Bytes bytes_of(const ByteArray& array) {
  return std::as_bytes(std::span(array.data(), array.size()));
}

// Takes far less time to make than a ByteArray, which counts in a search of microseconds.
class Buffer {
 public:
  explicit Buffer(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  template <typename Byte = std::byte>
  std::span<const Byte> bytes() const {
    return {static_cast<const Byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

std::vector<std::uint32_t> words_of(Bytes bytes) {
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  const std::span<std::byte> room = std::as_writable_bytes(std::span(words));
  std::ranges::copy(bytes.first(room.size()), room.begin());
  return words;
}

// The operations run without the GIL, and copy these options. So the callbacks hold no reference:
// the Python objects live in the Request.
struct Request {
  Request(const std::string& place, bool explain, nb::object progress, nb::object write)
      : progress_object(std::move(progress)), write_object(std::move(write)) {
    options.placement = parse_placement(place);
    options.explain = explain;
    options.progress = [report = nb::handle(progress_object)](double share) {
      if (share >= 1 && report.is_none()) return;
      with_gil([&] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        if (!report.is_none()) report(share);
      });
    };
  }

  // To `file`, or with none to the Python function.
  Sink sink(const std::optional<File>& file) const {
    if (file) return sink_to(*file);
    return [write = nb::handle(write_object)](Bytes bytes) {
      with_gil([&] { write(nb::bytes(bytes.data(), bytes.size())); });
    };
  }

  nb::object progress_object;
  nb::object write_object;
  RequestOptions options;
};

// `function` gives (bytes, value). Python needs a real thread's stack, which a fibre's is not.
HostKernel host_kernel(nb::handle function, bool on_fibres) {
  if (function.is_none()) return {};
  return [=](Bytes message, std::vector<std::byte>& output) {
    std::uint32_t value = 0;
    const auto call = [&] {
      const nb::object answer = function(nb::bytes(message.data(), message.size()));
      const auto data = nb::cast<nb::bytes>(answer[0]);
      const auto* first = static_cast<const std::byte*>(data.data());
      output.assign(first, first + data.size());
      value = nb::cast<std::uint32_t>(answer[1]);
    };
    std::async(on_fibres ? std::launch::async : std::launch::deferred, [&] {
      with_gil(call);
    }).get();
    return value;
  };
}

using Words = std::array<std::uint32_t, 4>;

KernelParams params_of(const Words& words) { return {{words[0], words[1], words[2], words[3]}}; }

// Each of the patterns ends in a newline.
GrepRequest grep_request(const ByteArray& patterns, const std::array<bool, 6>& flags) {
  GrepRequest request{{}, flags[0], flags[1], flags[2], flags[3], flags[4], flags[5]};
  if (patterns.size() != 0) {
    request.patterns.emplace_back(patterns.data(), patterns.data() + patterns.size() - 1);
  }
  return request;
}

template <typename T>
nb::bytearray copy_of(const std::vector<T>& values) {
  return nb::bytearray(values.data(), values.size() * sizeof(T));
}

void bind_results(nb::module_& module) {
  nb::class_<Terms>(module, "Terms")
      .def_ro("link", &Terms::link)
      .def_ro("storage", &Terms::storage)
      .def_ro("queue", &Terms::queue)
      .def_ro("execute", &Terms::execute)
      .def_ro("measured", &Terms::measured);
  using E = Explanation;
  nb::class_<E>(module, "Explanation")
      .def_prop_ro("offset", [](const E& self) { return self.range.offset; })
      .def_prop_ro("bytes", [](const E& self) { return self.range.bytes; })
      .def_prop_ro("cached",
                   [](const E& self) {
                     const Residency& at = self.cached;
                     return std::array{at.host_bytes, at.device_bytes, at.storage_bytes};
                   })
      .def_prop_ro("host", [](const E& self) { return self.decision.host; })
      .def_prop_ro("device", [](const E& self) { return self.decision.device; })
      .def_prop_ro(
          "choice",
          [](const E& self) { return self.decision.side == Side::kHost ? "host" : "device"; })
      .def_prop_ro("reason",
                   [](const E& self) {
                     return kReasonNames[static_cast<std::size_t>(self.decision.reason)];
                   })
      .def_prop_ro("expected_ns", [](const E& self) { return self.decision.expected(); })
      .def_ro("taken_ns", &E::taken_ns)
      .def_ro("fell_back", &E::fell_back);
  nb::class_<Report>(module, "Report")
      .def_ro("host_bytes", &Report::host_bytes)
      .def_ro("device_bytes", &Report::device_bytes)
      .def_ro("elapsed_ns", &Report::elapsed_ns)
      .def_ro("host_cpu_ns", &Report::host_cpu_ns)
      .def_ro("link_bytes", &Report::link_bytes)
      .def_ro("notes", &Report::notes)
      .def_ro("explanations", &Report::explanations);
  nb::class_<CrcResult, Report>(module, "CrcResult")
      .def_ro("crc32c", &CrcResult::crc32c)
      .def_prop_ro("offset", [](const CrcResult& self) { return self.range.offset; })
      .def_prop_ro("bytes", [](const CrcResult& self) { return self.range.bytes; });
  nb::class_<GrepResult, Report>(module, "GrepResult").def_ro("matches", &GrepResult::matches);
  nb::class_<FrameResult, Report>(module, "FrameResult")
      .def_ro("bytes_in", &FrameResult::bytes_in)
      .def_ro("bytes_out", &FrameResult::bytes_out);
  nb::class_<KnnResult, Report>(module, "KnnResult")
      .def_prop_ro("columns", [](const KnnResult& self) { return self.answer.columns; })
      .def_prop_ro("ids", [](const KnnResult& self) { return copy_of(self.answer.ids); })
      .def_prop_ro("keys", [](const KnnResult& self) { return copy_of(self.answer.keys); })
      .def_prop_ro("distances",
                   [](const KnnResult& self) { return copy_of(self.answer.distances); });
  nb::class_<KernelRun, Report>(module, "KernelRun").def_ro("values", &KernelRun::values);
}

void bind_operations(nb::module_& module) {
  using Count = std::uint64_t;
  using Out = const std::optional<File>&;
  nb::class_<Request>(module, "Request")
      .def(nb::init<const std::string&, bool, nb::object, nb::object>(), "place"_a, "explain"_a,
           "progress"_a.none(), "write"_a.none());
  nb::class_<Compute>(module, "Compute")
      .def(
          "crc",
          [](Compute& self, const File& file, Count offset, Count bytes, const Request& request) {
            return self.crc(file, {offset, bytes}, request.options);
          },
          Unlocked())
      .def(
          "crc_write",
          [](Compute& self, const File& file, Count offset, Count bytes, const Request& request) {
            return self.crc_write(file, {offset, bytes}, request.options);
          },
          Unlocked())
      .def(
          "append_crc",
          [](Compute& self, const File& file, const ByteArray& data, const Request& request) {
            return self.append_crc(file, bytes_of(data), request.options);
          },
          Unlocked())
      .def(
          "grep",
          [](Compute& self, const File& file, const std::string& name, const ByteArray& patterns,
             const std::array<bool, 6>& flags, Out out, const Request& request) {
            return self.grep({file, name}, grep_request(patterns, flags), request.sink(out),
                             request.options);
          },
          "file"_a, "name"_a, "patterns"_a, "flags"_a, "out"_a.none(), "request"_a, Unlocked())
      .def(
          "compress",
          [](Compute& self, const File& file, Count offset, Count bytes, bool checksums,
             bool verify, Out out, const Request& request) {
            RequestOptions options = request.options;
            options.lz4_checksums = checksums;
            options.lz4_verify = verify;
            return self.compress(file, {offset, bytes}, request.sink(out), options);
          },
          "file"_a, "offset"_a, "bytes"_a, "checksums"_a, "verify"_a, "out"_a.none(), "request"_a,
          Unlocked())
      .def(
          "decompress",
          [](Compute& self, const File& file, const std::string& name, const ByteArray& dictionary,
             Out out, const Request& request) {
            return self.decompress({file, name, bytes_of(dictionary)}, request.sink(out),
                                   request.options);
          },
          "file"_a, "name"_a, "dictionary"_a, "out"_a.none(), "request"_a, Unlocked())
      .def("knn",
           [](Compute& self, const File& file, const std::string& name, Count offset, Count bytes,
              unsigned type, unsigned metric, unsigned dimension, unsigned k, bool row_headers,
              nb::handle asked, bool float_queries, nb::handle masked, nb::handle list_rows,
              Count centroids, std::uint32_t probe, const Request& request) {
             const Buffer queries(asked);
             const Buffer mask(masked);
             const std::vector<std::uint32_t> lists = words_of(Buffer(list_rows).bytes());
             const KnnShape shape{KnnType(type), KnnMetric(metric), dimension,     k,
                                  row_headers,   float_queries,     !lists.empty()};
             const nb::gil_scoped_release unlocked;
             return self.knn(
                 {file, name, {offset, bytes}, mask.bytes<std::uint8_t>(), lists, centroids, probe},
                 shape, queries.bytes(), request.options);
           })
      .def("learned", &Compute::learned, Unlocked())
      .def("recall", &Compute::recall, Unlocked())
      .def(
          "run_kernel",
          [](Compute& self, const File& file, Count offset, Count bytes, std::uint8_t kernel,
             const Words& words, std::uint32_t message_bytes, std::uint32_t output_capacity,
             nb::handle host, double host_gb_per_s, bool on_fibres, bool whole_lines,
             const std::vector<std::pair<std::uint8_t, Words>>& then, Out out,
             const Request& request) {
            KernelRequest asked{KernelId{kernel},
                                params_of(words),
                                message_bytes,
                                output_capacity,
                                host_kernel(host, on_fibres),
                                host_gb_per_s,
                                whole_lines};
            for (const auto& [id, its] : then) asked.then.push_back({KernelId{id}, params_of(its)});
            return self.run_kernel(file, {offset, bytes}, asked, request.sink(out),
                                   request.options);
          },
          "file"_a, "offset"_a, "bytes"_a, "kernel"_a, "params"_a, "message_bytes"_a,
          "output_capacity"_a, "host"_a.none(), "host_gb_per_s"_a, "on_fibres"_a, "whole_lines"_a,
          "then"_a, "out"_a.none(), "request"_a, Unlocked());
}

const Binding kBinding([](nb::module_& module) {
  bind_results(module);
  bind_operations(module);
});

}  // namespace
}  // namespace omniflash::python
