// How a client reads from the host cache of a drive's owner, with one copy.
#include <nanobind/ndarray.h>

#include <cstdint>
#include <span>

#include "host/python/bindings/binding.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "host/runtime/cache/shared_frames.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Source = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Target = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<SharedPage> pages_in(const Target& list) {
  return {reinterpret_cast<SharedPage*>(list.data()), list.size() / sizeof(SharedPage)};
}

std::uint64_t find_cached(const File& file, std::uint64_t offset, std::uint64_t size,
                          const Target& list) {
  return file.find_shared(offset, size, pages_in(list));
}

bool copy_cached(const Source& cache, const Target& list, std::uint64_t offset,
                 const Target& target) {
  const std::size_t skip = offset % kPageBytes;
  const std::span<SharedPage> pages = pages_in(list);
  const std::size_t count = pages_for(skip + target.size());
  return count <= pages.size() &&
         cache::SharedFrames::copy(std::as_bytes(std::span(cache.data(), cache.size())),
                                   pages.first(count), skip,
                                   std::as_writable_bytes(std::span(target.data(), target.size())));
}

const Binding kBinding([](nb::module_& module) {
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  module.def("share_host_cache", [](FileSystem& files) { return files.share_host_cache(); });
  module.def("find_cached", find_cached, "file"_a, "offset"_a, "size"_a, "pages"_a.noconvert(),
             Unlocked());
  module.def("copy_cached", copy_cached, "cache"_a.noconvert(), "pages"_a.noconvert(), "offset"_a,
             "target"_a.noconvert(), Unlocked());
});

}  // namespace
}  // namespace omniflash::python
