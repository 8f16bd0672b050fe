// read-CRC, read-CRC-write and append-CRC-write.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "driver/abi/crc32c.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"

namespace omniflash {
namespace compute {
namespace {

static_assert(std::endian::native == std::endian::little, "a CRC is stored as it lies in memory");

class CrcPart final : public Part {
 public:
  CrcPart(ByteRange range, const Calibration& calibration, CrcResult& whole)
      : Part(range), calibration_(calibration), whole_(whole) {}

  Nanos run_on_host(Bytes input) override {
    crc_ = crc32c(input);
    return work_for(input.size(), calibration_.crc32c);
  }

  std::vector<DeviceCall> device_calls() const override {
    return {{KernelId::kCrc32c,
             crc32c_params(),
             {0, range().bytes},
             {},
             kCrc32cBytes,
             Wanted::kNothing}};
  }

  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) override {
    crc_ = results[0].status.value;
    return results[0].status.code == KernelCode::kOk;
  }

  void commit() override {
    const bool first = range().offset == whole_.range.offset;
    whole_.crc32c = first ? crc_ : crc32c_combine(whole_.crc32c, crc_, range().bytes);
  }

 private:
  const Calibration& calibration_;
  CrcResult& whole_;
  std::uint32_t crc_ = 0;
};

CrcResult checksum(Engine& engine, const File& file, const Pin* held, ByteRange range,
                   const RequestOptions& options) {
  CrcResult result;
  result.range = range;
  const auto make = [&](ByteRange part) {
    return std::make_unique<CrcPart>(part, engine.options().calibration, result);
  };
  engine.run({file,
              held,
              range,
              {KernelId::kCrc32c},
              even_parts(range, engine.options().part_bytes, make),
              assumed_crc(engine.options().calibration)},
             options, result);
  return result;
}

// Fills the four bytes after `range`, which `pin` covers too.
CrcResult seal(Engine& engine, const File& file, Pin& pin, ByteRange range,
               const RequestOptions& options) {
  CrcResult result = checksum(engine, file, &pin, range, options);
  pin.write(range.offset + range.bytes, std::as_bytes(std::span(&result.crc32c, 1)));
  return result;
}

}  // namespace
}  // namespace compute

CrcResult Compute::crc(const File& file, ByteRange range, const RequestOptions& options) {
  const compute::Meter meter(clock_);
  CrcResult result =
      compute::checksum(*engine_, file, nullptr, compute::clip(range, file), options);
  meter.read_into(result);
  return result;
}

CrcResult Compute::crc_write(const File& file, ByteRange range, const RequestOptions& options) {
  const compute::Meter meter(clock_);
  const ByteRange inside = compute::clip(range, file);
  if (inside.offset != range.offset || (inside.bytes != range.bytes && range.bytes != kToEnd)) {
    throw InputError(
        fmt::format("the range to checksum goes past the end of the file, at {}", file.size()));
  }
  Pin pin = file.pin(inside.offset, inside.bytes + kCrc32cBytes, Access::kWrite);
  CrcResult result = compute::seal(*engine_, file, pin, inside, options);
  meter.read_into(result);
  return result;
}

CrcResult Compute::append_crc(const File& file, std::span<const std::byte> data,
                              const RequestOptions& options) {
  const compute::Meter meter(clock_);
  // One write, so that a full drive refuses the whole record. The CRC is then taken wherever the
  // caches have put it.
  std::vector<std::byte> record(data.size() + kCrc32cBytes);
  std::ranges::copy(data, record.begin());
  clock_.charge(work_for(data.size(), engine_->options().calibration.copy));
  Pin pin = file.pin_end(record.size());
  pin.write(pin.offset(), record);
  RequestOptions to_the_end = options;
  to_the_end.progress = nullptr;  // stopping now would leave a record with no CRC
  CrcResult result = compute::seal(*engine_, file, pin, {pin.offset(), data.size()}, to_the_end);
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
