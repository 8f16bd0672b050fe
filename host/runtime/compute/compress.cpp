// read-compress-write. The frame's blocks are independent, so each can be made on either side. It
// declares its length and has no content checksum, which would bring every byte to the host.
#include <algorithm>

#include "host/kernels/lz4_frame_writer.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash {
namespace compute {
namespace {

class CompressPart final : public Part {
 public:
  CompressPart(ByteRange range, const Calibration& calibration, Output& output)
      : Part(range), calibration_(calibration), output_(output) {}

  Nanos run_on_host(Bytes input) override {
    lz4::append_content(pieces_.emplace_back().output, input);
    return work_for(input.size(), calibration_.lz4_compress);
  }

  std::vector<DeviceCall> device_calls() const override {
    std::vector<DeviceCall> calls;
    for (std::uint64_t offset = 0; offset < range().bytes; offset += kLz4BlockBytes) {
      const ByteRange input = block_at(offset);
      calls.push_back({KernelId::kLz4Compress,
                       lz4_compress_params(),
                       input,
                       {},
                       lz4_compress_bound(input.bytes),
                       output_.on_card() ? Wanted::kShorterOnCard : Wanted::kOnHost});
    }
    return calls;
  }

  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>& input) override {
    if (!all_succeeded(results)) return false;
    std::vector<DeviceResult> pieces;
    for (std::size_t index = 0; index < results.size(); ++index) {
      const ByteRange content = block_at(index * kLz4BlockBytes);
      DeviceResult& block = results[index];
      const bool stored = lz4::should_store(content.bytes, block.bytes);
      std::vector<std::byte>& framed = pieces.emplace_back().output;
      if (block.kept) {
        lz4::append_block_size(framed, block.bytes, stored);
        pieces.push_back(std::move(block));
      } else {
        lz4::append_block(
            framed, stored ? input().subspan(content.offset, content.bytes) : Bytes(block.output),
            stored);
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

  const Calibration& calibration_;
  Output& output_;
  std::vector<DeviceResult> pieces_;  // of the frame
};

}  // namespace
}  // namespace compute

FrameResult Compute::compress(const File& file, ByteRange range, const Sink& sink,
                              const RequestOptions& options) {
  const Nanos start = clock_.now();
  range = compute::clip(range, file);
  FrameResult result;
  result.bytes_in = range.bytes;
  compute::Output output(engine_->device(), sink);
  const auto make = [&](ByteRange part) {
    return std::make_unique<compute::CompressPart>(part, engine_->options().calibration, output);
  };
  const std::uint64_t part_bytes = engine_->options().lz4_blocks_per_part() * kLz4BlockBytes;

  std::vector<std::byte> framing;
  lz4::append_frame_header(framing, {.content_bytes = range.bytes});
  output.add(framing);
  engine_->run({file,
                nullptr,
                range,
                {KernelId::kLz4Compress},
                compute::even_parts(range, part_bytes, make)},
               options, result);
  framing.clear();
  lz4::append_frame_end(framing);
  output.add(framing);
  output.flush();
  result.bytes_out = output.bytes();
  result.elapsed_ns = clock_.now() - start;
  return result;
}

}  // namespace omniflash
