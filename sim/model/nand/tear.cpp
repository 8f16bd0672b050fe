#include "sim/model/nand/tear.hpp"

#include <cstring>

#include "sim/model/nand/dies.hpp"
#include "sim/model/nand/nand.hpp"

namespace omniflash::sim {
namespace {

enum class Left { kUntouched, kWhole, kHalfUnderGoodSpare, kUnreadable, kJunk, kCount };

}  // namespace

void leave_torn(PageStore& store, std::uint64_t page, std::byte* data, Spare spare,
                std::mt19937_64& random) {
  const auto left = static_cast<Left>(random() % static_cast<unsigned>(Left::kCount));
  if (left == Left::kUntouched) return;
  if (left == Left::kHalfUnderGoodSpare) std::memset(data + kPageBytes / 2, 0xFF, kPageBytes / 2);
  if (left == Left::kUnreadable) spare.bit_errors = kHopelessErrors;
  if (left == Left::kJunk) {
    fill_pattern(data, page, random());
    std::memcpy(&spare, data, sizeof spare);
  }
  store.program(page, data, spare);
}

void Nand::tear(PageStore& store, std::uint64_t seed) const {
  if (dies_) return dies_->tear(store, seed);
  std::mt19937_64 random(seed);
  for (const Array& array : arrays_) {
    if (!array.busy && !array.paused) continue;
    const FlashOp& op = array.paused ? array.suspended : array.running;
    Register page = registers_[op.plane * 2U + op.reg];
    if (op.kind == FlashOpKind::kProgram) {
      leave_torn(store, drive_page(op, op.page), page.data, page.spare, random);
    } else if (op.kind == FlashOpKind::kCopyback) {
      store_.read(drive_page(op, op.page), page.data, page.spare);
      leave_torn(store, drive_page(op, op.target_page), page.data, page.spare, random);
    } else if (op.kind == FlashOpKind::kErase) {
      const std::uint64_t first = drive_page(op, op.page - op.page % config_.pages_per_block);
      store.erase(first);
      for (std::uint64_t number = first; number < first + config_.pages_per_block; ++number) {
        store_.read(number, page.data, page.spare);
        leave_torn(store, number, page.data, page.spare, random);
      }
    }
  }
}

}  // namespace omniflash::sim
