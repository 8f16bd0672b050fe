// A bounded stream: hls::stream under Vitis, and elsewhere a FIFO of the same depth that reports a
// read or write which hardware would wait on for ever.
#pragma once

#ifdef __SYNTHESIS__

#include <hls_stream.h>

namespace omniflash {
template <typename T, unsigned Depth>
using Stream = hls::stream<T, Depth>;
}

#else

#include <stdexcept>

namespace omniflash {

// Stands for whatever runs at a stream's other end while a blocking read or write waits.
class StreamPeer {
 public:
  virtual ~StreamPeer() = default;
  virtual void run() = 0;
};

template <typename T, unsigned Depth>
class Stream {
  static_assert(Depth != 0 && (Depth & (Depth - 1)) == 0, "the depth must be a power of two");

 public:
  bool empty() const { return head_ == tail_; }
  bool full() const { return tail_ - head_ == Depth; }

  T read() {
    if (empty()) wait_for_peer(&Stream::empty, "deadlock: read from a stream that stays empty");
    return items_[head_++ % Depth];
  }

  void write(const T& item) {
    if (full()) wait_for_peer(&Stream::full, "deadlock: write to a stream that stays full");
    items_[tail_++ % Depth] = item;
  }

  bool read_nb(T& item) {
    if (empty()) return false;
    item = items_[head_++ % Depth];
    return true;
  }

  // For harnesses only.
  void connect(StreamPeer* peer) { peer_ = peer; }

 private:
  __attribute__((noinline)) void wait_for_peer(bool (Stream::*stuck)() const, const char* message) {
    if (peer_ != nullptr) peer_->run();
    if ((this->*stuck)()) throw std::logic_error(message);
  }

  unsigned head_ = 0;
  unsigned tail_ = 0;
  StreamPeer* peer_ = nullptr;
  T items_[Depth] = {};
};

}  // namespace omniflash

#endif
