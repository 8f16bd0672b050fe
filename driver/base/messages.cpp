#include "driver/base/messages.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace omniflash {
namespace {

void print(std::string_view kind, std::string_view text) {
  std::fputs(fmt::format("omniflash: {}: {}\n", kind, printable(text)).c_str(), stderr);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  unsigned followers = 0;  // still due in this character of UTF-8
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    bool plain = (byte >= ' ' && byte < 0x7F) || byte == '\t' || byte == '\n';
    if (followers > 0 && (byte & 0xC0U) == 0x80) {
      plain = true;
      --followers;
    } else if (byte > 0xC2 || (byte == 0xC2 && next >= 0xA0)) {  // U+0080 to U+009F are controls
      plain = true;
      followers = byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : 1;
    } else {
      followers = 0;
    }
    shown += plain ? std::string(1, text[at]) : fmt::format("\\x{:02x}", byte);
  }
  return shown;
}

void print_warning(std::string_view text) { print("warning", text); }

void print_error(std::string_view text) { print("error", text); }

}  // namespace omniflash
