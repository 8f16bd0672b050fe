// Keeps each tenant's requests to its part of the device's command slots, from any thread.
#pragma once

#include <array>
#include <condition_variable>
#include <mutex>

#include "driver/tenancy.hpp"

namespace omniflash {

class TenantSlots {
 public:
  // A lone tenant never waits.
  explicit TenantSlots(std::uint32_t tenants) : most_(tenants == 1 ? 0 : commands_each(tenants)) {}

  // Waits for a slot, and has it for as long as it lasts.
  class Held {
   public:
    Held(TenantSlots& slots, std::uint32_t tenant) : slots_(slots), tenant_(tenant) {
      if (slots_.most_ == 0) return;
      std::unique_lock lock(slots_.mutex_);
      slots_.freed_[tenant_].wait(lock, [this] { return slots_.held_[tenant_] < slots_.most_; });
      ++slots_.held_[tenant_];
    }
    Held(const Held&) = delete;
    ~Held() {
      if (slots_.most_ == 0) return;
      const std::lock_guard lock(slots_.mutex_);
      --slots_.held_[tenant_];
      slots_.freed_[tenant_].notify_one();
    }

   private:
    TenantSlots& slots_;
    std::uint32_t tenant_;
  };

 private:
  std::uint32_t most_;
  std::mutex mutex_;
  std::array<std::uint32_t, kMaxTenants> held_{};
  std::array<std::condition_variable, kMaxTenants> freed_;
};

}  // namespace omniflash
