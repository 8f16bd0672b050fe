// A control block's end of its memory port. driver/abi/memory.hpp says what order the port keeps.
#pragma once

#include "driver/abi/memory.hpp"
#include "hls/common/fifo.hpp"

namespace omniflash {

// A record as it lies in card memory.
template <unsigned Count>
struct Words {
  static_assert(Count <= kLineWords, "a record touches at most two lines");

  std::uint64_t pair(unsigned first) const {
    return word[first] | std::uint64_t{word[first + 1]} << 32U;
  }

  std::uint32_t word[Count];
};

constexpr std::uint32_t low_word(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_word(std::uint64_t value) { return low_word(value >> 32U); }

constexpr CardAddress line_of(CardAddress address) { return address / kLineBytes * kLineBytes; }
constexpr std::uint32_t word_in_line(CardAddress address) {
  return low_word(address % kLineBytes / 4);
}

// A bit for each word of a line.
using WordSet = std::uint32_t;
constexpr WordSet kWholeLine = 0xFFFF;

inline WordSet nonzero_words(const Line& line) {
  WordSet found = 0;
  for (unsigned i = 0; i < kLineWords; ++i) {
#pragma HLS UNROLL
    found |= line.word[i] != 0 ? 1U << i : 0;
  }
  return found;
}

// Repeats each bit four times.
constexpr std::uint64_t bytes_of(WordSet words) {
  std::uint64_t bits = words & kWholeLine;
  bits = (bits | bits << 24U) & 0x000000FF000000FF;
  bits = (bits | bits << 12U) & 0x000F000F000F000F;
  bits = (bits | bits << 6U) & 0x0303030303030303;
  return ((bits | bits << 3U) & 0x1111111111111111) * 15;
}

constexpr unsigned kMemoryDepth = 256;

class MemoryLink {
 public:
  // A step begins only with room for all that it could send.
  bool has_room() const { return requests.size() <= kMemoryDepth / 2; }
  // While this holds, a step only takes responses. So they always have a place, and the port never
  // waits for a block that is waiting for the port.
  bool is_saturated() const { return awaited_ >= kMemoryDepth / 2; }
  // Reads and writes so far. It wraps.
  std::uint32_t accesses() const { return accesses_; }

  void read(CardAddress address, std::uint32_t tag) {
    send(MemoryOp::kRead, tag).address = line_of(address);
    ++awaited_;
  }

  void write_line(CardAddress address, const Line& line, WordSet words = kWholeLine) {
    MemoryRequest& request = send(MemoryOp::kWrite, 0);
    request.address = line_of(address);
    request.data = line;
    request.mask = bytes_of(words);
  }

  // A record that crosses into the next line goes as two writes, which may land in either order.
  template <unsigned Count>
  void write(CardAddress address, const Words<Count>& record) {
    constexpr std::uint64_t kBytes = bytes_of((1U << Count) - 1);
    const std::uint32_t first = word_in_line(address);
    write_part(address, record, first, kBytes << 4 * first);
    if (first + Count <= kLineWords) return;
    write_part(address + kLineBytes, record, first, kBytes >> 4 * (kLineWords - first));
  }

  void write_word(CardAddress address, std::uint32_t word) { write(address, Words<1>{{word}}); }

  void write_byte(CardAddress address, std::uint8_t byte) {
    MemoryRequest& request = send(MemoryOp::kWrite, 0);
    request.address = line_of(address);
    request.data.word[word_in_line(address)] = byte * 0x01010101U;
    request.mask = std::uint64_t{1} << (address % kLineBytes);
  }

  // The port ignores `reason`. Tests use it to leave out one fence at a time.
  void fence(std::uint32_t reason) { send(MemoryOp::kFence, reason); }

  void confirm(std::uint32_t tag) {
    send(MemoryOp::kConfirm, tag);
    ++awaited_;
  }

  const MemoryResponse& take_response() {
    --awaited_;
    return responses.pop();
  }

  Fifo<MemoryRequest, kMemoryDepth> requests;
  Fifo<MemoryResponse, kMemoryDepth> responses;

 private:
  MemoryRequest& send(MemoryOp op, std::uint32_t tag) {
    MemoryRequest& request = requests.push();
    request.op = op;
    request.tag = tag;
    if (op == MemoryOp::kRead || op == MemoryOp::kWrite) ++accesses_;
    return request;
  }

  template <unsigned Count>
  void write_part(CardAddress address, const Words<Count>& record, std::uint32_t first,
                  std::uint64_t bytes) {
    MemoryRequest& request = send(MemoryOp::kWrite, 0);
    request.address = line_of(address);
    request.mask = bytes;
    for (unsigned i = 0; i < Count; ++i) {
#pragma HLS UNROLL
      request.data.word[(first + i) % kLineWords] = record.word[i];
    }
  }

  unsigned awaited_ = 0;
  std::uint32_t accesses_ = 0;
};

// A tag says what its request is for, and for which task, plane, line or command.
template <typename Purpose>
struct MemoryTag {
  Purpose purpose;
  std::uint32_t number;

  constexpr std::uint32_t pack() const {
    return static_cast<std::uint32_t>(purpose) << 24U | number;
  }
  static constexpr MemoryTag unpack(std::uint32_t tag) {
    return {static_cast<Purpose>(tag >> 24U), tag & 0xFFFFFFU};
  }
};

// Brings a run of card memory on chip, with many lines in flight.
template <unsigned Lines>
class RunReader {
 public:
  void begin(CardAddress address, std::uint32_t bytes) {
    first_ = address;
    lines_ = low_word((address % kLineBytes + bytes + kLineBytes - 1) / kLineBytes);
    asked_ = arrived_ = 0;
    failed_ = false;
  }

  bool has_more_to_ask() const { return asked_ != lines_; }
  bool has_arrived() const { return arrived_ == lines_; }
  bool failed() const { return failed_; }

  // Each line's tag is `first_tag` plus its number.
  void ask(MemoryLink& memory, std::uint32_t first_tag) {
    for (const auto turn : upto<kLinesPerStep>(lines_ - asked_)) {
#pragma HLS PIPELINE II = 1
      memory.read(first_ + CardAddress{asked_ + turn} * kLineBytes, first_tag + asked_ + turn);
    }
    asked_ = lines_ - asked_ < kLinesPerStep ? lines_ : asked_ + kLinesPerStep;
  }

  void take(std::uint32_t number, const MemoryResponse& response) {
    held_.replace(number) = response.data;
    failed_ = failed_ || response.failed;
    ++arrived_;
  }

  // The record that lies `offset` bytes into the run.
  template <unsigned Count>
  Words<Count> record(std::uint32_t offset) const {
    const std::uint32_t first = word_in_line(first_) + offset / 4;
    const Line& low = held_[first / kLineWords];
    const Line& high = held_[(first + Count - 1) / kLineWords];
    Words<Count> found;
    for (unsigned i = 0; i < Count; ++i) {
#pragma HLS UNROLL
      const std::uint32_t at = first % kLineWords + i;
      found.word[i] = at < kLineWords ? low.word[at] : high.word[at - kLineWords];
    }
    return found;
  }

 private:
  static constexpr std::uint32_t kLinesPerStep = 32;

  CardAddress first_ = 0;
  std::uint32_t lines_ = 0;
  std::uint32_t asked_ = 0;
  std::uint32_t arrived_ = 0;
  bool failed_ = false;
  Ram<Line, Lines> held_;
};

}  // namespace omniflash
