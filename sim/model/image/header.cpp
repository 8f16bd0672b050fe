#include "sim/model/image/header.hpp"

#include <fmt/core.h>

#include <string>

#include "driver/base/error.hpp"

namespace omniflash::sim::image {
namespace {

constexpr std::array kMagic{'O', 'M', 'N', 'I', 'F', 'L', 'S', 'H'};
constexpr std::uint32_t kRawFlag = 1;

struct Fields {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t crc;  // CRC32C of the whole header, with this field zero
  std::uint64_t file_bytes;
  std::uint32_t flags;
  std::uint32_t profile_bytes;  // of TOML, which follows
};

Fields fields_of(Bytes header) {
  Fields fields;
  std::memcpy(&fields, header.data(), sizeof fields);
  return fields;
}

std::uint32_t checksum_of(Bytes header) {
  Fields fields = fields_of(header);
  fields.crc = 0;
  return checksum(header.subspan(sizeof fields), checksum(bytes_of(fields)));
}

void seal(Fields fields, std::span<std::byte> header) {
  std::memcpy(header.data(), &fields, sizeof fields);
  fields.crc = checksum_of(header);
  std::memcpy(header.data(), &fields, sizeof fields);
}

bool is_sound(Bytes header) {
  const Fields fields = fields_of(header);
  return fields.magic == kMagic && fields.crc == checksum_of(header) && fields.version != 0 &&
         fields.profile_bytes <= kHeaderBytes - sizeof fields;
}

std::vector<std::byte> read_copy(const File& file, std::uint64_t offset) {
  std::vector<std::byte> header(kHeaderBytes);
  if (offset < file.size()) file.read(offset, header);
  return header;
}

// Each sector from either copy. The profile has a few, and the rest are zeros in a sound header.
std::vector<std::byte> piece_together(Bytes first, Bytes second) {
  constexpr unsigned kSectorsInUse = 8;
  std::vector<std::byte> header(kHeaderBytes);
  for (unsigned choice = 0; choice < 1U << kSectorsInUse && !is_sound(header); ++choice) {
    for (std::size_t sector = 0; sector < kSectorsInUse; ++sector) {
      const Bytes source = (choice >> sector & 1U) != 0 ? first : second;
      std::memcpy(&header[sector * kSectorBytes], &source[sector * kSectorBytes], kSectorBytes);
    }
  }
  return header;
}

// The first copy as it is, if nothing better can be had.
std::vector<std::byte> read_best_copy(const File& file) {
  std::vector<std::byte> first = read_copy(file, 0);
  if (is_sound(first) || file.size() < 2 * kHeaderBytes) return first;
  std::vector<std::byte> second = read_copy(file, file.size() - kHeaderBytes);
  if (fields_of(first).magic != kMagic && fields_of(second).magic != kMagic) return first;
  if (!is_sound(second)) second = piece_together(first, second);
  const Fields fields = fields_of(second);
  const bool fits = is_sound(second) && fields.version > 1 && fields.file_bytes == file.size();
  return fits ? second : first;
}

}  // namespace

Header make_header(const Profile& profile, bool raw) {
  const std::string text = to_toml(profile);
  if (sizeof(Fields) + text.size() > kHeaderBytes) throw InputError("the profile is too long");
  Header header{profile, raw, kVersion, std::vector<std::byte>(kHeaderBytes)};
  std::memcpy(&header.bytes[sizeof(Fields)], text.data(), text.size());
  seal({kMagic, kVersion, 0, Layout(profile).end, raw ? kRawFlag : 0,
        static_cast<std::uint32_t>(text.size())},
       header.bytes);
  return header;
}

Header read_header(const File& file) {
  const auto refuse = [&](const std::string& reason) {
    throw InputError(fmt::format("{}: {}", file.path().string(), reason));
  };
  Header header{.bytes = read_best_copy(file)};
  Fields fields = fields_of(header.bytes);
  if (fields.magic != kMagic) refuse("not an omniflash image; make one with `omniflash format`");
  if (file.size() < kHeaderBytes) refuse("the image is truncated inside its header");
  if (fields.version > kVersion) {
    refuse(fmt::format(
        "the image has format version {}, and this omniflash reads up to {}; upgrade it",
        fields.version, kVersion));
  }
  if (!is_sound(header.bytes)) refuse("the image's header is damaged: its checksum does not match");

  const auto* text = reinterpret_cast<const char*>(header.bytes.data() + sizeof fields);
  const std::string toml(text, fields.profile_bytes);
  header.profile = parse_profile(toml, file.path().string());
  // Before memory had a latency, this field was a step's whole cost, which is now counted.
  if (toml.find("memory_latency_clocks") == std::string::npos) header.profile.step_cycles = 0;
  header.raw = (fields.flags & kRawFlag) != 0;
  header.version = fields.version;
  const std::string misfit = "the image's header is damaged: its size and its profile disagree";
  if (!header.profile.has_flash()) refuse(misfit);
  const Layout layout(header.profile);
  if (fields.file_bytes != (header.version == 1 ? layout.end_of_version_1 : layout.end)) {
    refuse(misfit);
  }
  if (file.size() < fields.file_bytes) {
    refuse(fmt::format("the image is truncated: it has {} bytes of {}", file.size(),
                       fields.file_bytes));
  }
  if (header.version == 1) {
    fields.version = kVersion;
    fields.file_bytes = layout.end;
    seal(fields, header.bytes);
  } else {
    header.damaged = {read_copy(file, 0) != header.bytes,
                      read_copy(file, layout.second_header) != header.bytes};
  }
  return header;
}

}  // namespace omniflash::sim::image
