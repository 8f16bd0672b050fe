#include "host/block/priority_queues.hpp"

#include <algorithm>

namespace omniflash::block {
namespace {

// A foreground command waits on the link for at most one paced piece. A free one is what may still
// be in its way when the foreground wakes.
constexpr std::uint64_t kPacedPieceBytes = std::uint64_t{32} << 10U;
constexpr std::uint64_t kFreePieceBytes = std::uint64_t{2} << 20U;

std::uint64_t touched_bytes(std::uint64_t offset, std::uint64_t bytes) {
  return pages_for(offset % kPageBytes + bytes) * kPageBytes;
}

class Queue final : public BlockDevice {
 public:
  Queue(BlockDevice& device, Pacer& pacer, Priority priority)
      : device_(device), pacer_(pacer), priority_(priority) {}

  std::uint64_t size_bytes() const override { return device_.size_bytes(); }

  void read(std::uint64_t offset, std::span<std::byte> target) override {
    each_piece(offset, target, [&](std::uint64_t start, std::span<std::byte> piece) {
      pacer_.admit(priority_, {.read_bytes = touched_bytes(start, piece.size())});
      device_.read(start, piece);
    });
  }

  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    write_placed(offset, source, 0);
  }

  std::uint32_t placement_handles(std::uint64_t offset) override {
    return device_.placement_handles(offset);
  }

  void write_placed(std::uint64_t offset, std::span<const std::byte> source,
                    PlacementHandle handle) override {
    each_piece(offset, source, [&](std::uint64_t start, std::span<const std::byte> piece) {
      pacer_.admit(priority_, {.written_bytes = touched_bytes(start, piece.size())});
      device_.write_placed(start, piece, handle);
    });
  }

  // Whatever its length, it programs only the stripes at its ends.
  void trim(std::uint64_t offset, std::uint64_t bytes) override {
    pacer_.admit(priority_, {.written_bytes = std::min(bytes, kPacedPieceBytes)});
    device_.trim(offset, bytes);
  }

  // The drive's buffer is durable, so a flush gives the flash no work.
  void flush() override { device_.flush(); }

 private:
  // A request that reaches past the end goes whole, so that it is refused before it has any effect.
  template <typename Byte, typename Visit>
  void each_piece(std::uint64_t offset, std::span<Byte> data, Visit visit) {
    const bool inside = offset <= size_bytes() && data.size() <= size_bytes() - offset;
    if (priority_ == Priority::kForeground || !inside) return visit(offset, data);
    while (!data.empty()) {
      const std::uint64_t most = pacer_.paced(priority_) ? kPacedPieceBytes : kFreePieceBytes;
      const auto bytes = std::min<std::uint64_t>(data.size(), most - offset % kPageBytes);
      visit(offset, data.first(bytes));
      offset += bytes;
      data = data.subspan(bytes);
    }
  }

  BlockDevice& device_;
  Pacer& pacer_;
  Priority priority_;
};

}  // namespace

PriorityQueues::PriorityQueues(BlockDevice& device, Clock& clock, const PacerOptions& options)
    : pacer_(clock, options),
      foreground_(std::make_unique<Queue>(device, pacer_, Priority::kForeground)),
      background_(std::make_unique<Queue>(device, pacer_, Priority::kBackground)) {}

}  // namespace omniflash::block
