// Walks the frames of an LZ4 file, and streams the blocks of each through the engine.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/lz4_blocks.hpp"
#include "host/runtime/compute/small_read.hpp"

namespace omniflash::compute {
namespace {

constexpr std::uint64_t kReadAheadBytes = std::uint64_t{1} << 20U;
// The device cache takes the content of such a file at once. Past it, the card writes at the pace
// of its flash, while the host's larger cache still has room.
constexpr std::uint64_t kShortFileBytes = std::uint64_t{8} << 20U;
constexpr double kChecksumBytesPerClock = 16;

// Each header says where the next one is, so from storage they would come one read latency apart.
// Headers that lie far apart are better read alone.
class ReadAhead {
 public:
  ReadAhead(const Lz4Source& source, Tier tier, Report& report)
      : source_(source), tier_(tier), report_(report) {}

  void expect_close_headers(bool close) { close_ = close; }
  void read_into(Tier tier) { tier_ = tier; }

  void operator()(std::uint64_t offset, lz4::MutableBytes into) {
    const File& file = source_.file;
    if (close_ && offset >= fetched_to_ && into.size() < kPageBytes) {
      const ByteRange ahead = clip({offset / kPageBytes * kPageBytes, kReadAheadBytes}, file);
      if (file.residency(ahead.offset, ahead.bytes).storage_bytes > ahead.bytes / 2) {
        if (tier_ == Tier::kHost) count_crossing(ahead);
        file.move_to(tier_, ahead.offset, ahead.bytes);
      }
      fetched_to_ = ahead.offset + ahead.bytes;
    }
    report_.link_bytes += read_counting(file, offset, into, source_.name);
  }

 private:
  void count_crossing(ByteRange range) {
    const Residency cached = source_.file.residency(range.offset, range.bytes);
    report_.link_bytes += cached.device_bytes + cached.storage_bytes;
  }

  const Lz4Source& source_;
  Tier tier_;
  Report& report_;
  bool close_ = true;
  std::uint64_t fetched_to_ = 0;
};

std::vector<lz4::Block> next_blocks(lz4::FrameReader& reader, const lz4::Frame& frame,
                                    std::uint64_t part_bytes) {
  std::vector<lz4::Block> blocks;
  while (blocks.size() * frame.max_block_bytes < part_bytes) {
    const std::optional<lz4::Block> block = reader.next_block();
    if (!block) break;
    if (block->bytes == 0) lz4::check_block(frame, *block, {});
    if (block->bytes != 0) blocks.push_back(*block);
  }
  return blocks;
}

// The card takes one for each block, and one for each block's checksum.
double commands_per_byte(std::span<const lz4::Block> blocks) {
  double commands = 0;
  double bytes = 0;
  for (const lz4::Block& block : blocks) {
    commands += block.checksum ? 2 : 1;
    bytes += block.bytes;
  }
  return blocks.empty() ? 0 : commands / bytes;
}

void decode_on_host(Engine& engine, const Lz4Source& source, lz4::FrameReader& reader,
                    const lz4::Frame& frame, const ContentUse& use, const RequestOptions& options,
                    Report& report) {
  const auto file_bytes = static_cast<double>(source.file.size());
  ReadAhead from(source, Tier::kHost, report);
  const auto read = [&](std::uint64_t offset, lz4::MutableBytes into) {
    from(offset, into);
    report.host_bytes += into.size();
    if (options.progress) options.progress(static_cast<double>(offset) / file_bytes);
  };
  const auto write = [&](lz4::Bytes content) {
    engine.clock().charge(work_for(content.size(), engine.options().calibration.lz4_decompress));
    use.on_host(content);
  };
  lz4::decode_frame(reader, frame, read, write, source.dictionary);
}

// The operation's own thread writes and checksums what the card has decoded, in order. Where that
// sets the pace, a part that ends sooner on the card still delays the whole, so `auto` picks a
// side.
Placement placement_for(const lz4::Frame& frame, Engine& engine, const Lz4Source& source,
                        const ContentUse& use, Placement asked) {
  const std::optional<AssumedRates>& rates = engine.options().assumed;
  if (asked != Placement::kAuto || engine.device() == nullptr || !rates) return asked;
  if (use.into_file) {
    const std::uint64_t bytes = source.file.size();
    const bool on_card = has_flash(engine.device()) && bytes <= kShortFileBytes &&
                         source.file.residency(0, bytes).host_bytes < bytes / 2 + kPageBytes;
    const bool card_is_quick = use.assumed.kernel_clocks < use.assumed.host_ns * rates->clock_ghz;
    return on_card && card_is_quick && !frame.has_content_checksum ? Placement::kDevice
                                                                   : Placement::kHost;
  }
  const double on_cores = engine.clock().cores() * kAssumedLz4Ratio / use.assumed.host_ns;
  const bool host_is_quicker = on_cores > kChecksumBytesPerClock * rates->clock_ghz;
  return frame.has_content_checksum && host_is_quicker ? Placement::kHost : asked;
}

}  // namespace

void read_frames(Engine& engine, const Lz4Source& source, const ContentUse& use,
                 const RequestOptions& options, Report& report) {
  const std::uint64_t file_bytes = source.file.size();
  const bool offloads = engine.device() != nullptr && options.placement != Placement::kHost;
  // The host's cores keep up with the drive, so `auto` will mostly want the data on the host. From
  // our flash it passes through the card in any case.
  const bool to_card = options.placement != Placement::kAuto || has_flash(engine.device());
  ReadAhead ahead(source, offloads && to_card ? Tier::kDevice : Tier::kHost, report);
  ahead.expect_close_headers(file_bytes <= kReadAheadBytes);
  lz4::FrameReader reader(source.name, file_bytes, std::ref(ahead));

  while (const std::optional<lz4::Frame> frame = reader.next_frame()) {
    ahead.expect_close_headers(frame->max_block_bytes < kReadAheadBytes);
    const std::string why =
        source.dictionary.empty() ? frame->why_host_only() : std::string("it needs a dictionary");
    if (!why.empty()) {
      if (offloads) {
        report.note(fmt::format("{}: the host {} a frame that the device cannot take: {}",
                                source.name, use.verb, why));
      }
      decode_on_host(engine, source, reader, *frame, use, options, report);
      continue;
    }
    RequestOptions placed = options;
    placed.placement = placement_for(*frame, engine, source, use, options.placement);
    if (placed.placement == Placement::kHost) ahead.read_into(Tier::kHost);
    OpenFrame open(*frame, engine, report, use.checked);
    std::vector<lz4::Block> first = next_blocks(reader, *frame, use.part_bytes);
    placement::AssumedCost assumed = use.assumed;
    assumed.more_commands = commands_per_byte(first);
    const auto parts = [&]() -> std::unique_ptr<Part> {
      std::vector<lz4::Block> blocks = std::exchange(first, {});
      if (blocks.empty()) blocks = next_blocks(reader, *frame, use.part_bytes);
      return blocks.empty() ? nullptr : use.make_part(std::move(blocks), open);
    };
    Work work{source.file, nullptr, {0, file_bytes}, use.kind, parts, assumed};
    work.slow_to_cut = true;
    if (!first.empty()) engine.run(work, placed, report);
    open.finish(reader.frame_end());
  }
}

}  // namespace omniflash::compute
