#include "host/nvme/auth/key.hpp"

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iomanip>
#include <string>

#include "driver/base/error.hpp"

namespace omniflash::nvme::auth {
namespace {

constexpr std::size_t kLongestKeyText = 103;

}  // namespace

// DHHC-1:0T:BASE64: holds the secret and its CRC-32, and T names the hash that transforms it.
Key::Key(std::string_view text) {
  const std::size_t head = kKeyPrefix.size();
  if (text.size() < head + 4 || text.size() > kLongestKeyText || !text.starts_with(kKeyPrefix) ||
      text[head] != '0' || text[head + 1] < '0' || text[head + 1] > '3' || text[head + 2] != ':' ||
      !text.ends_with(':')) {
    throw InputError("a key is written as `nvme gen-dhchap-key` prints it, DHHC-1:00:...:");
  }
  transform_ = static_cast<Hash>(text[head + 1] - '0');
  const std::string_view coded = text.substr(head + 3, text.size() - head - 4);
  secret_.resize(kLongestKeyText);
  auto* decoded = reinterpret_cast<unsigned char*>(secret_.data());
  const auto padded = EVP_DecodeBlock(decoded, reinterpret_cast<const unsigned char*>(coded.data()),
                                      static_cast<int>(coded.size()));
  const auto bytes = padded - std::ranges::count(coded, '=') - 4;
  if ((bytes != 32 && bytes != 48 && bytes != 64) ||
      record_in<std::uint32_t>(Bytes(secret_).subspan(bytes)) !=
          crc32_gzip_refl(0, decoded, bytes)) {
    throw InputError("the key's checksum does not match, so it was cut short or mistyped");
  }
  secret_.resize(bytes);
}

Key Key::from_file(const std::filesystem::path& path) try {
  std::ifstream file(path);
  if (!file) throw InputError(std::generic_category().message(errno));
  std::string text;
  file >> std::setw(kLongestKeyText + 1) >> text;
  return Key(text);
} catch (const InputError& error) {
  throw InputError(fmt::format("the key file {}: {}", path.string(), error.what()));
}

Octets Key::for_name(std::string_view nqn) const {
  if (transform_ == Hash::kNone) return secret_;
  const std::string text = std::string(nqn) + "NVMe-over-Fabrics";
  return hmac(transform_, secret_, std::as_bytes(std::span(text)));
}

}  // namespace omniflash::nvme::auth
