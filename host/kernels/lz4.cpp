#include "host/kernels/lz4.hpp"

#include <lz4.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <new>

#include "driver/abi/xxh32.hpp"

namespace omniflash::lz4 {
namespace {

const char* chars(Bytes bytes) { return reinterpret_cast<const char*>(bytes.data()); }
char* chars(MutableBytes bytes) { return reinterpret_cast<char*>(bytes.data()); }
int length(Bytes bytes) { return static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX)); }

}  // namespace

std::size_t compress_block(Bytes content, MutableBytes block) {
  return static_cast<std::size_t>(
      LZ4_compress_default(chars(content), chars(block), length(content), length(block)));
}

std::optional<std::size_t> decompress_block(Bytes block, MutableBytes content, Bytes history) {
  const int size = LZ4_decompress_safe_usingDict(chars(block), chars(content), length(block),
                                                 length(content), chars(history), length(history));
  if (size < 0) return std::nullopt;
  return size;
}

std::uint32_t checksum(Bytes bytes) { return XXH32(bytes.data(), bytes.size(), 0); }

Checksum::Checksum() : state_(XXH32_createState()) {
  if (!state_) throw std::bad_alloc();
  XXH32_reset(state_.get(), 0);
}

void Checksum::add(Bytes bytes) { XXH32_update(state_.get(), bytes.data(), bytes.size()); }

std::uint32_t Checksum::value() const { return XXH32_digest(state_.get()); }

// The state's fields are bound by place, since libxxhash has renamed them and kept their layout.
std::array<std::uint32_t, 4> Checksum::accumulators() const {
  const auto& [length, has_stripes, accumulators, buffer, buffered, reserved] = *state_;
  return std::to_array(accumulators);
}

Bytes Checksum::left_over() const {
  const auto& [length, has_stripes, accumulators, buffer, buffered, reserved] = *state_;
  return std::as_bytes(std::span(buffer)).first(buffered);
}

bool Checksum::resume(Bytes output, std::uint64_t bytes) {
  auto& [length, has_stripes, accumulators, buffer, buffered, reserved] = *state_;
  static_assert(sizeof accumulators == kXxh32StripeBytes && sizeof buffer == kXxh32StripeBytes);
  if (output.size() != kXxh32StripeBytes + (buffered + bytes) % kXxh32StripeBytes) return false;
  length += static_cast<std::uint32_t>(bytes);
  if (buffered + bytes >= kXxh32StripeBytes) has_stripes = 1;
  buffered = output.size() - kXxh32StripeBytes;
  std::memcpy(accumulators, output.data(), kXxh32StripeBytes);
  std::memcpy(buffer, output.data() + kXxh32StripeBytes, buffered);
  return true;
}

void Checksum::Free::operator()(XXH32_state_s* state) const { XXH32_freeState(state); }

}  // namespace omniflash::lz4
