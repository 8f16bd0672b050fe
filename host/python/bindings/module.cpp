#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <string_view>

#include "driver/base/error.hpp"
#include "host/python/bindings/binding.hpp"
#include "host/python/bindings/callbacks.hpp"

namespace {

std::terminate_handler usual_handler = nullptr;

// Before 3.14, an exiting interpreter ends each daemon thread that asks for the GIL by unwinding
// its stack, which C++ cannot do from a destructor. Such a thread waits for the exit instead.
void on_terminate() {
  if (Py_IsInitialized() == 0 && gettid() != getpid()) omniflash::python::wait_for_exit();
  usual_handler();
  std::abort();
}

// A message may hold a file's name, and that any bytes. `type` is the Python class to raise.
template <typename Kind>
void raise_as(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Kind& error) {
    const nanobind::object message = nanobind::steal(PyUnicode_DecodeUTF8(
        error.what(), std::ssize(std::string_view(error.what())), "surrogateescape"));
    PyErr_SetObject(static_cast<PyObject*>(type), message.ptr());
  }
}

}  // namespace

NB_MODULE(_core, module) {
  namespace nb = nanobind;
  module.doc() = "The compiled part of omniflash. Use the names in the omniflash package instead.";
  usual_handler = std::set_terminate(on_terminate);
  nb::set_leak_warnings(false);  // what a daemon thread holds is never freed
  const nb::exception<omniflash::Error> error(module, "Error");
  const nb::exception<omniflash::InputError> input_error(module, "InputError", error);
  nb::register_exception_translator(raise_as<omniflash::Error>, error.ptr());
  nb::register_exception_translator(raise_as<omniflash::InputError>, input_error.ptr());
  for (const auto bind : omniflash::python::Binding::all()) bind(module);
}
