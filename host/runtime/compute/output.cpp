#include "host/runtime/compute/output.hpp"

#include <algorithm>
#include <utility>

#include "host/runtime/compute/sides.hpp"

namespace omniflash::compute {
namespace {

// One command joins a batch, so a frame's many small blocks cost the file one write.
constexpr std::uint64_t kBatchBytes = 1 << 20U;

}  // namespace

void FileSink::operator()(Bytes bytes) const {
  file.write(*next, bytes);
  *next += bytes.size();
}

Output::Output(Device* device, const Sink& sink)
    : device_(device), sink_(sink), file_(sink.target<FileSink>()) {
  if (device == nullptr || (file_ != nullptr && file_->file.card() != device)) file_ = nullptr;
  if (file_ != nullptr) keeps_card_ = file_->file.delay_closing();
}

void Output::add(Bytes bytes) {
  if (bytes.empty()) return;
  bytes_ += bytes.size();
  if (sink_.target<FileSink>() != nullptr) link_bytes_ += bytes.size();
  if (held_.empty()) return sink_(bytes);
  from_host_.insert(from_host_.end(), bytes.begin(), bytes.end());
  hold({{}, bytes.size()});
}

void Output::add(DeviceResult result) {
  if (!result.kept) return add(result.output);
  bytes_ += result.bytes;
  hold({std::move(result.kept), result.bytes});
}

void Output::hold(Held held) {
  if (held.bytes == 0) return;
  held_bytes_ += held.bytes;
  held_.push_back(std::move(held));
  if (held_bytes_ >= kBatchBytes || held_.size() == kMaxSegments) flush();
}

void Output::flush() {
  if (held_.empty()) return;
  if (!write_on_card()) write_through_host();
  held_.clear();
  held_bytes_ = 0;
  from_host_.clear();
}

// False if the device has no room for it, or fails.
bool Output::write_on_card() {
  if (device_->stalled()) return false;
  const CardBuffer joined = device_->memory().try_allocate(held_bytes_ + from_host_.size());
  if (!joined) return false;
  std::ranges::copy(from_host_, joined.bytes().subspan(held_bytes_).begin());
  if (!from_host_.empty()) joined.to_device(held_bytes_, from_host_.size());
  std::vector<Segment> segments;
  CardAddress sent = joined.address() + held_bytes_;
  for (const Held& held : held_) {
    const CardAddress from =
        held.buffer ? held.buffer.address() : std::exchange(sent, sent + held.bytes);
    segments.push_back({SegmentKind::kInput, static_cast<std::uint32_t>(held.bytes), from});
  }
  try {
    device_->run({.segments = segments, .output = {joined.address(), held_bytes_}});
    file_->file.write_from_card(*file_->next, joined.address(), held_bytes_);
  } catch (const DeviceError&) {
    return false;
  }
  *file_->next += held_bytes_;
  if (relays_storage(*device_)) link_bytes_ += 2 * held_bytes_;
  return true;
}

void Output::write_through_host() {
  std::uint64_t taken = 0;
  for (const Held& held : held_) {
    if (held.buffer) {
      held.buffer.from_device(0, held.bytes);
      link_bytes_ += 2 * held.bytes;
    }
    sink_(held.buffer
              ? held.buffer.bytes().first(held.bytes)
              : Bytes(from_host_).subspan(std::exchange(taken, taken + held.bytes), held.bytes));
  }
}

}  // namespace omniflash::compute
