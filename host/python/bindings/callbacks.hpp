// Calls into Python from work that runs without the GIL.
#pragma once

#include <cxxabi.h>
#include <unistd.h>

#include <optional>

#include "host/python/bindings/binding.hpp"

namespace omniflash::python {

[[noreturn]] inline void wait_for_exit() {
  for (;;) pause();
}

// Runs `body` with the GIL. If the interpreter is exiting and ends this daemon thread, the thread
// stops here, since the frames above would take that for an error and catch it.
template <typename Body>
void with_gil(const Body& body) {
  std::optional<nb::gil_scoped_acquire> locked;
  try {
    locked.emplace();
    body();
  } catch (const abi::__forced_unwind&) {
    wait_for_exit();
  }
}

}  // namespace omniflash::python
