#include "host/runtime/cache/shared_frames.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace omniflash::cache {

SharedFrames::SharedFrames()
    : file_([] { return memfd_create("omniflash-cache", MFD_CLOEXEC | MFD_ALLOW_SEALING); }) {}

std::unique_ptr<SharedFrames> SharedFrames::make(std::uint32_t frames) {
  std::unique_ptr<SharedFrames> made(new SharedFrames);
  const int file = made->descriptor();
  const std::size_t bytes = frames * kBytesPerFrame;
  if (ftruncate(file, static_cast<off_t>(bytes)) != 0) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return nullptr;
  made->memory_ = {static_cast<std::byte*>(memory), bytes};
  made->versions_ = reinterpret_cast<Version*>(made->data() + std::size_t{frames} * kPageBytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  // A child may become another user, and must not go on seeing the cache.
  madvise(memory, bytes, MADV_DONTFORK);
  constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL;
  return fcntl(file, F_ADD_SEALS, kSeals) == 0 ? std::move(made) : nullptr;
}

SharedFrames::~SharedFrames() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

bool SharedFrames::copy(std::span<const std::byte> memory, std::span<const SharedPage> pages,
                        std::size_t skip, std::span<std::byte> target) {
  const std::size_t frames = memory.size() / kBytesPerFrame;
  const auto exists = [&](const SharedPage& page) { return page.frame < frames; };
  if (skip >= kPageBytes || pages_for(skip + target.size()) != pages.size() ||
      !std::ranges::all_of(pages, exists)) {
    return false;
  }
  for (std::size_t first = 0, end = 0; first < pages.size(); first = end, skip = 0) {
    const std::size_t frame = pages[first].frame;
    while (end < pages.size() && pages[end].frame == frame + (end - first)) ++end;
    const std::size_t bytes = std::min(target.size(), (end - first) * kPageBytes - skip);
    std::memcpy(target.data(), &memory[frame * kPageBytes + skip], bytes);
    target = target.subspan(bytes);
  }
  const auto* versions = reinterpret_cast<const Version*>(memory.data() + frames * kPageBytes);
  // ThreadSanitizer knows no fences, and cannot see the other process anyway.
#ifndef __SANITIZE_THREAD__
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  return std::ranges::all_of(
      pages, [&](const SharedPage& page) { return versions[page.frame] == page.version; });
}

}  // namespace omniflash::cache
