// What the dispatch and FTL tops share: the time, starting and stopping, and moving records between
// the kernel's ports and a block's own streams without ever blocking.
#pragma once

#include "hls/tops/wire.hpp"

namespace omniflash {
namespace tops {

// After the host clears kRun, a top returns once this many passes in a row have found the shell
// quiet and moved nothing. Ticks wait in the stream's registers, so the first few are old.
constexpr unsigned kQuietPasses = 64;

// A top loops until it is stopped. It states a trip count of 1, so that reports give one pass.
class ControlLoop {
 public:
  // Begins a pass. Returns false when the top should return.
  bool next(In<xclbin::Tick>& ticks) {
    tick_ = unpack<xclbin::Tick>(ticks.read(), ticks);
    started_ = started_ || tick_.run;
    quiet_passes_ = !tick_.run && tick_.quiet ? quiet_passes_ + 1 : 0;
    return quiet_passes_ < kQuietPasses;
  }

  Nanos now() const { return tick_.now; }
  bool running() const { return tick_.run; }

  // While stopping, what arrives is dropped, so that the next start finds the streams empty.
  template <typename Record, typename Inner>
  void receive(In<Record>& port, Inner& inner) {
    Transfer<Record> transfer;
    if (!started_ || (running() && inner.full()) || !port.read_nb(transfer)) return;
    const Record record = unpack<Record>(transfer, port);
    if (running()) inner.write(record);
    quiet_passes_ = 0;
  }

  template <typename Record, typename Inner>
  void send(Inner& inner, Out<Record>& port) {
    if (inner.empty()) return;
    if (!port.full()) port.write(pack<Record>(inner.read()));
    quiet_passes_ = 0;
  }

 private:
  xclbin::Tick tick_{};
  unsigned quiet_passes_ = 0;
  bool started_ = false;
};

}  // namespace tops
}  // namespace omniflash
