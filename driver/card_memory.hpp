// Hands out the card memory that the host shares with the device. A Device owns one, which any
// thread of its clock may use. A CardBuffer is for one thread at a time.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "driver/base/clock.hpp"
#include "driver/transport.hpp"

namespace omniflash {

struct CardRange {
  CardAddress address = 0;
  std::size_t bytes = 0;

  bool operator==(const CardRange&) const = default;
};

class CardMemory;

// Owns a piece of card memory. It must not outlive its CardMemory.
class CardBuffer {
 public:
  CardBuffer() = default;
  CardBuffer(CardBuffer&& other) noexcept;
  CardBuffer& operator=(CardBuffer&& other) noexcept;
  ~CardBuffer();

  explicit operator bool() const { return owner_ != nullptr; }
  CardAddress address() const { return range_.address; }
  std::size_t size() const { return range_.bytes; }
  // The host's copy. The two calls below carry a part of it over the link.
  std::span<std::byte> bytes() const;
  void to_device(std::size_t offset, std::size_t count) const;
  void from_device(std::size_t offset, std::size_t count) const;

 private:
  friend class CardMemory;
  CardBuffer(CardMemory* owner, CardRange range) : owner_(owner), range_(range) {}

  CardMemory* owner_ = nullptr;
  CardRange range_;
};

class CardMemory {
 public:
  CardMemory(Transport& transport, Clock& clock, Nanos patience_ns);

  // A buffer of a page or more starts on a page boundary, and a smaller one on a 64-byte boundary.
  // With no room, try_allocate returns an empty buffer. allocate waits for other threads to free
  // some, and throws an Error once `patience_ns` has passed with nothing freed.
  CardBuffer allocate(std::size_t bytes);
  CardBuffer try_allocate(std::size_t bytes);
  std::size_t free_bytes() const;

  // The device may still use what a timed-out command named. The driver fences that until the
  // command completes, and a freed buffer that touches a fence is not handed out before then.
  // Whoever divides a buffer among its own users asks fenced() before reusing a part.
  void fence(std::span<const CardRange> ranges);
  void lift_fence(std::span<const CardRange> ranges);
  bool fenced(CardRange range) const;

 private:
  friend class CardBuffer;
  CardBuffer take(std::size_t bytes);
  void release(CardRange range);
  void make_free(CardRange range);
  bool touches_fence(CardRange range) const;

  Transport& transport_;
  Clock& clock_;
  Nanos patience_ns_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> freed_;
  std::map<CardAddress, std::size_t> free_;
  std::vector<CardRange> fences_;
  std::vector<CardRange> held_back_;
};

}  // namespace omniflash
