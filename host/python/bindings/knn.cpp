// The host's KNN alone, with no drive: for `bench host` and for tests.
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
  throw InputError("vectors must be uint8, int8 or float32");
}

std::pair<std::vector<std::int64_t>, std::vector<double>> host_knn(const Matrix& base,
                                                                   const Matrix& queries,
                                                                   std::uint32_t k,
                                                                   std::uint32_t metric) {
  if (type_of(base) != type_of(queries) || base.shape(1) != queries.shape(1)) {
    throw InputError("the base and the queries must have one type and one dimension");
  }
  if (metric >= kKnnMetricMask) throw InputError("the metric must be 0, 1 or 2");
  const auto dimension = static_cast<std::uint32_t>(base.shape(1));
  KnnSearch search({type_of(base), KnnMetric{metric}, dimension, k, false}, bytes_of(queries));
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
