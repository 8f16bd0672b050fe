// Runs any kernel over a file.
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

  bool needs_device() const override { return !request_.on_host; }

  Nanos run_on_host(Bytes input) override {
    if (!request_.on_host) {
      throw Error(fmt::format("kernel {} runs only on the device, and there is none that answers",
                              static_cast<int>(request_.kernel)));
    }
    result_.status.value = request_.on_host(input, result_.output);
    if (result_.output.size() > request_.output_capacity) fail(KernelCode::kOutputTooLarge);
    return work_for(input.size(), request_.host_gb_per_s);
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
    if (result_.status.code != KernelCode::kOk) fail(result_.status.code);
    return true;
  }

  void commit() override {
    whole_.values.push_back(result_.status.value);
    output_.add(std::exchange(result_, {}));
  }

 private:
  [[noreturn]] void fail(KernelCode code) const {
    throw InputError(fmt::format("kernel {} failed the message at byte {}: {}",
                                 static_cast<int>(request_.kernel), range().offset,
                                 describe(code)));
  }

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
  if (!request.on_host && options.placement == Placement::kHost) {
    throw InputError(
        fmt::format("kernel {} has no host version; give one, or place it on the device",
                    static_cast<int>(request.kernel)));
  }
  if (!(request.host_gb_per_s > 0)) throw InputError("host_gb_per_s must be above zero");
  const compute::Meter meter(clock_);
  range = compute::clip(range, file);
  KernelRun result;
  compute::Output output(engine_->device(), sink);
  const auto make = [&](ByteRange part) {
    return std::make_unique<compute::KernelPart>(part, request, output, result);
  };
  RequestOptions placed = options;
  if (!request.on_host) placed.placement = Placement::kDevice;
  engine_->run({file,
                nullptr,
                range,
                {request.kernel, std::to_array(request.params.word)},
                compute::even_parts(range, request.message_bytes, make)},
               placed, result);
  output.flush();
  result.link_bytes += output.link_bytes();
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
