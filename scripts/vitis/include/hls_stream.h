// AMD's open-source stream, which predates the depth parameter, with that parameter added. The
// depth is not enforced.
#pragma once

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

  // Lets a bench act while a top waits for this stream.
  std::function<void()> refill;
};

}  // namespace hls
