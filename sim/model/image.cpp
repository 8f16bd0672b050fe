#include "sim/model/image.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "driver/base/error.hpp"
#include "driver/base/file_descriptor.hpp"
#include "sim/model/card.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {
namespace {

constexpr char kMagic[8] = {'O', 'M', 'N', 'I', 'F', 'L', 'S', 'H'};
constexpr std::uint32_t kVersion = 1;
constexpr std::uint32_t kRawFlag = 1;

struct Header {
  char magic[8];
  std::uint32_t version;
  std::uint32_t crc;  // CRC32C of the whole header area, with this field zero
  std::uint64_t file_bytes;
  std::uint32_t flags;
  std::uint32_t profile_bytes;  // of TOML, which follows
};

[[noreturn]] void fail(const std::filesystem::path& path, std::string_view action, int code) {
  const std::string message =
      fmt::format("{}: cannot {}: {}", path.string(), action, std::strerror(code));
  const bool bad_path = code == ENOENT || code == EISDIR || code == ENOTDIR || code == EACCES;
  if (bad_path) throw InputError(message);
  throw Error(message);
}

// The lock belongs to the open file, so that it holds against this process too, and goes when the
// owner dies. Such a lock reports no process, so its length carries the number.
void take_ownership(const std::filesystem::path& path, int descriptor) {
  const flock wanted{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = getpid()};
  if (fcntl(descriptor, F_OFD_SETLK, &wanted) == 0) return;
  if (errno != EAGAIN && errno != EACCES) fail(path, "lock it", errno);
  flock owner = wanted;
  fcntl(descriptor, F_OFD_GETLK, &owner);
  throw Error(
      fmt::format("{}: in use by process {}; stop it, or share the drive with `omniflash mount`",
                  path.string(), owner.l_len));
}

CardLayout layout_of(const Profile& profile) { return CardLayout(ftl_config(profile, "pb"), 0); }

std::uint64_t file_bytes_of(const CardLayout& layout) {
  return Image::kHeaderBytes + layout.end - layout.ftl.header;
}

std::vector<std::byte> make_header(const Profile& profile, bool raw) {
  const std::string text = to_toml(profile);
  if (sizeof(Header) + text.size() > Image::kHeaderBytes)
    throw InputError("the profile is too long");
  Header header{{},
                kVersion,
                0,
                file_bytes_of(layout_of(profile)),
                raw ? kRawFlag : 0,
                static_cast<std::uint32_t>(text.size())};
  std::memcpy(header.magic, kMagic, sizeof kMagic);
  std::vector<std::byte> area(Image::kHeaderBytes);
  std::memcpy(area.data(), &header, sizeof header);
  std::memcpy(area.data() + sizeof header, text.data(), text.size());
  header.crc = crc32c_of(area.data(), area.size());
  std::memcpy(area.data(), &header, sizeof header);
  return area;
}

void write_new_image(const std::filesystem::path& path, int descriptor, const Profile& profile,
                     bool raw) {
  const CardLayout layout = layout_of(profile);
  const std::vector<std::byte> header = make_header(profile, raw);
  if (ftruncate(descriptor, static_cast<off_t>(file_bytes_of(layout))) != 0)
    fail(path, "size it", errno);
  const auto durable_bytes = static_cast<off_t>(header.size() + layout.ftl.end - layout.ftl.header);
  if (const int code = posix_fallocate(descriptor, 0, durable_bytes))
    fail(path, "allocate it", code);
  if (pwrite(descriptor, header.data(), header.size(), 0) != std::ssize(header) ||
      fsync(descriptor) != 0) {
    fail(path, "write it", errno);
  }
}

// Without `replace`, a file that has appeared meanwhile is kept, where the file system can tell.
bool put_in_place(const std::filesystem::path& draft, const std::filesystem::path& path,
                  bool replace) {
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), replace ? 0 : RENAME_NOREPLACE) !=
          0 &&
      (errno != EINVAL || rename(draft.c_str(), path.c_str()) != 0)) {
    return false;
  }
  const FileDescriptor folder{open((path.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC)};
  if (folder.get() >= 0) fsync(folder.get());
  return true;
}

}  // namespace

