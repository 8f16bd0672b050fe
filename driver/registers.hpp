// Short names for the offsets and fields that the build generates from abi/registers.rdl.
#pragma once

#include <omniflash_regs.h>

#include <cstddef>
#include <cstdint>

namespace omniflash::reg {

constexpr std::uint32_t kIdentity = offsetof(omniflash_regs_t, identity);
constexpr std::uint32_t kCapabilities = offsetof(omniflash_regs_t, capabilities);
constexpr std::uint32_t kControl = offsetof(omniflash_regs_t, control);
constexpr std::uint32_t kStatus = offsetof(omniflash_regs_t, status);
constexpr std::uint32_t kProgress = offsetof(omniflash_regs_t, progress);
constexpr std::uint32_t kInterrupt = offsetof(omniflash_regs_t, interrupt);

constexpr std::uint32_t kMagic = OMNIFLASH_REGS__IDENTITY__MAGIC_reset;
constexpr std::uint32_t kAbiVersion = OMNIFLASH_REGS__CAPABILITIES__ABI_reset;
constexpr std::uint32_t kAbiMask = OMNIFLASH_REGS__CAPABILITIES__ABI_bm;
constexpr std::uint32_t kQueuesShift = OMNIFLASH_REGS__CAPABILITIES__QUEUES_bp;
constexpr std::uint32_t kHasFlash = OMNIFLASH_REGS__CAPABILITIES__FLASH_bm;
constexpr std::uint32_t kEnable = OMNIFLASH_REGS__CONTROL__ENABLE_bm;
constexpr std::uint32_t kIdle = OMNIFLASH_REGS__STATUS__IDLE_bm;
constexpr std::uint32_t kBadDoorbell = OMNIFLASH_REGS__STATUS__BAD_DOORBELL_bm;
constexpr std::uint32_t kRingError = OMNIFLASH_REGS__STATUS__RING_ERROR_bm;
constexpr std::uint32_t kFetchedMask = OMNIFLASH_REGS__PROGRESS__FETCHED_bm;
constexpr std::uint32_t kCompletedShift = OMNIFLASH_REGS__PROGRESS__COMPLETED_bp;

using QueueRegisters = omniflash_regs__queue__stride10_t;
using Doorbells = omniflash_regs__doorbell_t;

constexpr std::uint32_t queue_base(unsigned queue) {
  return offsetof(omniflash_regs_t, queue) + queue * sizeof(QueueRegisters);
}
constexpr std::uint32_t doorbell_base(unsigned queue) {
  return offsetof(omniflash_regs_t, doorbell) + queue * sizeof(Doorbells);
}
constexpr std::uint32_t submission_base(unsigned queue) {
  return queue_base(queue) + offsetof(QueueRegisters, submission_base);
}
constexpr std::uint32_t completion_base(unsigned queue) {
  return queue_base(queue) + offsetof(QueueRegisters, completion_base);
}
constexpr std::uint32_t entries(unsigned queue) {
  return queue_base(queue) + offsetof(QueueRegisters, entries);
}
constexpr std::uint32_t submission_tail(unsigned queue) {
  return doorbell_base(queue) + offsetof(Doorbells, submission_tail);
}
constexpr std::uint32_t completion_head(unsigned queue) {
  return doorbell_base(queue) + offsetof(Doorbells, completion_head);
}

}  // namespace omniflash::reg
