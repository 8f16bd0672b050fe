#include "host/bench/shared_file.hpp"

#include <algorithm>
#include <memory>
#include <random>

#include "driver/abi/crc32c.hpp"
#include "host/bench/synthetic.hpp"
#include "host/kernels/crc32c.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kRequestBytes = 1024;
constexpr std::uint64_t kCoveredBytes = kPageBytes - kCrc32cBytes;
// The file repeats this many bytes, and writes leave it as it was, so every result can be checked.
constexpr std::uint64_t kPeriodBytes = 1U << 20U;

File fill(Drive& drive, std::span<const std::byte> period, std::uint64_t bytes,
          std::uint64_t buffer_bytes) {
  File file = drive.files().open("shared", OpenMode::kCreateNew);
  while (file.size() < bytes) file.append(period);
  drive.files().sync();
  // Another file pushes this one out of the drive's write buffer.
  const File filler = drive.files().open("filler", OpenMode::kCreateNew);
  while (filler.size() < buffer_bytes) filler.append(period);
  drive.files().sync();
  for (const File& each : {file, filler}) each.move_to(Tier::kStorage, 0, each.size());
  constexpr Nanos kSettleNs = 100'000'000;
  drive.clock().sleep_until(drive.clock().now() + kSettleNs);
  return file;
}

}  // namespace

SharedFileRun run_shared_file(const DriveProfile& profile, DriveOptions options,
                              const SharedFileLoad& load) {
  const unsigned thread_count = load.checksummers + load.readers + load.writers;
  if (load.file_bytes < kPeriodBytes || thread_count == 0 || load.requests == 0) {
    throw InputError("a run needs a file of at least 1 MiB, a thread and a request");
  }
  const std::vector<std::byte> period = synthetic_vectors(KnnType::kUint8, kPeriodBytes, 1);
  options.simulated = true;
  Drive drive(profile, options);
  Clock& clock = drive.clock();
  const File file = fill(drive, period, load.file_bytes, profile.fields().buffer_bytes);

  SharedFileRun run;
  std::uint64_t done = 0;
  Nanos start = clock.now();
  Nanos end = start;
  const auto work = [&](unsigned index) {
    std::mt19937_64 random(index);
    std::vector<std::byte> buffer(kRequestBytes);
    const bool checksums = index < load.checksummers;
    const bool reads = index < load.checksummers + load.readers;
    const std::uint64_t bytes = checksums ? kPageBytes : kRequestBytes;
    double& total = checksums ? run.checksum_mb_per_s
                    : reads   ? run.read_mb_per_s
                              : run.write_mb_per_s;
    while (done < load.warm_requests + load.requests) {
      const std::uint64_t offset = random() % (load.file_bytes / bytes) * bytes;
      const auto wanted = std::span(period).subspan(offset % kPeriodBytes, bytes);
      const Nanos began = clock.now();
      CrcResult result;
      if (checksums) {
        result = drive.compute().crc_write(file, {offset, kCoveredBytes}, {load.placement});
        if (result.crc32c != crc32c(wanted.first(kCoveredBytes))) throw Error("a CRC was wrong");
      } else if (!reads) {
        file.write(offset, wanted);
      } else if (file.read(offset, buffer) != bytes || !std::ranges::equal(buffer, wanted)) {
        throw Error("a read returned other bytes than were written");
      }
      if (++done == load.warm_requests) start = clock.now();
      if (done <= load.warm_requests || done > load.warm_requests + load.requests) continue;
      end = clock.now();
      total += static_cast<double>(bytes);
      if (checksums) run.checksum_ns.push_back(end - began);
      run.device_share += result.device_bytes != 0 ? 1 / static_cast<double>(load.requests) : 0;
    }
  };
  std::vector<std::unique_ptr<Thread>> threads(thread_count);
  for (unsigned index = 0; index < thread_count; ++index) {
    threads[index] = clock.spawn([&work, index] { work(index); });
  }
  for (const auto& thread : threads) thread->join();
  for (double* bytes : {&run.checksum_mb_per_s, &run.read_mb_per_s, &run.write_mb_per_s}) {
    *bytes *= 1e3 / static_cast<double>(std::max<Nanos>(end - start, 1));
  }
  return run;
}

}  // namespace omniflash
