// A secret as `nvme gen-dhchap-key` prints it. No message ever shows any of its text.
#pragma once

#include <filesystem>
#include <string_view>

#include "host/nvme/auth/crypto.hpp"

namespace omniflash::nvme::auth {

constexpr std::string_view kKeyPrefix = "DHHC-1:";

class Key {
 public:
  // Both throw InputError.
  explicit Key(std::string_view text);
  static Key from_file(const std::filesystem::path& path);

  // What the party called `nqn` signs with.
  Octets for_name(std::string_view nqn) const;
  bool shares_secret_with(const Key& other) const { return same(secret_, other.secret_); }

 private:
  Hash transform_ = Hash::kNone;
  Octets secret_;
};

}  // namespace omniflash::nvme::auth
