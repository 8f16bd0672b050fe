// The host's KNN alone, with no drive: for building an index, for `bench host` and for tests.
#include "host/kernels/knn.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "driver/base/error.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using Matrix = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

std::span<const std::byte> bytes_of(const Matrix& matrix) {
  return {static_cast<const std::byte*>(matrix.data()), matrix.nbytes()};
}

KnnType type_of(const Matrix& matrix) {
  if (matrix.dtype() == nb::dtype<std::uint8_t>()) return KnnType::kUint8;
  if (matrix.dtype() == nb::dtype<std::int8_t>()) return KnnType::kInt8;
  if (matrix.dtype() == nb::dtype<float>()) return KnnType::kFloat32;
  if (matrix.dtype() == nb::dlpack::dtype{nb::dtype<float>().code, 16, 1}) return KnnType::kFloat16;
  throw InputError("vectors must be uint8, int8, float16 or float32");
}

std::pair<std::vector<std::int64_t>, std::vector<double>> host_knn(const Matrix& base,
                                                                   const Matrix& queries,
                                                                   std::uint32_t k,
                                                                   std::uint32_t metric) {
  const auto dimension = static_cast<std::uint32_t>(base.shape(1));
  const bool floats = type_of(queries) == KnnType::kFloat32;
  const KnnShape shape{type_of(base), KnnMetric{metric}, dimension, k, false, floats};
  if (queries.shape(1) != dimension ||
      (!floats && (knn_ranks_floats(shape) || type_of(queries) != shape.type))) {
    throw InputError("the queries must have the base's dimension, and be float32 or its integers");
  }
  const nb::gil_scoped_release unlocked;
  KnnSearch search(shape, bytes_of(queries));
  search.scan(bytes_of(base), 0);
  KnnAnswer answer = search.answer("the base");
  return {std::move(answer.ids), std::move(answer.distances)};
}

const Binding kBinding([](nb::module_& module) {
  module.def("host_knn", host_knn, nb::arg("base"), nb::arg("queries"), nb::arg("k"),
             nb::arg("metric") = 0, "Flat ids and distances. The metrics are L2, IP and cosine.");
});

}  // namespace
}  // namespace omniflash::python
