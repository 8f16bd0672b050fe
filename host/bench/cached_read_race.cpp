#include "host/bench/cached_read_race.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <random>

#include "host/files/stores.hpp"

namespace omniflash {

CachedReadRace::CachedReadRace(const std::string& path, std::size_t reads)
    : descriptor_(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path)),
      files_(clock_, nullptr, open_directory_store(clock_, nullptr, {.direct = false}),
             {.host_bytes = 2 * std::filesystem::file_size(path)}),
      file_(files_.open(path)) {
  const std::uint64_t slots = file_.size() / kReadBytes;
  file_.move_to(Tier::kHost, 0, file_.size());
  if (slots == 0 || file_.residency(0, file_.size()).host_bytes != file_.size()) {
    throw Error(path + ": the host cache does not hold this file");
  }
  std::mt19937_64 random(1);
  while (offsets_.size() < reads) offsets_.push_back(random() % slots * kReadBytes);
}

template <typename Read>
std::uint64_t CachedReadRace::run(const Read& read) const {
  alignas(kBeatBytes) std::array<std::uint64_t, kReadBytes / sizeof(std::uint64_t)> buffer;
  std::uint64_t sum = 0;
  for (const std::uint64_t offset : offsets_) {
    if (read(offset, std::as_writable_bytes(std::span(buffer))) != kReadBytes) {
      throw Error("a read came back short");
    }
    sum += buffer.back();
  }
  return sum;
}

std::uint64_t CachedReadRace::run_ours() const {
  return run(
      [this](std::uint64_t offset, std::span<std::byte> to) { return file_.read(offset, to); });
}

std::uint64_t CachedReadRace::run_pread() const {
  return run([this](std::uint64_t offset, std::span<std::byte> to) -> std::size_t {
    return pread(descriptor_.get(), to.data(), to.size(), offset);
  });
}

}  // namespace omniflash
