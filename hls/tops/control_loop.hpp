// What the dispatch and FTL tops share: the time, starting and stopping, and moving records between
// the kernel's ports and a block's own queues without ever blocking.
#pragma once

#include <type_traits>

#include "hls/common/count.hpp"
#include "hls/tops/wire.hpp"

namespace omniflash {
namespace tops {

// After the host clears kRun, a top returns once this many passes in a row have found the shell
// quiet and moved nothing. Ticks wait in the stream's registers, so the first few are old.
constexpr unsigned kQuietPasses = 64;
// As many as a step can take from a stream, and as a usual step sends to one.
constexpr unsigned kRecordsInPerPass = 2;
constexpr unsigned kTransfersOutPerPass = 64;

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
    for (const Turn turn : upto<kRecordsInPerPass>()) {
#pragma HLS PIPELINE II = 2
      Transfer<Record> transfer;
      if (!started_ || (running() && inner.full()) || !port.read_nb(transfer)) return;
      const Record record = unpack<Record>(transfer, port);
      if (running()) inner.push(record);
      quiet_passes_ = 0;
    }
  }

  // Nothing is sent before the start, when the shell does not yet know where card memory is.
  // It never waits, even between the halves of a record: the memory port may have no room until
  // this loop has taken its responses.
  template <typename Record, typename Inner>
  void send(Inner& inner, Out<Record>& port) {
    constexpr bool kWide = takes_two_transfers<Record>();
    static_assert(!kWide || std::is_same<Record, MemoryRequest>::value,
                  "half_sent_ is for one port");
    if (!started_ || inner.empty()) return;
    quiet_passes_ = 0;
    for (const Turn turn : upto<kTransfersOutPerPass>()) {
#pragma HLS PIPELINE II = 1
      if (inner.empty() || port.full()) return;
      port.write(pack<Record>(inner.front(), kWide && half_sent_));
      if (kWide) half_sent_ = !half_sent_;
      if (!kWide || !half_sent_) inner.drop();
    }
  }

 private:
  xclbin::Tick tick_{};
  unsigned quiet_passes_ = 0;
  bool started_ = false;
  bool half_sent_ = false;
};

}  // namespace tops
}  // namespace omniflash
