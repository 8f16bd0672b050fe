// read-compress-write. The frame's blocks are independent, so each can be made on either side. It
// declares its length and has a checksum on each block, for which the host sees only what has been
// compressed. A checksum of the content would bring every byte to the host.
#include <algorithm>

#include "host/kernels/lz4_frame_writer.hpp"
#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash {
namespace compute {
namespace {

class CompressPart final : public Part {
 public:
  CompressPart(ByteRange range, Clock& clock, const Calibration& calibration, Output& output,
               const RequestOptions& options)
      : Part(range),
        clock_(clock),
        calibration_(calibration),
        output_(output),
        checksums_(options.lz4_checksums),
        verify_(options.lz4_verify) {}

  Nanos run_on_host(Bytes input) override {
    std::vector<std::byte>& framed = pieces_.emplace_back().output;
    lz4::append_content(framed, input, checksums_);
    return work_for(input.size(), calibration_.lz4_compress) + checksum_work(framed.size());
  }

  std::vector<DeviceCall> device_calls() const override {
    std::vector<DeviceCall> calls;
    for (std::uint64_t offset = 0; offset < range().bytes; offset += kLz4BlockBytes) {
      const ByteRange input = block_at(offset);
      calls.push_back({KernelId::kLz4Compress,
                       lz4_compress_params(),
                       input,
                       {},
                       lz4_compress_bound(input.bytes) + (verify_ ? kLz4BlockBytes : 0),
                       output_.on_card() ? Wanted::kShorterOnCard : Wanted::kOnHost});
      calls.back().verify = verify_;
    }
    return calls;
  }

  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>& input) override {
    for (const DeviceResult& result : results) {
      if (result.status.code != KernelCode::kMismatch) continue;
      throw DeviceError(describe(KernelCode::kMismatch), Status::kKernelFailed);
    }
    if (!all_succeeded(results)) return false;
    std::vector<DeviceResult> pieces;
    for (std::size_t index = 0; index < results.size(); ++index) {
      const ByteRange content = block_at(index * kLz4BlockBytes);
      DeviceResult& block = results[index];
      const bool stored = lz4::should_store(content.bytes, block.bytes);
      if (checksums_) clock_.charge(checksum_work(stored ? content.bytes : block.bytes));
      // One block's checksum and the next one's size make one piece.
      if (pieces.empty()) pieces.emplace_back();
      std::vector<std::byte>& framed = pieces.back().output;
      if (block.kept) {
        lz4::append_block_size(framed, block.bytes, stored);
        std::vector<std::byte> after;
        if (checksums_) {
          block.kept.from_device(0, block.bytes);
          crossed_link(block.bytes);
          lz4::append_block_checksum(after, block.kept.bytes().first(block.bytes));
        }
        pieces.push_back(std::move(block));
        pieces.emplace_back().output = std::move(after);
      } else {
        lz4::append_block(
            framed, stored ? input().subspan(content.offset, content.bytes) : Bytes(block.output),
            stored, checksums_);
      }
    }
    pieces_ = std::move(pieces);
    return true;
  }

  void commit() override {
    for (DeviceResult& piece : std::exchange(pieces_, {})) output_.add(std::move(piece));
  }

 private:
  ByteRange block_at(std::uint64_t offset) const {
    return {offset, std::min<std::uint64_t>(kLz4BlockBytes, range().bytes - offset)};
  }

  Nanos checksum_work(std::uint64_t bytes) const {
    return checksums_ ? work_for(bytes, calibration_.lz4_checksum) : 0;
  }

  Clock& clock_;
  const Calibration& calibration_;
  Output& output_;
  bool checksums_;
  bool verify_;
  std::vector<DeviceResult> pieces_;  // of the frame
};

}  // namespace
}  // namespace compute

FrameResult Compute::compress(const File& file, ByteRange range, const Sink& sink,
                              const RequestOptions& options) {
  const compute::Meter meter(clock_);
  range = compute::clip(range, file);
  FrameResult result;
  result.bytes_in = range.bytes;
  compute::Output output(engine_->device(), sink);
  const auto make = [&](ByteRange part) {
    return std::make_unique<compute::CompressPart>(part, clock_, engine_->options().calibration,
                                                   output, options);
  };
  const std::uint64_t part_bytes = engine_->options().lz4_blocks_per_part() * kLz4BlockBytes;

  std::vector<std::byte> framing;
  lz4::append_frame_header(
      framing, {.content_bytes = range.bytes, .block_checksums = options.lz4_checksums});
  output.add(framing);
  engine_->run({file,
                nullptr,
                range,
                {KernelId::kLz4Compress, {options.lz4_verify}},
                compute::even_parts(range, part_bytes, make),
                compute::assumed_compress(engine_->options().calibration, options.lz4_verify)},
               options, result);
  framing.clear();
  lz4::append_frame_end(framing);
  output.add(framing);
  output.flush();
  result.bytes_out = output.bytes();
  result.link_bytes += output.link_bytes();
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
