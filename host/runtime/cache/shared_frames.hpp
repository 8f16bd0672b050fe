// The host cache's frames in a memory file, which other processes may map and read with no lock.
// The file has the frames, and then a version for each. A version rises before its frame is written
// or given up, so a reader who finds it unchanged after a copy has the right bytes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "driver/base/process.hpp"
#include "host/runtime/cache/file.hpp"

namespace omniflash::cache {

class SharedFrames {
 public:
  // Null if the host will not make such a file, as under `ulimit -f`.
  static std::unique_ptr<SharedFrames> make(std::uint32_t frames);
  SharedFrames(const SharedFrames&) = delete;
  SharedFrames& operator=(const SharedFrames&) = delete;
  ~SharedFrames();

  int descriptor() const { return file_.get(); }
  std::byte* data() const { return memory_.data(); }
  SharedPage find(std::uint32_t frame) const { return {frame, versions_[frame]}; }
  void before_change(std::uint32_t frame) const { ++versions_[frame]; }

  // For a reader who has mapped the whole file as `memory`. Fills `target` from `pages`, starting
  // `skip` bytes into the first. False if any of them has changed, or is impossible.
  static bool copy(std::span<const std::byte> memory, std::span<const SharedPage> pages,
                   std::size_t skip, std::span<std::byte> target);

 private:
  using Version = std::atomic<std::uint32_t>;
  static constexpr std::size_t kBytesPerFrame = kPageBytes + sizeof(Version);

  SharedFrames();

  UnsharedDescriptor file_;
  std::span<std::byte> memory_;
  Version* versions_ = nullptr;
};

}  // namespace omniflash::cache