void Image::create(const std::filesystem::path& given, const Profile& profile, bool raw,
                   bool force) {
  if (!profile.has_flash()) {
    throw InputError(fmt::format("profile {} has no NAND to format; use a directory as the drive",
                                 profile.name));
  }
  std::error_code error;
  const bool exists = std::filesystem::exists(given, error);
  const bool is_link = std::filesystem::is_symlink(given, error);
  if (exists && !std::filesystem::is_regular_file(given)) {
    throw InputError(
        fmt::format("{}: not a regular file, so it cannot become an image", given.string()));
  }
  if ((exists || is_link) && !force) {
    throw InputError(fmt::format("{}: already exists; add --force to replace it", given.string()));
  }
  const std::filesystem::path path = exists ? std::filesystem::canonical(given) : given;
  const FileDescriptor old{exists ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1};
  if (exists && old.get() < 0) fail(given, "open it", errno);
  if (exists) take_ownership(given, old.get());

  const std::filesystem::path draft =
      path.parent_path() / fmt::format(".omniflash-{}.img", gettid());
  const FileDescriptor fresh{open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (fresh.get() < 0) fail(given, "create it", errno);
  try {
    write_new_image(given, fresh.get(), profile, raw);
    if (!put_in_place(draft, path, force)) fail(given, "create it", errno);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

Image::Image(const std::filesystem::path& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
  if (descriptor_ < 0) fail(path, "open the image", errno);
  try {
    take_ownership(path, descriptor_);
    read_header();
    // A copy of the image may have holes where the original had zeros.
    const CardLayout layout = layout_of(profile_);
    allocate(kHeaderBytes, layout.ftl.end - layout.ftl.header);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

Image::~Image() { close(descriptor_); }

void Image::read_header() {
  const auto refuse = [&](const std::string& reason) {
    throw InputError(fmt::format("{}: {}", path_.string(), reason));
  };
  std::vector<std::byte> area(kHeaderBytes);
  const ssize_t got = pread(descriptor_, area.data(), area.size(), 0);
  Header header;
  std::memcpy(&header, area.data(), sizeof header);
  if (std::memcmp(header.magic, kMagic, sizeof kMagic) != 0) {
    refuse("not an omniflash image; make one with `omniflash format`");
  }
  if (got != std::ssize(area)) refuse("the image is truncated inside its header");
  if (header.version > kVersion) {
    refuse(fmt::format(
        "the image has format version {}, and this omniflash reads up to {}; upgrade it",
        header.version, kVersion));
  }
  std::memset(area.data() + offsetof(Header, crc), 0, sizeof header.crc);
  if (crc32c_of(area.data(), area.size()) != header.crc ||
      header.profile_bytes > kHeaderBytes - sizeof header) {
    refuse("the image's header is damaged: its checksum does not match");
  }
  raw_ = (header.flags & kRawFlag) != 0;
  const auto* text = reinterpret_cast<const char*>(area.data() + sizeof header);
  profile_ = parse_profile(std::string(text, header.profile_bytes), path_.string());
  if (!profile_.has_flash() || header.file_bytes != file_bytes_of(layout_of(profile_))) {
    refuse("the image's header is damaged: its size and its profile disagree");
  }
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail(path_, "examine it", errno);
  if (static_cast<std::uint64_t>(status.st_size) < header.file_bytes) {
    refuse(fmt::format("the image is truncated: it has {} bytes of {}", status.st_size,
                       header.file_bytes));
  }
}

void Image::allocate(std::uint64_t offset, std::uint64_t bytes) const {
  const int code =
      posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  if (code != 0) fail(path_, "grow the image (what was acknowledged is safe in it)", code);
}

void Image::sync() const {
  if (fdatasync(descriptor_) != 0) fail(path_, "sync the image", errno);
}

}  // namespace omniflash::sim
