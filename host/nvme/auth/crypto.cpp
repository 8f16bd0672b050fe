#include "host/nvme/auth/crypto.hpp"

#include <openssl/crypto.h>
#include <openssl/dh.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <string>

#include "driver/base/error.hpp"

namespace omniflash::nvme::auth {
namespace {

using Context = std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)>;

constexpr std::array kGroupNames{"",          "ffdhe2048", "ffdhe3072",
                                 "ffdhe4096", "ffdhe6144", "ffdhe8192"};

void require_done(bool done) {
  if (!done) throw Error(std::string("OpenSSL: ") + ERR_error_string(ERR_get_error(), nullptr));
}

const EVP_MD* method_of(Hash hash) {
  if (hash == Hash::kSha256) return EVP_sha256();
  return hash == Hash::kSha384 ? EVP_sha384() : EVP_sha512();
}

const unsigned char* in(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* out(Octets& octets) { return reinterpret_cast<unsigned char*>(octets.data()); }

}  // namespace

std::size_t length_of(Hash hash) { return EVP_MD_get_size(method_of(hash)); }

Octets digest(Hash hash, Bytes text) {
  Octets sum(length_of(hash));
  require_done(EVP_Digest(in(text), text.size(), out(sum), nullptr, method_of(hash), nullptr) == 1);
  return sum;
}

Octets hmac(Hash hash, Bytes key, Bytes text) {
  Octets sum(length_of(hash));
  require_done(HMAC(method_of(hash), key.data(), static_cast<int>(key.size()), in(text),
                    text.size(), out(sum), nullptr) != nullptr);
  return sum;
}

Octets random_octets(std::size_t count) {
  Octets drawn(count);
  require_done(RAND_bytes(out(drawn), static_cast<int>(count)) == 1);
  return drawn;
}

bool same(Bytes one, Bytes other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

void append(Octets& text, Bytes more) { text.insert(text.end(), more.begin(), more.end()); }

Exchange::Exchange(Group group) {
  if (group == Group::kNone) return;
  const Context context(EVP_PKEY_CTX_new_from_name(nullptr, "DH", nullptr), EVP_PKEY_CTX_free);
  const char* name = kGroupNames.at(static_cast<std::size_t>(group));
  EVP_PKEY* key = nullptr;
  require_done(context && EVP_PKEY_keygen_init(context.get()) == 1 &&
               EVP_PKEY_CTX_set_group_name(context.get(), name) == 1 &&
               EVP_PKEY_generate(context.get(), &key) == 1);
  key_.reset(key, EVP_PKEY_free);
}

Octets Exchange::public_value() const {
  if (!key_) return {};
  Octets value(EVP_PKEY_get_size(key_.get()));
  require_done(EVP_PKEY_get_octet_string_param(key_.get(), "encoded-pub-key", out(value),
                                               value.size(), nullptr) == 1);
  return value;
}

std::optional<Octets> Exchange::secret_with(Bytes peer_value) const {
  if (!key_) return peer_value.empty() ? std::optional(Octets()) : std::nullopt;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> peer(EVP_PKEY_new(), EVP_PKEY_free);
  const Context context(EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free);
  require_done(peer && context && EVP_PKEY_copy_parameters(peer.get(), key_.get()) == 1 &&
               EVP_PKEY_derive_init(context.get()) == 1 &&
               EVP_PKEY_CTX_set_dh_pad(context.get(), 1) == 1);
  Octets secret(EVP_PKEY_get_size(key_.get()));
  std::size_t length = secret.size();
  if (peer_value.size() == secret.size() &&
      EVP_PKEY_set1_encoded_public_key(peer.get(), in(peer_value), peer_value.size()) == 1 &&
      EVP_PKEY_derive_set_peer(context.get(), peer.get()) == 1 &&
      EVP_PKEY_derive(context.get(), out(secret), &length) == 1) {
    return secret;
  }
  ERR_clear_error();
  return std::nullopt;
}

}  // namespace omniflash::nvme::auth
