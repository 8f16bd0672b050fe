#include "host/runtime/compute/compute.hpp"

#include "host/runtime/compute/engine.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash {

Sink sink_to(File file, std::uint64_t offset) {
  return compute::FileSink{std::move(file), std::make_shared<std::uint64_t>(offset)};
}

Compute::Compute(Clock& clock, Device* device, const ComputeOptions& options)
    : clock_(clock), engine_(std::make_unique<compute::Engine>(clock, device, options)) {}

Compute::~Compute() = default;

std::vector<std::vector<double>> Compute::learned() const { return engine_->placer().learned(); }

void Compute::recall(const std::vector<std::vector<double>>& learned) {
  engine_->placer().recall(learned);
}

}  // namespace omniflash
