// omniflash._twins: the Verilated kernels, and the libraries that `bench kernels` checks them with.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "driver/abi/crc32c.hpp"
#include "driver/abi/knn.hpp"
#include "driver/abi/rain.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/kernels/grep/filter.hpp"
#include "host/kernels/knn_screen.hpp"
#include "host/kernels/lz4.hpp"
#include "sim/rtl/twins/twin.hpp"

namespace omniflash::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

using Words = std::array<std::uint32_t, 4>;
using Result = std::tuple<std::uint32_t, std::uint32_t, nb::bytes>;

Words words(const KernelParams& params) { return std::bit_cast<Words>(params); }

sim::Bytes view(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

std::pair<std::uint64_t, std::vector<Result>> run(
    sim::Twin& twin, const std::vector<std::pair<Words, nb::bytes>>& inputs) {
  std::vector<sim::Message> messages;
  messages.reserve(inputs.size());
  for (const auto& [params, input] : inputs) {
    messages.push_back({std::bit_cast<KernelParams>(params), view(input)});
  }
  const sim::TwinRun done = twin.run(messages);
  std::vector<Result> results;
  results.reserve(inputs.size());
  for (const auto& [status, output] : done.results) {
    results.emplace_back(static_cast<std::uint32_t>(status.code), status.value,
                         nb::bytes(output.data(), output.size()));
  }
  return {done.cycles, std::move(results)};
}

Words knn_l2_params(bool floats, std::uint32_t dimension, std::uint32_t k, std::uint32_t queries,
                    bool first, bool last) {
  const KnnShape shape{floats ? KnnType::kFloat32 : KnnType::kUint8, KnnMetric::kL2, dimension, k};
  return words(knn_params(shape, queries, (first ? 0 : kKnnResume) | (last ? 0 : kKnnSuspend)));
}

// The parameters and the start of a message, with the bounds that the finished search has.
std::pair<Words, nb::bytes> knn_screen_l2(std::uint32_t type, std::uint32_t dimension,
                                          std::uint32_t k, const nb::bytes& queries,
                                          const nb::bytes& base) {
  KnnSearch search({KnnType{type}, KnnMetric::kL2, dimension, k, false, true}, view(queries));
  search.scan(view(base), 0);
  const KnnScreen screen(search, KnnScreen::scale_for(search, view(base)));
  std::vector<std::byte> start;
  const auto append = [&](sim::Bytes more) { start.insert(start.end(), more.begin(), more.end()); };
  for (std::size_t query = 0; query < search.query_count(); ++query) {
    const KnnScreenBound bound = screen.bound(query, search.worst_key(query));
    append(std::as_bytes(std::span(&bound, 1)));
  }
  append(screen.vectors(0, search.query_count()));
  return {words(knn_screen_params(search.shape(), screen.scale(), search.query_count())),
          nb::bytes(start.data(), start.size())};
}

nb::bytes liblz4_compress(const nb::bytes& content) {
  std::vector<std::byte> block(lz4_compress_bound(static_cast<std::uint32_t>(content.size())));
  return nb::bytes(block.data(), lz4::compress_block(view(content), block));
}

std::optional<nb::bytes> liblz4_decompress(const nb::bytes& block, std::size_t most_bytes) {
  std::vector<std::byte> content(most_bytes);
  const std::optional<std::size_t> bytes = lz4::decompress_block(view(block), content);
  if (!bytes) return std::nullopt;
  return nb::bytes(content.data(), *bytes);
}

std::pair<Words, nb::bytes> grep_filter(const std::vector<nb::bytes>& strings,
                                        std::uint32_t flags) {
  std::vector<std::string> patterns;
  patterns.reserve(strings.size());
  for (const nb::bytes& text : strings) patterns.emplace_back(text.c_str(), text.size());
  const auto filter = grep::make_filter(grep::parse(patterns, grep::Syntax::kFixed, false));
  if (!filter || !filter->exact) throw nb::value_error("these strings do not fit the kernel");
  return {words(grep_params(filter->continuing, filter->ending, flags)),
          nb::bytes(&filter->table, sizeof(GrepTable))};
}

bool libxxhash_agrees(const nb::bytes& data, const nb::bytes& output) {
  lz4::Checksum checksum;
  return checksum.resume(view(output), data.size()) &&
         checksum.value() == lz4::checksum(view(data));
}

void bind(nb::module_& module) {
  module.def("names", sim::twin_names);
  nb::class_<sim::Twin>(module, "Twin")
      .def(nb::init<const std::string&>(), "name"_a)
      .def("run", run, "messages"_a,
           "Run (parameters, input) pairs back to back, at most two in flight. Return the cycles "
           "from the first beat in to the last beat out, and a (code, value, output) for each.");

  module.def("crc32c_params", [] { return words(crc32c_params()); });
  module.def(
      "rain_params",
      [](std::uint32_t page_bytes, std::uint32_t pages) {
        return words(rain_params(page_bytes, pages));
      },
      "page_bytes"_a, "pages"_a);
  module.def("lz4_compress_params", [] { return words(lz4_compress_params()); });
  module.def("lz4_decompress_params", [] { return words(lz4_decompress_params()); });
  module.def("grep_filter", grep_filter, "strings"_a, "flags"_a);
  module.def("xxh32_params", [] { return lz4::Checksum().accumulators(); });
  module.def("knn_l2_params", knn_l2_params, "floats"_a, "dimension"_a, "k"_a, "queries"_a,
             "first"_a, "last"_a);
  module.def("knn_screen_l2", knn_screen_l2, "type"_a, "dimension"_a, "k"_a, "queries"_a, "base"_a);

  module.def("isal_crc32c", [](const nb::bytes& data) { return crc32c(view(data)); }, "data"_a);
  module.def("libxxhash_agrees", libxxhash_agrees, "data"_a, "output"_a);
  module.def("liblz4_compress", liblz4_compress, "content"_a);
  module.def("liblz4_decompress", liblz4_decompress, "block"_a, "most_bytes"_a);
}

}  // namespace
}  // namespace omniflash::python

NB_MODULE(_twins, module) { omniflash::python::bind(module); }
