#include "driver/base/range_lock.hpp"

#include <algorithm>
#include <mutex>

namespace omniflash {
namespace {

bool compatible(LockMode one, LockMode other) {
  if (one == LockMode::kExclusive || other == LockMode::kExclusive) return false;
  return one == LockMode::kShared || other == LockMode::kShared;
}

}  // namespace

bool RangeLock::conflicts(Pages pages, LockMode mode) const {
  return std::ranges::any_of(claims_, [&](Claim* claim) { return claim->conflicts(pages, mode); });
}

// Claims take turns, so that readers cannot starve a writer. While a pin is held they do not, since
// its holder might then queue behind a claim that waits for the pin.
bool RangeLock::must_wait(const Claim& claim) const {
  bool take_turns =
      std::ranges::none_of(claims_, [](Claim* other) { return other->pin_ && other->granted_; });
  for (const Claim* other : claims_) {
    if (other == &claim) {
      take_turns = false;
    } else if ((other->granted_ || take_turns) && other->conflicts(claim)) {
      return true;
    }
  }
  return false;
}

Claim::~Claim() {
  if (!listed_) return;
  const std::lock_guard guard(lock_.mutex());
  release();
}

void Claim::acquire(Pages pages, LockMode mode) {
  pages_ = pages;
  mask_ = nullptr;
  mode_ = mode;
  wait_for_turn();
}

void Claim::acquire(std::uint64_t node, const PageMask& mask, LockMode mode) {
  pages_ = {node * kNodePages, (node + 1) * kNodePages};
  mask_ = &mask;
  mode_ = mode;
  wait_for_turn();
}

void Claim::wait_for_turn() {
  lock_.claims_.push_back(this);
  listed_ = true;
  while (lock_.must_wait(*this)) {
    ++lock_.waiting_;
    lock_.released_->wait_until(lock_.mutex(), kNever);
    --lock_.waiting_;
  }
  granted_ = true;
}

void Claim::narrow(Pages pages) {
  const bool shorter = pages.count() < pages_.count();
  pages_ = pages;
  if (shorter && lock_.waiting_ > 0) lock_.released_->notify_all();
}

void Claim::release() {
  std::erase(lock_.claims_, this);
  listed_ = granted_ = false;
  if (lock_.waiting_ > 0) lock_.released_->notify_all();
}

bool Claim::conflicts(Pages pages, LockMode mode) const {
  const std::uint64_t first = std::max(pages.first, pages_.first);
  const std::uint64_t end = std::min(pages.end, pages_.end);
  if (first >= end || compatible(mode, mode_)) return false;
  if (mask_ == nullptr) return true;
  for (std::uint64_t page = first; page < end; ++page) {
    if ((*mask_)[page - pages_.first]) return true;
  }
  return false;
}

bool Claim::conflicts(const Claim& other) const {
  if (other.mask_ == nullptr) return conflicts(other.pages_, other.mode_);
  if (mask_ == nullptr) return other.conflicts(pages_, mode_);
  return pages_.first == other.pages_.first && !compatible(mode_, other.mode_) &&
         (*mask_ & *other.mask_).any();
}

}  // namespace omniflash
