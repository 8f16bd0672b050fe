#include "sim/model/kernels/harness.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace omniflash::sim {

// Fills the bytes that a beat does not keep, so that a kernel which looks at them fails its tests.
constexpr int kJunk = 0xA5;

KernelHarness::KernelHarness() {
  ports_.in.connect(&feeder_);
  ports_.out.connect(&drainer_);
}

void KernelHarness::begin(const KernelParams& params, std::span<const Bytes> pieces) {
  pieces_ = pieces;
  piece_offset_ = 0;
  unsent_bytes_ = 0;
  for (const Bytes piece : pieces) unsent_bytes_ += piece.size();
  sent_last_ = false;
  got_last_ = false;
  result_.output.clear();
  ports_.params.write(params);
}

void KernelHarness::feed() {
  while (!sent_last_ && !ports_.in.full()) {
    Beat beat;
    const std::size_t bytes = std::min<std::size_t>(unsent_bytes_, kBeatBytes);
    if (bytes < kBeatBytes) std::memset(beat.data, kJunk, kBeatBytes);
    for (std::size_t filled = 0; filled < bytes;) {
      const Bytes rest = pieces_.front().subspan(piece_offset_);
      const std::size_t take = std::min(bytes - filled, rest.size());
      if (take == kBeatBytes) {
        std::memcpy(beat.data, rest.data(), kBeatBytes);
      } else if (take != 0) {
        std::memcpy(beat.data + filled, rest.data(), take);
      }
      filled += take;
      piece_offset_ += take;
      if (take == rest.size()) {
        pieces_ = pieces_.subspan(1);
        piece_offset_ = 0;
      }
    }
    unsent_bytes_ -= bytes;
    beat.keep = keep_first(static_cast<unsigned>(bytes));
    beat.last = sent_last_ = unsent_bytes_ == 0;
    ports_.in.write(beat);
  }
}

void KernelHarness::drain() {
  for (Beat beat; ports_.out.read_nb(beat);) {
    const unsigned bytes = kept_bytes(beat.keep);
    if (got_last_) throw std::logic_error("the kernel wrote a beat after its last");
    if (beat.keep != keep_first(bytes) || (!beat.last && bytes != kBeatBytes)) {
      throw std::logic_error("the kernel left a gap in its output");
    }
    const auto* data = reinterpret_cast<const std::byte*>(beat.data);
    result_.output.insert(result_.output.end(), data, data + bytes);
    got_last_ = beat.last;
  }
}

const KernelResult& KernelHarness::end() {
  drain();
  if (!ports_.params.empty() || !sent_last_ || !ports_.in.empty()) {
    throw std::logic_error("the kernel left input unread");
  }
  if (!got_last_) throw std::logic_error("the kernel wrote no last beat");
  result_.status = ports_.status.read();
  return result_;
}

}  // namespace omniflash::sim
