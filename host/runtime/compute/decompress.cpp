// read-decompress.
#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/lz4_blocks.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash {

FrameResult Compute::decompress(const Lz4Source& source, const Sink& sink,
                                const RequestOptions& options) {
  using namespace compute;
  const Meter meter(clock_);
  FrameResult result;
  result.bytes_in = source.file.size();
  Output output(engine_->device(), sink);
  const Wanted wanted = output.on_card() ? Wanted::kOnCard : Wanted::kOnHost;
  const ContentUse use{
      .verb = "decompressed",
      .kind = {KernelId::kLz4Decompress},
      .assumed = assumed_decompress(engine_->options().calibration),
      .part_bytes = engine_->options().lz4_blocks_per_part() * kLz4BlockBytes,
      .make_part =
          [&](std::vector<lz4::Block> blocks, OpenFrame& open) {
            return std::make_unique<BlocksPart>(std::move(blocks), open, wanted);
          },
      .checked = [&](DeviceResult content) { output.add(std::move(content)); },
      .on_host = [&](Bytes content) { output.add(content); },
      .into_file = output.on_card(),
  };
  read_frames(*engine_, source, use, options, result);
  output.flush();
  result.bytes_out = output.bytes();
  result.link_bytes += output.link_bytes();
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
