#include "host/nvme/address.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <uriparser/Uri.h>
#include <uuid/uuid.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>

#include "driver/base/error.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::string_view kTcpScheme = "nvme-tcp://";
constexpr std::string_view kRdmaScheme = "nvme-rdma://";
constexpr const char* kUsualKeyFile = "/etc/nvme/hostkey";  // as for libnvme
constexpr std::uint16_t kUsualPort = 4420;
constexpr std::size_t kMaxNqnBytes = 223;
constexpr double kMaxReconnectSeconds = 86'400;

template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string_view text_of(const UriTextRangeA& range) { return {range.first, range.afterLast}; }

std::string first_word_of(const char* path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

// The name that nvme-cli uses, so that one entry in an allow-list serves both.
std::string own_nqn() {
  const std::string name = first_word_of("/etc/nvme/hostnqn");
  return is_nqn(name) ? name : nqn_of(uuid_of("host"));
}

void set_option(Address& address, std::string_view name, std::string_view value) {
  if (name == "hostnqn") {
    require_nqn(value, name);
    address.host_nqn = value;
  } else if (name == "key" || name == "controller_key") {
    if (value.empty()) throw InputError(fmt::format("{} names a file", name));
    (name == "key" ? address.key_file : address.controller_key_file) =
        std::filesystem::absolute(value);
  } else if (name == "digests") {
    if (value != "on" && value != "off") throw InputError("digests is on or off");
    address.digests = value == "on";
  } else if (name == "priority") {
    if (value != "foreground" && value != "background") {
      throw InputError("priority is foreground or background");
    }
    address.background = value == "background";
  } else if (name == "reconnect") {
    const double seconds = number_in<double>(value).value_or(-1);
    if (!(seconds >= 0 && seconds <= kMaxReconnectSeconds)) {
      throw InputError(fmt::format("reconnect is 0 to {} seconds", kMaxReconnectSeconds));
    }
    address.reconnect_ns = static_cast<Nanos>(seconds * kSecond);
  } else {
    throw InputError(
        fmt::format("no option is called '{}'; use hostnqn, key, controller_key, digests, priority "
                    "or reconnect",
                    name));
  }
}

}  // namespace

std::string Port::url() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("{}{}:{}", fabric == Fabric::kTcp ? kTcpScheme : kRdmaScheme,
                     is_ipv6 ? "[" + host + "]" : host, number);
}

Port parse_port(Fabric fabric, std::string_view text) {
  const bool is_number = text.find_first_not_of("0123456789") == std::string_view::npos;
  const std::string url = fmt::format("//{}{}", is_number ? ":" : "", text);
  UriUriA uri{};
  const bool parsed = uriParseSingleUriA(&uri, url.c_str(), nullptr) == URI_SUCCESS;
  const std::unique_ptr<UriUriA, decltype(&uriFreeUriMembersA)> owner(&uri, uriFreeUriMembersA);
  const std::string_view host = text_of(uri.hostText);
  const auto number =
      uri.portText.first == nullptr ? kUsualPort : number_in<std::uint16_t>(text_of(uri.portText));
  if (!parsed || !number || text.find_first_of("@/?#") != std::string_view::npos) {
    throw InputError(fmt::format(
        "'{}' is not HOST:PORT with a port up to 65535; an IPv6 address goes in brackets", text));
  }
  return {fabric, std::string(host.empty() ? "127.0.0.1" : host), *number};
}

bool is_remote(std::string_view name) {
  return name.starts_with(kTcpScheme) || name.starts_with(kRdmaScheme);
}

Address parse_address(std::string_view url) try {
  if (const std::size_t key = url.find("DHHC-1"); key != url.npos) {
    url = url.substr(0, key);
    throw InputError("this names a key's file and never the key, since others can see an address");
  }
  if (!is_remote(url)) throw InputError("an address opens with nvme-tcp:// or nvme-rdma://");
  const bool is_tcp = url.starts_with(kTcpScheme);
  const std::string_view rest = url.substr((is_tcp ? kTcpScheme : kRdmaScheme).size());
  std::string_view place = rest.substr(0, rest.find('?'));
  const std::string_view query = rest.substr(std::min(rest.size(), place.size() + 1));
  if (place.ends_with('/')) place.remove_suffix(1);
  Address address{parse_port(is_tcp ? Fabric::kTcp : Fabric::kRdma, place), own_nqn()};
  if (access(kUsualKeyFile, F_OK) == 0) address.key_file = kUsualKeyFile;
  UriQueryListA* options = nullptr;
  if (uriDissectQueryMallocExA(&options, nullptr, query.begin(), query.end(), URI_FALSE,
                               URI_BR_DONT_TOUCH) != URI_SUCCESS) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<UriQueryListA, decltype(&uriFreeQueryListA)> owner(options,
                                                                           uriFreeQueryListA);
  for (const UriQueryListA* option = options; option != nullptr; option = option->next) {
    set_option(address, option->key, option->value != nullptr ? option->value : "");
  }
  return address;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", url, error.what()));
}

bool is_nqn(std::string_view text) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
  return text.starts_with("nqn.") && text.size() <= kMaxNqnBytes &&
         std::ranges::none_of(text, is_control);
}

void require_nqn(std::string_view text, std::string_view option) {
  if (is_nqn(text)) return;
  throw InputError(fmt::format(
      "{}: an NQN opens with 'nqn.' and has at most {} bytes; `nvme show-hostnqn` prints a host's",
      option, kMaxNqnBytes));
}

Uuid uuid_of(std::string_view name) {
  char machine[256] = "";
  gethostname(machine, sizeof machine - 1);
  const std::string text =
      fmt::format("{}\n{}\n{}", first_word_of("/etc/machine-id"), machine, name);
  auto uuid = std::bit_cast<Uuid>(XXH3_128bits(text.data(), text.size()));
  uuid[6] = (uuid[6] & 0x0FU) | 0x80U;  // version 8, the one for a maker's own method
  uuid[8] = (uuid[8] & 0x3FU) | 0x80U;
  return uuid;
}

std::string nqn_of(const Uuid& uuid) {
  char text[UUID_STR_LEN];
  uuid_unparse_lower(uuid.data(), text);
  return fmt::format("nqn.2014-08.org.nvmexpress:uuid:{}", text);
}

}  // namespace omniflash::nvme
