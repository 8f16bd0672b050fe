// read-decompress. The host walks the frames' headers, and either side decodes the blocks.
#include <fmt/core.h>

#include <algorithm>

#include "host/kernels/lz4_frame_decoder.hpp"
#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash {
namespace compute {
namespace {

constexpr std::uint64_t kReadAheadBytes = std::uint64_t{1} << 20U;

struct OpenFrame {
  const lz4::Frame& frame;
  Clock& clock;
  const Calibration& calibration;
  Output& output;
  lz4::ContentCheck check{frame};
};

class DecompressPart final : public Part {
 public:
  DecompressPart(std::vector<lz4::Block> blocks, OpenFrame& open)
      : Part({blocks.front().offset,
              blocks.back().offset + blocks.back().bytes - blocks.front().offset}),
        blocks_(std::move(blocks)),
        open_(open) {}

  Nanos run_on_host(Bytes input) override {
    Nanos work = 0;
    for (const lz4::Block& block : blocks_) {
      std::vector<std::byte>& content = contents_.emplace_back().output;
      content.resize(open_.frame.max_block_bytes);
      content.resize(lz4::decode_block(open_.frame, block, payload(input, block), content));
      work += work_for(content.size(),
                       block.stored ? open_.calibration.copy : open_.calibration.lz4_decompress);
      work += checksum_work(block);
    }
    return work;
  }

  std::vector<DeviceCall> device_calls() const override {
    std::vector<DeviceCall> calls;
    const std::uint32_t limit = open_.frame.max_block_bytes;
    // The host has to see content that has a checksum.
    const bool stays = open_.output.on_card() && !open_.frame.has_content_checksum;
    for (const lz4::Block& block : blocks_) {
      const ByteRange input{block.offset - range().offset, block.bytes};
      calls.push_back(
          block.stored
              ? DeviceCall{KernelId::kCopy, {}, input, {}, limit}
              : DeviceCall{
                    KernelId::kLz4Decompress, lz4_decompress_params(limit), input, {}, limit});
      if (stays) calls.back().wanted = Wanted::kOnCard;
    }
    return calls;
  }

  // The host has the last word on a block that the kernel refuses, and says what is wrong with it.
  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>& input) override {
    if (!all_succeeded(results)) return false;
    for (const lz4::Block& block : blocks_) {
      if (!block.checksum) continue;
      lz4::check_block(open_.frame, block, payload(input(), block));
      open_.clock.charge(checksum_work(block));
    }
    for (DeviceResult& result : results) contents_.push_back(std::move(result));
    return true;
  }

  void commit() override {
    for (DeviceResult& content : std::exchange(contents_, {})) {
      content.kept ? open_.check.add_unseen(content.bytes) : open_.check.add(content.output);
      open_.output.add(std::move(content));
    }
  }

 private:
  Bytes payload(Bytes input, const lz4::Block& block) const {
    return input.subspan(block.offset - range().offset, block.bytes);
  }

  Nanos checksum_work(const lz4::Block& block) const {
    return block.checksum ? work_for(block.bytes, open_.calibration.lz4_checksum) : 0;
  }

  std::vector<lz4::Block> blocks_;
  OpenFrame& open_;
  std::vector<DeviceResult> contents_;
};

// Each header says where the next one is, so from storage they would come one read latency apart.
class ReadAhead {
 public:
  ReadAhead(const Lz4Source& source, Tier tier, Report& report)
      : source_(source), tier_(tier), report_(report) {}

  void operator()(std::uint64_t offset, lz4::MutableBytes into) {
    const File& file = source_.file;
    if (offset >= fetched_to_ && into.size() < kPageBytes) {
      const ByteRange ahead = clip({offset / kPageBytes * kPageBytes, kReadAheadBytes}, file);
      if (file.residency(ahead.offset, ahead.bytes).storage_bytes > ahead.bytes / 2) {
        if (tier_ == Tier::kHost) count_crossing(ahead);
        file.move_to(tier_, ahead.offset, ahead.bytes);
      }
      fetched_to_ = ahead.offset + ahead.bytes;
    }
    count_crossing({offset, into.size()});
    if (file.read(offset, into) != into.size()) {
      throw Error(fmt::format("{}: the file shrank while it was read", source_.name));
    }
  }

 private:
  void count_crossing(ByteRange range) {
    const Residency cached = source_.file.residency(range.offset, range.bytes);
    report_.link_bytes += cached.device_bytes + cached.storage_bytes;
  }

  const Lz4Source& source_;
  Tier tier_;
  Report& report_;
  std::uint64_t fetched_to_ = 0;
};

std::unique_ptr<Part> next_part(lz4::FrameReader& reader, bool& ended, OpenFrame& open,
                                std::size_t max_blocks) {
  std::vector<lz4::Block> blocks;
  while (!ended && blocks.size() < max_blocks) {
    const std::optional<lz4::Block> block = reader.next_block();
    ended = !block;
    if (block && block->bytes == 0) lz4::check_block(open.frame, *block, {});
    if (block && block->bytes != 0) blocks.push_back(*block);
  }
  if (blocks.empty()) return nullptr;
  return std::make_unique<DecompressPart>(std::move(blocks), open);
}

}  // namespace
}  // namespace compute

FrameResult Compute::decompress(const Lz4Source& source, const Sink& sink,
                                const RequestOptions& options) {
  const compute::Meter meter(clock_);
  const Calibration& calibration = engine_->options().calibration;
  FrameResult result;
  result.bytes_in = source.file.size();
  compute::Output output(engine_->device(), sink);
  const bool offloads = engine_->device() != nullptr && options.placement != Placement::kHost;
  // One host core keeps up with the kernel, so `auto` will mostly want the data on the host. From
  // our flash it passes through the card in any case.
  const bool to_card =
      options.placement != Placement::kAuto || compute::has_flash(engine_->device());
  const Tier ahead = offloads && to_card ? Tier::kDevice : Tier::kHost;
  lz4::FrameReader reader(source.name, result.bytes_in, compute::ReadAhead(source, ahead, result));

  while (const std::optional<lz4::Frame> frame = reader.next_frame()) {
    const std::string why =
        source.dictionary.empty() ? frame->why_host_only() : std::string("it needs a dictionary");
    if (why.empty()) {
      compute::OpenFrame open{*frame, clock_, calibration, output};
      bool ended = false;
      const auto parts = [&] {
        return next_part(reader, ended, open, engine_->options().lz4_blocks_per_part());
      };
      engine_->run({source.file,
                    nullptr,
                    {0, result.bytes_in},
                    {KernelId::kLz4Decompress},
                    parts,
                    compute::assumed_decompress(calibration)},
                   options, result);
      open.check.finish(reader.frame_end());
      continue;
    }
    if (offloads) {
      result.note(fmt::format("{}: the host decompressed a frame that the device cannot take: {}",
                              source.name, why));
    }
    const auto read = [&, from = compute::ReadAhead(source, Tier::kHost, result)](
                          std::uint64_t offset, lz4::MutableBytes into) mutable {
      from(offset, into);
      result.host_bytes += into.size();
      if (options.progress) {
        options.progress(static_cast<double>(offset) / static_cast<double>(result.bytes_in));
      }
    };
    const auto write = [&](lz4::Bytes content) {
      clock_.charge(work_for(content.size(), calibration.lz4_decompress));
      output.add(content);
    };
    lz4::decode_frame(reader, *frame, read, write, source.dictionary);
  }
  output.flush();
  result.bytes_out = output.bytes();
  result.link_bytes += output.link_bytes();
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
