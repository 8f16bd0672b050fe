// Runs any kernel, or a chain of them, over a file.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"
#include "host/runtime/compute/output.hpp"
#include "host/runtime/compute/small_read.hpp"

namespace omniflash {
namespace compute {
namespace {

constexpr std::uint32_t kMaxMessageBytes = 1 << 20U;
constexpr std::size_t kMaxLaterKernels = 15;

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
    result_ = {};
    done_ = request_.then.size();
    result_.status.value = request_.on_host(input, result_.output);
    if (result_.output.size() > request_.output_capacity) fail(KernelCode::kOutputTooLarge);
    return work_for(input.size(), request_.host_gb_per_s);
  }

  std::vector<DeviceCall> device_calls() const override {
    DeviceCall call = next_call();
    call.input = {0, range().bytes};
    return {call};
  }

  // The card takes no empty message, so a kernel that gives nothing ends the chain.
  std::vector<DeviceCall> next_calls(std::span<DeviceResult> results) override {
    result_ = std::move(results[0]);
    if (result_.status.code != KernelCode::kOk) fail(result_.status.code);
    if (done_ == request_.then.size()) return {};
    if (result_.bytes == 0) {
      result_ = {};
      return {};
    }
    ++done_;
    DeviceCall call = next_call();
    call.prefix = result_.output;
    if (result_.kept) call.resident = {{result_.kept.address(), result_.bytes}};
    return {call};
  }

  bool take_results(std::span<DeviceResult>, const std::function<Bytes()>&) override {
    return true;
  }

  void commit() override {
    whole_.values.push_back(result_.status.value);
    output_.add(std::exchange(result_, {}));
  }

 private:
  KernelStage stage() const {
    return done_ == 0 ? KernelStage{request_.kernel, request_.params} : request_.then[done_ - 1];
  }

  DeviceCall next_call() const {
    const bool stays = done_ != request_.then.size() || output_.on_card();
    return {stage().kernel,
            stage().params,
            {0, 0},
            {},
            request_.output_capacity,
            stays ? Wanted::kOnCard : Wanted::kOnHost};
  }

  [[noreturn]] void fail(KernelCode code) const {
    throw InputError(fmt::format("kernel {} failed the message at byte {}: {}",
                                 static_cast<int>(stage().kernel), range().offset, describe(code)));
  }

  const KernelRequest& request_;
  Output& output_;
  KernelRun& whole_;
  std::size_t done_ = 0;  // kernels of the chain
  DeviceResult result_;
};

// Cuts `most` back to its last newline. It reads from the end, and only as much as that takes.
ByteRange whole_lines(const File& file, ByteRange most, Report& report) {
  std::vector<std::byte> piece;
  for (std::uint64_t left = most.bytes, step = 256; left != 0; step *= 4) {
    piece.resize(std::min(left, step));
    left -= piece.size();
    report.link_bytes += read_counting(file, most.offset + left, piece, "the kernel's input");
    const auto newline = std::find(piece.rbegin(), piece.rend(), std::byte{'\n'});
    if (newline != piece.rend()) return {most.offset, left + (piece.rend() - newline)};
  }
  throw InputError(
      fmt::format("the line at byte {} is longer than a message of {} bytes; raise message_bytes",
                  most.offset, most.bytes));
}

void check(const KernelRequest& request, const RequestOptions& options) {
  if (std::ranges::any_of(request.then,
                          [](auto next) { return next.kernel > KernelId::kLastUser; }) ||
      request.kernel > KernelId::kLastUser) {
    throw InputError("kernel ids run from 0 to 31");
  }
  if (request.then.size() > kMaxLaterKernels) throw InputError("a chain has at most 16 kernels");
  if (request.message_bytes - 1 >= kMaxMessageBytes ||
      request.output_capacity > 2 * kMaxMessageBytes) {
    throw InputError("a message holds 1 byte to 1 MiB, and its output at most 2 MiB");
  }
  if (!request.on_host && options.placement == Placement::kHost) {
    throw InputError(
        fmt::format("kernel {} has no host version; give one, or place it on the device",
                    static_cast<int>(request.kernel)));
  }
  if (!(request.host_gb_per_s >= 1e-6)) throw InputError("host_gb_per_s must be at least 1e-6");
}

// A chain costs what none of its kernels does alone.
placement::WorkKind kind_of(const KernelRequest& request) {
  placement::WorkKind kind{request.kernel, std::to_array(request.params.word)};
  for (const KernelStage& next : request.then) {
    kind.shape[3] = 33 * kind.shape[3] + static_cast<std::uint32_t>(next.kernel) + 1;
  }
  return kind;
}

}  // namespace
}  // namespace compute

KernelRun Compute::run_kernel(const File& file, ByteRange range, const KernelRequest& request,
                              const Sink& sink, const RequestOptions& options) {
  compute::check(request, options);
  const compute::Meter meter(clock_);
  range = compute::clip(range, file);
  KernelRun result;
  compute::Output output(engine_->device(), sink);
  const std::shared_ptr<void> keeps_card = request.then.empty() ? nullptr : file.delay_closing();
  ByteRange rest = range;
  const auto parts = [&]() -> std::unique_ptr<compute::Part> {
    if (rest.bytes == 0) return nullptr;
    ByteRange part{rest.offset, std::min<std::uint64_t>(rest.bytes, request.message_bytes)};
    if (request.whole_lines && part.bytes != rest.bytes) {
      part = compute::whole_lines(file, part, result);
    }
    rest = {rest.offset + part.bytes, rest.bytes - part.bytes};
    return std::make_unique<compute::KernelPart>(part, request, output, result);
  };
  RequestOptions placed = options;
  if (!request.on_host) placed.placement = Placement::kDevice;
  engine_->run({file, nullptr, range, compute::kind_of(request), parts}, placed, result);
  output.flush();
  result.link_bytes += output.link_bytes();
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
