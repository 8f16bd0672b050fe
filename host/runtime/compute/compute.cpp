#include "host/runtime/compute/compute.hpp"

#include "host/runtime/compute/engine.hpp"

namespace omniflash {

Sink sink_to(File file, std::uint64_t offset) {
  return [file = std::move(file),
          next = std::make_shared<std::uint64_t>(offset)](std::span<const std::byte> bytes) {
    file.write(*next, bytes);
    *next += bytes.size();
  };
}

Compute::Compute(Clock& clock, Device* device, const ComputeOptions& options)
    : clock_(clock), engine_(std::make_unique<compute::Engine>(clock, device, options)) {}

Compute::~Compute() = default;

}  // namespace omniflash
