// Hands out the file's frames, each of which holds one saved page of RAM. The lowest free frame
// goes first, which keeps the file small and its writes in runs.
#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "driver/base/assert.hpp"
#include "sim/model/image/format.hpp"

namespace omniflash::sim::image {

using FrameList = std::vector<std::uint32_t>;

class FramePool {
 public:
  FramePool(const Layout& layout, std::span<const Place> taken) : last_(layout.last_frame) {
    std::vector<bool> in_use(last_ + 1);
    for (const Place& place : taken) {
      if (place.frame > last_) continue;
      in_use[place.frame] = true;
      highest_ = std::max(highest_, place.frame);
    }
    for (std::uint32_t frame = 1; frame < highest_; ++frame) {
      if (!in_use[frame]) free_.push(frame);
    }
  }

  std::uint32_t take() {
    if (free_.empty()) {
      OMNIFLASH_ASSERT(highest_ < last_);
      return ++highest_;
    }
    const std::uint32_t frame = free_.top();
    free_.pop();
    return frame;
  }

  // Empties the list.
  void give_back(FrameList& frames) {
    for (const std::uint32_t frame : frames) free_.push(frame);
    frames.clear();
  }

  void each_free_run(
      const std::function<void(std::uint32_t first, std::uint32_t end)>& visit) const {
    for (auto rest = free_; !rest.empty();) {
      const std::uint32_t first = rest.top();
      std::uint32_t end = first;
      for (; !rest.empty() && rest.top() == end; rest.pop()) ++end;
      visit(first, end);
    }
    visit(highest_ + 1, last_ + 1);
  }

 private:
  std::uint32_t last_;
  std::uint32_t highest_ = 0;
  std::priority_queue<std::uint32_t, FrameList, std::greater<>> free_;
};

}  // namespace omniflash::sim::image
