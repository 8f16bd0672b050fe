// AMD's open-source stream, which predates the depth parameter, with that parameter added. The
// depth is not enforced, unless a bench sets `room`.
#pragma once

#include <cstddef>
#include <functional>

#define hls amd_hls
#include_next <hls_stream.h>
#undef hls

namespace hls {

template <typename T, int Depth = 0>
class stream : public amd_hls::stream<T> {
 public:
  T read() {
    if (this->empty() && refill) refill();
    return amd_hls::stream<T>::read();
  }

  bool full() { return this->size() >= room; }

  std::size_t room = ~std::size_t{0};
  // Lets a bench act while a top waits for this stream.
  std::function<void()> refill;
};

}  // namespace hls
