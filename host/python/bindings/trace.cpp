#include "host/replay/trace/trace.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>

#include "host/python/bindings/binding.hpp"
#include "host/replay/trace/arrays.hpp"
#include "host/replay/trace/format.hpp"
#include "host/replay/trace/parser.hpp"
#include "host/replay/trace/synthetic.hpp"

namespace omniflash::python {
namespace {

using sim::Trace;
using sim::TraceParser;
using sim::TraceRequest;
using sim::Workload;

// One member of every request, as an array that shares the trace's memory.
template <typename Value, std::size_t kOffset>
auto column(const Trace& trace) {
  const auto* first = reinterpret_cast<const std::byte*>(trace.requests.data()) + kOffset;
  return nb::ndarray<nb::numpy, const Value, nb::ndim<1>>(
      first, {trace.requests.size()}, nb::handle(), {sizeof(TraceRequest) / sizeof(Value)});
}

using Array = nb::ndarray<const std::uint64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

sim::TraceColumn span_of(const Array& array) { return {array.data(), array.size()}; }

void bind_formats(nb::module_& module) {
  using sim::Format;
  nb::class_<Format>(module, "TraceFormat")
      .def_ro("name", &Format::name)
      .def_ro("alias", &Format::alias)
      .def_ro("title", &Format::title)
      .def_ro("known_by", &Format::known_by)
      .def_ro("columns", &Format::columns)
      .def_ro("header", &Format::header)
      .def_prop_ro("operations", [](const Format& format) { return format.coding->meaning; });
  module.def("trace_formats", [] {
    std::vector<Format> formats;
    for (const Format* format : sim::trace_formats()) formats.push_back(*format);
    return formats;
  });
}

void bind(nb::module_& module) {
  nb::class_<Trace>(module, "Trace")
      .def_prop_ro("time_ns", column<Nanos, offsetof(TraceRequest, time)>)
      .def_prop_ro("offset", column<std::uint64_t, offsetof(TraceRequest, offset)>)
      .def_prop_ro("size", column<std::uint32_t, offsetof(TraceRequest, bytes)>)
      .def_prop_ro("op", column<std::uint8_t, offsetof(TraceRequest, op)>)
      .def_ro("format", &Trace::format)
      .def_ro("time_unit", &Trace::time_unit)
      .def_ro("offset_unit", &Trace::offset_unit)
      .def_ro("size_unit", &Trace::size_unit)
      .def_ro("recorded_duration_ns", &Trace::recorded_duration)
      .def_ro("devices", &Trace::devices)
      .def_ro("skipped", &Trace::skipped)
      .def_ro("left_out", &Trace::left_out)
      .def_ro("notes", &Trace::notes)
      .def_ro("warnings", &Trace::warnings);

  nb::class_<TraceParser>(module, "TraceParser")
      .def(
          "__init__",
          [](TraceParser* parser, const std::string& name, const std::string& format,
             const std::string& time_unit, const std::string& address_unit,
             const std::string& columns) {
            new (parser) TraceParser({name, format, time_unit, address_unit, columns});
          },
          nb::arg("name"), nb::arg("format"), nb::arg("time_unit"), nb::arg("address_unit"),
          nb::arg("columns"))
      .def("feed", [](TraceParser& parser,
                      const nb::bytes& text) { parser.feed({text.c_str(), text.size()}); })
      .def("finish", &TraceParser::finish);

  bind_formats(module);
  module.def("trace_from_arrays", [](const Array& time_ns, const Array& offset, const Array& size,
                                     const Array& op, const std::string& name) {
    return sim::trace_from_arrays(span_of(time_ns), span_of(offset), span_of(size), span_of(op),
                                  name);
  });

  nb::class_<Workload>(module, "Workload")
      .def(nb::init<>())
      .def_rw("seed", &Workload::seed)
      .def_rw("requests", &Workload::requests)
      .def_rw("rate", &Workload::rate)
      .def_rw("read_share", &Workload::read_share)
      .def_rw("span_bytes", &Workload::span_bytes)
      .def_rw("sizes", &Workload::sizes);
  module.def("synthetic_trace", &sim::synthetic_trace);
}

const Binding binding(bind);

}  // namespace
}  // namespace omniflash::python
