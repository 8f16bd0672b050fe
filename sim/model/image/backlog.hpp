// What a drive has changed unasked, kept in memory until the host writes to it.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/model/image/writer.hpp"

namespace omniflash::sim::image {

class Backlog {
 public:
  explicit Backlog(const Layout& layout) : layout_(layout) {}

  void store(std::uint64_t offset, Bytes bytes) {
    steps_.push_back({Change::Kind::kStore, offset, {bytes.begin(), bytes.end()}});
  }

  void program(std::uint64_t page, Bytes data, const Spare& spare) {
    steps_.push_back({Change::Kind::kProgram, page, {data.begin(), data.end()}});
    Step& step = steps_.back();
    step.bytes.insert(step.bytes.end(), bytes_of(spare).begin(), bytes_of(spare).end());
    programs_[page] = &step;
    fills_[page / layout_.pages_per_block] = page % layout_.pages_per_block + 1;
  }

  void erase(std::uint32_t block) {
    steps_.push_back({Change::Kind::kErase, block});
    fills_[block] = 0;
  }

  // Nothing for a block that has not changed.
  std::optional<Fill> fill(std::uint32_t block) const {
    const auto found = fills_.find(block);
    return found == fills_.end() ? std::optional<Fill>() : Fill{found->second, Fill::kChanged};
  }

  // False for a page that has not been programmed here. `data` may be null.
  bool read(std::uint64_t page, std::byte* data, Spare& spare) const {
    const auto found = programs_.find(page);
    if (found == programs_.end()) return false;
    if (data != nullptr) std::memcpy(data, found->second->bytes.data(), kPageBytes);
    spare = found->second->spare();
    return true;
  }

  // In the order in which they came. None is left.
  void hand_over(Writer& writer) {
    programs_.clear();
    fills_.clear();
    for (; !steps_.empty(); steps_.pop_front()) {
      const Step& step = steps_.front();
      if (step.kind == Change::Kind::kStore) {
        writer.store_ram(step.target, step.bytes);
      } else if (step.kind == Change::Kind::kProgram) {
        const Bytes data = Bytes(step.bytes).first(kPageBytes);
        writer.program(step.target, data, checksum(data), step.spare());
      } else {
        writer.erase(step.target);
      }
    }
  }

 private:
  struct Step {
    Change::Kind kind;
    std::uint64_t target;
    std::vector<std::byte> bytes;

    Spare spare() const {
      Spare spare;
      std::memcpy(&spare, &bytes[kPageBytes], sizeof spare);
      return spare;
    }
  };

  const Layout& layout_;
  std::deque<Step> steps_;
  std::unordered_map<std::uint64_t, const Step*> programs_;
  std::unordered_map<std::uint32_t, std::uint16_t> fills_;
};

}  // namespace omniflash::sim::image
