#include "driver/base/readers.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>

namespace omniflash {
namespace {

// With such a list, a mode's group bits are only a mask over the users and groups that it names.
bool has_access_list(int descriptor) {
  return fgetxattr(descriptor, "system.posix_acl_access", nullptr, 0) > 0;
}

}  // namespace

Readers Readers::of_mode(std::uint32_t mode, std::uint32_t group) {
  if ((mode & S_IRGRP) == 0) return only_owner();
  return (mode & S_IROTH) != 0 ? Readers{} : Readers{false, group};
}

Readers Readers::of_file(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return only_owner();
  if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) return {};
  const Readers readers = of_mode(status.st_mode, status.st_gid);
  return !readers.everyone && has_access_list(descriptor) ? only_owner() : readers;
}

Readers Readers::operator&(const Readers& other) const {
  if (everyone) return other;
  return other.everyone || other.group == group ? *this : only_owner();
}

std::uint32_t Readers::limit(std::uint32_t mode, std::optional<std::uint32_t> file_group) const {
  if (everyone) return mode;
  return mode & ~(group && group == file_group ? S_IRWXO : S_IRWXG | S_IRWXO);
}

std::uint32_t Readers::limit_for(int descriptor, std::uint32_t mode) const {
  struct stat status{};
  const bool plain = fstat(descriptor, &status) == 0 && !has_access_list(descriptor);
  return limit(mode, plain ? std::optional(status.st_gid) : std::nullopt);
}

}  // namespace omniflash
