#include "host/block/recorder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

namespace omniflash::block {
namespace {

// Every line has 64 bytes, so none spans two pages of the file: a kill can end a write between two.
constexpr std::string_view kLine = "{:>19},{:>6},{:>19},{:>16}\n";

}  // namespace

Recorder::Recorder(BlockDevice& device, Clock& clock, const std::filesystem::path& trace, Warn warn)
    : device_(device),
      clock_(clock),
      path_(trace),
      warn_(std::move(warn)),
      mutex_(clock.make_mutex()),
      descriptor_(open(trace.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw InputError(
        fmt::format("{}: cannot write the trace: {}", trace.string(), std::strerror(errno)));
  }
  append(fmt::format(kLine, "time_ns", "op", "offset_bytes", "size_bytes"));
}

Recorder::~Recorder() { close(descriptor_); }

void Recorder::read(std::uint64_t offset, std::span<std::byte> target) {
  record("read", offset, target.size());
  device_.read(offset, target);
}

void Recorder::write(std::uint64_t offset, std::span<const std::byte> source) {
  record("write", offset, source.size());
  device_.write(offset, source);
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
    const ssize_t done = ::write(descriptor_, rest.data(), rest.size());
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) {
      const std::string cause = std::strerror(errno);
      const bool torn = rest.size() != line.size() &&
                        ftruncate(descriptor_, static_cast<off_t>(written_bytes_)) != 0;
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
