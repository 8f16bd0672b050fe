// Runs one part on the host or on the device, and tells the placer what each stage took.
#pragma once

#include <memory>
#include <vector>

#include "driver/device.hpp"
#include "host/runtime/cache/file.hpp"
#include "host/runtime/compute/calibration.hpp"
#include "host/runtime/compute/fair_semaphore.hpp"
#include "host/runtime/compute/operation.hpp"
#include "host/runtime/placement/placer.hpp"

namespace omniflash::compute {

inline bool has_flash(const Device* device) {
  return device != nullptr && device->identity().capacity_pages != 0;
}

// Whether the drive's files reach the card only by way of the host's memory.
inline bool relays_storage(const Device& device) {
  return !has_flash(&device) && device.transport().peer_memory().empty();
}

class Sides {
 public:
  Sides(Clock& clock, Device* device, placement::Placer& placer, const Calibration& calibration,
        std::uint64_t part_bytes);

  void run_on_host(Part& part, const Pin& pin, placement::Booking& booking);
  // For a part that the store has in host memory. Returns false if it must be run as any other is.
  bool run_in_place(Part& part, const Pin& pin, placement::Booking& booking);
  // Returns false if the part refused the results. Throws DeviceError if the device failed.
  bool run_on_device(Part& part, const Pin& pin, placement::Booking& booking);

 private:
  class HostInput;

  void bring(HostInput& input, placement::Booking& booking);

  Clock& clock_;
  Device* device_;
  placement::Placer& placer_;
  Calibration calibration_;
  std::uint64_t smallest_weight_;
  // The semaphores keep queues here, in order and where they can be counted. In the hardware, a
  // long line of transfers would hold up every command behind it.
  FairSemaphore cores_;
  FairSemaphore send_;
  FairSemaphore fetch_;
  FairSemaphore storage_;
  FairSemaphore card_;
  std::unique_ptr<Mutex> buffers_mutex_;
  std::vector<std::vector<std::byte>> spare_buffers_;
};

}  // namespace omniflash::compute
