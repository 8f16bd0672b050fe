// Runs a kernel that has no host version over a file.
#include <fmt/core.h>

#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash {
namespace compute {
namespace {

constexpr std::uint32_t kMaxMessageBytes = 1 << 20U;

class KernelPart final : public Part {
 public:
  KernelPart(ByteRange range, const KernelRequest& request, Output& output, KernelRun& whole)
      : Part(range), request_(request), output_(output), whole_(whole) {}

  bool needs_device() const override { return true; }

  Nanos run_on_host(Bytes /*input*/) override {
    throw Error(fmt::format("kernel {} runs only on the device, and there is none that answers",
                            static_cast<int>(request_.kernel)));
  }

  std::vector<DeviceCall> device_calls() const override {
    return {{request_.kernel,
             request_.params,
             {0, range().bytes},
             {},
             request_.output_capacity,
             output_.on_card() ? Wanted::kOnCard : Wanted::kOnHost}};
  }

  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) override {
    result_ = std::move(results[0]);
    if (result_.status.code == KernelCode::kOk) return true;
    throw InputError(fmt::format("kernel {} failed the message at byte {}: {}",
                                 static_cast<int>(request_.kernel), range().offset,
                                 describe(result_.status.code)));
  }

  void commit() override {
    whole_.values.push_back(result_.status.value);
    output_.add(std::exchange(result_, {}));
  }

 private:
  const KernelRequest& request_;
  Output& output_;
  KernelRun& whole_;
  DeviceResult result_;
};

}  // namespace
}  // namespace compute

KernelRun Compute::run_kernel(const File& file, ByteRange range, const KernelRequest& request,
                              const Sink& sink, const RequestOptions& options) {
  if (request.kernel > KernelId::kLastUser) throw InputError("kernel ids run from 0 to 31");
  if (request.message_bytes - 1 >= compute::kMaxMessageBytes ||
      request.output_capacity > 2 * compute::kMaxMessageBytes) {
    throw InputError("a message holds 1 byte to 1 MiB, and its output at most 2 MiB");
  }
  const Nanos start = clock_.now();
  range = compute::clip(range, file);
  KernelRun result;
  compute::Output output(engine_->device(), sink);
  const auto make = [&](ByteRange part) {
    return std::make_unique<compute::KernelPart>(part, request, output, result);
  };
  RequestOptions on_device = options;
  on_device.placement = Placement::kDevice;
  engine_->run({file,
                nullptr,
                range,
                {request.kernel, std::to_array(request.params.word)},
                compute::even_parts(range, request.message_bytes, make)},
               on_device, result);
  output.flush();
  result.elapsed_ns = clock_.now() - start;
  return result;
}

}  // namespace omniflash
