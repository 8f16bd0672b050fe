#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "driver/base/wall_clock.hpp"
#include "host/block/array/control.hpp"
#include "host/open/members.hpp"
#include "host/open/profiles.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

// Names are bytes, since a file's need not be UTF-8.
ServeOptions options_for(const std::vector<nb::bytes>& names) {
  ServeOptions serve;
  serve.backend.card.policy = profiles::kSuitablePolicy;
  serve.windows = array::Windows::kOff;
  for (const nb::bytes& name : names) serve.drives.emplace_back(name.c_str(), name.size());
  return serve;
}

nb::bytes to_bytes(const array::Status& status) {
  const std::string text = array::to_json(status);
  return nb::bytes(text.data(), text.size());
}

const Binding kBinding([](nb::module_& module) {
  module.def(
      "describe_array",
      [](const std::vector<nb::bytes>& names) {
        const ServeOptions serve = options_for(names);
        return to_bytes(array::status_of(open_members(serve, array_options(serve), false)));
      },
      "drives"_a);
  module.def(
      "check_array",
      [](const std::vector<nb::bytes>& names, bool repair, const array::Progress& progress) {
        const ServeOptions serve = options_for(names);
        const array::Options options = array_options(serve);
        array::Assembly assembly = open_members(serve, options, false);
        if (std::string_view(array::status_of(assembly).state()) != "healthy") {
          throw InputError("parity can be checked only with every member present and rebuilt");
        }
        WallClock clock;
        array::Array opened(clock, std::move(assembly), options);
        const std::uint64_t wrong = opened.check(repair, progress);
        const array::Status status = opened.status();
        opened.close();
        return std::pair(to_bytes(status), wrong);
      },
      "drives"_a, "repair"_a, "progress"_a);
});

}  // namespace
}  // namespace omniflash::python
