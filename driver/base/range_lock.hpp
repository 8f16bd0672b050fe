// Locks on ranges of pages. A claim gets its whole range at once, so claims cannot deadlock.
#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"

namespace omniflash {

// The pages of one OmniIndex node: 2 MiB.
constexpr std::uint64_t kNodePages = 512;
using PageMask = std::bitset<kNodePages>;

// The pages from `first` up to, but not including, `end`.
struct Pages {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  std::uint64_t count() const { return end - first; }
};

constexpr std::uint64_t kEndOfPages = ~std::uint64_t{0};

constexpr Pages pages_of(std::uint64_t offset, std::uint64_t bytes) {
  return {offset / kPageBytes, bytes == 0 ? offset / kPageBytes : pages_for(offset + bytes)};
}

enum class LockMode : std::uint8_t {
  kShared,     // reads the pages where they are
  kUpdate,     // also fills or cleans them, which readers do not notice; one at a time
  kExclusive,  // changes or moves them
};

class Claim;

// The mutex guards the list of claims, and whatever else its owner likes. Every method but the
// destructor of Claim is called with it held.
class RangeLock {
 public:
  explicit RangeLock(Clock& clock)
      : mutex_(clock.make_mutex()), released_(clock.make_condition()) {}

  Mutex& mutex() const { return *mutex_; }
  bool idle() const { return claims_.empty(); }
  // Whether such a claim would conflict with none that is granted or waiting.
  bool is_free(Pages pages, LockMode mode) const { return idle() || !conflicts(pages, mode); }

 private:
  friend class Claim;
  bool conflicts(Pages pages, LockMode mode) const;
  bool must_wait(const Claim& claim) const;

  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> released_;
  std::vector<Claim*> claims_;  // in order of arrival
  unsigned waiting_ = 0;
};

class Claim {
 public:
  // A pin is a claim whose holder may ask for more claims.
  explicit Claim(RangeLock& lock, bool pin = false) : lock_(lock), pin_(pin) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  // Takes the mutex if the claim is still held.
  ~Claim();

  // Both wait as needed. The second claims only the pages of a node that `mask` has.
  void acquire(Pages pages, LockMode mode);
  void acquire(std::uint64_t node, const PageMask& mask, LockMode mode);
  // Keeps only a part of what it holds.
  void narrow(Pages pages);
  void release();

 private:
  friend class RangeLock;
  void wait_for_turn();
  bool conflicts(Pages pages, LockMode mode) const;
  bool conflicts(const Claim& other) const;

  RangeLock& lock_;
  Pages pages_;
  const PageMask* mask_ = nullptr;
  LockMode mode_ = LockMode::kShared;
  bool pin_;
  bool listed_ = false;
  bool granted_ = false;
};

}  // namespace omniflash
