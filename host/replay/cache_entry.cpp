#include "host/replay/cache_entry.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstring>
#include <vector>

#include "driver/base/error.hpp"
#include "driver/base/wall_clock.hpp"

namespace omniflash {
namespace {

constexpr Nanos kRetryNs = 50'000'000;
constexpr std::size_t kPieceBytes = 1U << 20U;

}  // namespace

CacheEntry::CacheEntry(const std::filesystem::path& folder, const std::string& key,
                       const std::function<void()>& waiting) {
  if (!folder.empty()) {
    const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
    const auto path = folder / fmt::format("{:016x}{:016x}.drive", hash.high64, hash.low64);
    file_.reset(std::fopen(path.c_str(), "a+be"));
    if (file_) name_ = path;
  }
  if (!file_) file_.reset(std::tmpfile());
  require(file_ != nullptr);
  const int descriptor = fileno(file_.get());
  for (WallClock clock; flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
    waiting();
    clock.sleep_until(clock.now() + kRetryNs);
  }
  if (check()) {
    futimens(descriptor, nullptr);  // those used longest ago are the first to be removed
    open_for_reading();
    return;
  }
  require(ftruncate(descriptor, 0) == 0);
  require(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  XXH3_64bits_reset(sum_.get());
}

void CacheEntry::require(bool holds) const {
  if (holds) return;
  throw Error(
      fmt::format("{}: cannot keep the settled drive: {}; set OMNIFLASH_CACHE to a folder "
                  "with room",
                  name_, std::strerror(errno)));
}

bool CacheEntry::check() {
  struct stat status{};
  require(fstat(fileno(file_.get()), &status) == 0);
  XXH64_hash_t stored = 0;
  if (static_cast<std::size_t>(status.st_size) < sizeof stored) return false;
  require(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  XXH3_64bits_reset(sum_.get());
  std::vector<std::byte> piece;
  for (std::size_t left = status.st_size - sizeof stored; left != 0; left -= piece.size()) {
    piece.resize(std::min(left, kPieceBytes));
    read(piece);
    XXH3_64bits_update(sum_.get(), piece.data(), piece.size());
  }
  read(std::as_writable_bytes(std::span(&stored, 1)));
  return stored == XXH3_64bits_digest(sum_.get());
}

// Nobody changes a whole entry, so it needs no lock.
void CacheEntry::open_for_reading() {
  whole_ = true;
  require(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  flock(fileno(file_.get()), LOCK_UN);
}

void CacheEntry::write(std::span<const std::byte> bytes) {
  XXH3_64bits_update(sum_.get(), bytes.data(), bytes.size());
  require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void CacheEntry::seal() {
  const XXH64_hash_t sum = XXH3_64bits_digest(sum_.get());
  write(std::as_bytes(std::span(&sum, 1)));
  require(std::fflush(file_.get()) == 0);
  open_for_reading();
}

void CacheEntry::read(std::span<std::byte> bytes) {
  require(std::fread(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

}  // namespace omniflash
