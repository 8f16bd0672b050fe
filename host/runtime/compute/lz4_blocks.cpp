#include "host/runtime/compute/lz4_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "driver/abi/xxh32.hpp"

namespace omniflash::compute {
namespace {

// Each sum waits for the one before it, so a command takes this much at once.
constexpr std::uint64_t kSumBytes = std::uint64_t{1} << 20U;

KernelParams params_of(const lz4::Checksum& checksum) {
  return std::bit_cast<KernelParams>(checksum.accumulators());
}

}  // namespace

OpenFrame::OpenFrame(const lz4::Frame& frame, Engine& engine, Report& report, Checked checked)
    : frame_(frame),
      engine_(engine),
      report_(report),
      checked_(std::move(checked)),
      check_(frame) {}

void OpenFrame::add(DeviceResult content) {
  if (content.kept && content.bytes == 0) return;
  if (content.kept && frame_.has_content_checksum) {
    held_.bytes += content.bytes;
    held_.contents.push_back(std::move(content));
    if (held_.bytes >= kSumBytes || held_.contents.size() == kMaxSegments - 1) start_sum();
    return;
  }
  check_all();
  if (content.output.empty()) {
    check_.add_unseen(content.bytes);
  } else {
    sum_on_host(content.output);
  }
  checked_(std::move(content));
}

void OpenFrame::finish(const lz4::FrameEnd& end) {
  check_all();
  check_.finish(end);
}

void OpenFrame::check_all() {
  if (!held_.contents.empty()) start_sum();
  finish_sum();
}

void OpenFrame::start_sum() {
  finish_sum();
  Batch& batch = summing_.emplace(std::exchange(held_, {}));
  try {
    send(batch);
  } catch (const DeviceError& error) {
    fall_back(batch, error);
  }
}

void OpenFrame::finish_sum() {
  if (!summing_) return;
  try {
    if (summing_->command) receive(*summing_);
  } catch (const DeviceError& error) {
    fall_back(*summing_, error);
  }
  for (DeviceResult& content : summing_->contents) checked_(std::move(content));
  summing_.reset();
}

void OpenFrame::send(Batch& batch) {
  Device& device = *engine_.device();
  if (device.stalled()) throw DeviceError("the device has stalled", Status::kInternalError);
  const Bytes left = check_.checksum().left_over();
  batch.buffer = device.memory().allocate(kXxh32MostOutputBytes + left.size());
  std::vector<Segment> segments;
  if (!left.empty()) {
    std::ranges::copy(left, batch.buffer.bytes().data() + kXxh32MostOutputBytes);
    batch.buffer.to_device(kXxh32MostOutputBytes, left.size());
    report_.link_bytes += left.size();
    segments.push_back({SegmentKind::kInput, static_cast<std::uint32_t>(left.size()),
                        batch.buffer.address() + kXxh32MostOutputBytes});
  }
  for (const DeviceResult& content : batch.contents) {
    segments.push_back({SegmentKind::kInput, content.bytes, content.kept.address()});
  }
  const CardRange output{batch.buffer.address(), kXxh32MostOutputBytes};
  batch.command = device.start({KernelId::kXxh32, params_of(check_.checksum()), segments, output});
}

void OpenFrame::receive(Batch& batch) {
  const ResultRecord record = batch.command.wait().record;
  const std::uint32_t bytes = std::min(record.output_bytes, kXxh32MostOutputBytes);
  batch.buffer.from_device(0, bytes);
  report_.link_bytes += bytes;
  if (!check_.checksum().resume(batch.buffer.bytes().first(bytes), batch.bytes)) {
    throw DeviceError("the device summed the wrong number of bytes", Status::kInternalError);
  }
  check_.add_unseen(batch.bytes);
}

void OpenFrame::fall_back(Batch& batch, const DeviceError& error) {
  report_.note(fmt::format("{}, so the host checked the content", error.what()));
  for (const DeviceResult& content : batch.contents) {
    content.kept.from_device(0, content.bytes);
    report_.link_bytes += content.bytes;
    sum_on_host(content.kept.bytes().first(content.bytes));
  }
}

void OpenFrame::sum_on_host(Bytes content) {
  check_.add(content);
  if (!frame_.has_content_checksum) return;
  engine_.clock().charge(work_for(content.size(), engine_.options().calibration.lz4_checksum));
}

BlocksPart::BlocksPart(std::vector<lz4::Block> blocks, OpenFrame& open, Wanted wanted)
    : Part(ByteRange{blocks.front().offset,
                     blocks.back().offset + blocks.back().bytes - blocks.front().offset}),
      blocks_(std::move(blocks)),
      open_(open),
      wanted_(wanted) {}

// A few kilobytes of a block can hold all that its frame allows.
std::uint64_t BlocksPart::footprint() const {
  return std::max<std::uint64_t>(bytes(), blocks_.size() * open_.frame().max_block_bytes);
}

Nanos BlocksPart::run_on_host(Bytes input) {
  const Calibration& calibration = open_.engine().options().calibration;
  Nanos work = 0;
  contents_.clear();
  for (const lz4::Block& block : blocks_) {
    DeviceResult& content = contents_.emplace_back();
    const Bytes payload = input.subspan(block.offset - range().offset, block.bytes);
    content.output.resize(open_.frame().max_block_bytes);
    content.bytes = lz4::decode_block(open_.frame(), block, payload, content.output);
    content.output.resize(content.bytes);
    work += work_for(content.bytes, block.stored ? calibration.copy : calibration.lz4_decompress);
    if (block.checksum) work += work_for(block.bytes, calibration.lz4_checksum);
  }
  return work;
}

std::vector<DeviceCall> BlocksPart::device_calls() const {
  std::vector<DeviceCall> calls;
  const std::uint32_t limit = open_.frame().max_block_bytes;
  for (const lz4::Block& block : blocks_) {
    const ByteRange input{block.offset - range().offset, block.bytes};
    const KernelId kernel = block.stored ? KernelId::kCopy : KernelId::kLz4Decompress;
    calls.push_back({kernel, lz4_decompress_params(limit), input, {}, limit, wanted_});
    if (!block.checksum) continue;
    calls.push_back({KernelId::kXxh32, params_of({}), input, {}, kXxh32MostOutputBytes});
  }
  return calls;
}

bool BlocksPart::take_contents(std::span<DeviceResult> results) {
  if (!all_succeeded(results)) return false;
  std::vector<DeviceResult> contents;
  auto result = results.begin();
  for (const lz4::Block& block : blocks_) {
    contents.push_back(std::move(*result++));
    if (!block.checksum) continue;
    lz4::Checksum sum;
    if (!sum.resume((result++)->output, block.bytes) || sum.value() != block.checksum) return false;
  }
  contents_ = std::move(contents);
  return true;
}

bool BlocksPart::take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) {
  return take_contents(results);
}

void BlocksPart::commit() {
  for (DeviceResult& content : std::exchange(contents_, {})) open_.add(std::move(content));
}

}  // namespace omniflash::compute
