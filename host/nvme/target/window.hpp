// The card memory of the host that holds the lease. Its addresses are offsets from zero, each is
// checked before the device sees it, and what the host has not written reads as zeros.
// Thread-safe. A request that is refused throws a DeviceError.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "driver/device.hpp"
#include "driver/pacer.hpp"
#include "host/nvme/protocol.hpp"

namespace omniflash::nvme {

// The most that a compound operation may load, take in or store. It bounds the device's time.
constexpr std::uint64_t kMaxCompoundBytes = 64 << 20U;

// Throws a DeviceError of `status` unless `condition` holds.
void require(bool condition, Status status = Status::kInvalidField);
// Refuses a job that would share a kernel's state with another, who may be another host.
void require_self_contained(KernelId kernel, const KernelParams& params);

class Window {
 public:
  Window(Device& device, CardBuffer memory);
  // Ends any GC window that the host has set, which would otherwise slow the drive's next user.
  ~Window();

  void put(std::uint64_t offset, Bytes source);
  void get(std::uint64_t offset, Buffer target);
  // Runs one of the device's own commands, and waits for it. `admit` first learns its flash work.
  using Admit = std::function<void(Work)>;
  Outcome run(const Command& command, const Admit& admit);

 private:
  CardAddress locate(std::uint64_t offset, std::uint64_t bytes);
  Outcome run_compound(const Command& command, const Admit& admit);
  Outcome run_trim(const IoFields& io);

  Device& device_;
  CardBuffer memory_;
  std::unique_ptr<Mutex> mutex_;
  std::atomic<bool> has_set_gc_window_ = false;
  std::vector<bool> cleared_;  // a piece is cleared when it is first named
};

}  // namespace omniflash::nvme
