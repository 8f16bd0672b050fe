#include "host/files/mapped_range.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>

#include "driver/abi/units.hpp"

namespace omniflash {
namespace {

// Where the page cache has a piece this large, one entry maps it all.
constexpr std::uint64_t kHugePageBytes = std::uint64_t{2} << 20U;

class Mapping {
 public:
  Mapping(int descriptor, std::uint64_t offset, std::size_t bytes)
      : start_(mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, static_cast<off_t>(offset))),
        bytes_(bytes) {
    if (made()) in_use = this;
  }
  Mapping(const Mapping&) = delete;
  ~Mapping() {
    in_use = nullptr;
    if (made()) munmap(start_, bytes_);
  }

  bool made() const { return start_ != MAP_FAILED; }
  bool lost() const { return lost_; }
  std::byte* data() const { return static_cast<std::byte*>(start_); }

  static void on_bus_error(int, siginfo_t* fault, void*) {
    Mapping* mapping = in_use;
    if (mapping != nullptr && fault->si_code > 0 && mapping->blank_if_at(fault->si_addr)) return;
    static_cast<void>(std::signal(SIGBUS, SIG_DFL));
    static_cast<void>(std::raise(SIGBUS));
  }

 private:
  bool blank_if_at(const void* address) {
    if (address < start_ || address >= data() + bytes_) return false;
    lost_ = true;
    return mmap(start_, bytes_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
           start_;
  }

  static inline thread_local std::atomic<Mapping*> in_use = nullptr;

  void* start_;
  std::size_t bytes_;
  std::atomic<bool> lost_ = false;
};

bool catches_bus_errors() {
  sigset_t blocked;
  struct sigaction action{};
  if (pthread_sigmask(SIG_BLOCK, nullptr, &blocked) != 0 || sigismember(&blocked, SIGBUS) != 0 ||
      sigaction(SIGBUS, nullptr, &action) != 0) {
    return false;
  }
  if (action.sa_handler != SIG_DFL) {
    return action.sa_sigaction == Mapping::on_bus_error && (action.sa_flags & SA_SIGINFO) != 0;
  }
  action.sa_sigaction = Mapping::on_bus_error;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, nullptr) == 0;
}

}  // namespace

bool use_mapped(int descriptor, std::uint64_t offset, std::uint64_t bytes, const MappedUse& use) {
  if (!catches_bus_errors()) return false;
  const std::uint64_t skipped = offset % kHugePageBytes;
  const std::uint64_t huge_pages = (skipped + bytes + kHugePageBytes - 1) / kHugePageBytes;
  const Mapping mapping(descriptor, offset - skipped, huge_pages * kHugePageBytes);
  if (!mapping.made()) return false;
  // One call costs less than the faults. Without it, as before Linux 5.14, they do the same.
  constexpr int kPopulateRead = 22;
  const std::uint64_t ragged = offset % kPageBytes;
  madvise(mapping.data() + skipped - ragged, ragged + bytes, kPopulateRead);
  use({mapping.data() + skipped, bytes});
  return !mapping.lost();
}

}  // namespace omniflash
