#include "host/block/recorder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

#include "driver/base/output_file.hpp"

namespace omniflash::block {
namespace {

// Every line has 64 bytes, so none spans two pages of the file: a kill can end a write between two.
constexpr std::string_view kLine = "{:>19},{:>6},{:>19},{:>16}\n";

FileDescriptor open_trace(const std::filesystem::path& trace) {
  try {
    return open_live_output(trace);
  } catch (const std::filesystem::filesystem_error& error) {
    throw InputError(
        fmt::format("{}: cannot write the trace: {}", trace.string(), error.code().message()));
  }
}

}  // namespace

Recorder::Recorder(BlockDevice& device, Clock& clock, const std::filesystem::path& trace, Warn warn)
    : device_(device),
      clock_(clock),
      path_(trace),
      warn_(std::move(warn)),
      mutex_(clock.make_mutex()),
      file_(open_trace(trace)) {
  append(fmt::format(kLine, "time_ns", "op", "offset_bytes", "size_bytes"));
}

void Recorder::read(std::uint64_t offset, std::span<std::byte> target) {
  record("read", offset, target.size());
  device_.read(offset, target);
}

std::uint32_t Recorder::placement_handles(std::uint64_t offset) {
  return device_.placement_handles(offset);
}

void Recorder::write_placed(std::uint64_t offset, std::span<const std::byte> source,
                            PlacementHandle handle) {
  record("write", offset, source.size());
  device_.write_placed(offset, source, handle);
}

void Recorder::trim(std::uint64_t offset, std::uint64_t bytes) {
  record("trim", offset, bytes);
  device_.trim(offset, bytes);
}

void Recorder::flush() {
  record("flush", 0, 0);
  device_.flush();
}

// The time is taken under the lock, so that the lines are in order.
void Recorder::record(std::string_view operation, std::uint64_t offset, std::uint64_t bytes) {
  const std::lock_guard lock(*mutex_);
  if (!ended_) append(fmt::format(kLine, clock_.now(), operation, offset, bytes));
}

void Recorder::append(const std::string& line) {
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t done = ::write(file_.get(), rest.data(), rest.size());
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) {
      const std::string cause = std::strerror(errno);
      const bool torn = rest.size() != line.size() &&
                        ftruncate(file_.get(), static_cast<off_t>(written_bytes_)) != 0;
      ended_ = true;
      warn_(fmt::format("{}: the trace ends here{}: {}", path_.string(),
                        torn ? ", in the middle of a line" : "", cause));
      return;
    }
    rest.remove_prefix(done);
  }
  written_bytes_ += line.size();
}

}  // namespace omniflash::block
