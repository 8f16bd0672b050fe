#include "sim/model/image/format.hpp"

#include <isa-l/crc.h>

#include <algorithm>

#include "hls/ftl/tables.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim::image {
namespace {

constexpr std::uint64_t kLeastLogBytes = std::uint64_t{64} << 10U;
constexpr std::uint64_t kMostLogBytes = std::uint64_t{64} << 20U;
// A page of the buffer can be in use as of the last sync, the sync under way, the last record and
// now. The rest is for the pages of one record that were written more than once.
constexpr std::uint32_t kFramesPerBufferPage = 4;
constexpr std::uint32_t kSpareFrames = 1024;

}  // namespace

std::uint32_t checksum(Bytes bytes, std::uint32_t before) {
  auto* buffer = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  return ~crc32_iscsi(buffer, static_cast<int>(bytes.size()), ~before);
}

bool all_zeros(Bytes bytes) {
  return bytes[0] == std::byte{0} &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

void xor_into(Page& sum, const std::byte* __restrict page) {
  for (std::size_t i = 0; i < kPageBytes; ++i) sum[i] ^= page[i];
}

Layout::Layout(const Profile& profile) {
  const ftl::Config config = ftl_config(profile, plainest_policy(profile));
  const ftl::Layout ram = ftl::lay_out(config, 0);
  blocks = ftl::block_count(config);
  pages_per_block = config.pages_per_block;
  block_records = ram.blocks - ram.header;
  buffer = ram.buffer - ram.header;
  table_pages = pages_for(buffer + blocks * sizeof(Fill));
  buffer_pages = config.buffer_pages;
  groups = (buffer_pages + kGroupPages - 1) / kGroupPages;
  last_frame = 4 * table_pages + kFramesPerBufferPage * (buffer_pages + groups) + kSpareFrames;
  const std::uint64_t flash_pages = std::uint64_t{blocks} * pages_per_block;
  log_bytes = std::clamp(flash_pages * kPageBytes / 16, kLeastLogBytes, kMostLogBytes);

  end = kHeaderBytes + ram.end - ram.header;
  const auto take = [this](std::uint64_t bytes) { return ftl::take_table(end, bytes); };
  const auto take_copy = [&](unsigned copy) {
    roots[copy] = take(sizeof(Root));
    for (std::uint64_t& map : maps[copy]) map = take(map_sectors() * sizeof(MapSector));
    logs[copy] = take(log_bytes);
  };
  spares = take(flash_pages * sizeof(Spare));
  pages = take(flash_pages * kPageBytes);
  end_of_version_1 = end;
  take_copy(0);
  frames = take(std::uint64_t{last_frame} * kPageBytes);
  take_copy(1);
  second_header = take(kHeaderBytes);
}

Root make_root(std::uint64_t checkpoint, std::uint64_t sealed_bytes) {
  Root root{.checkpoint = checkpoint, .sealed_bytes = sealed_bytes};
  root.crc = checksum_after_own(root);
  return root;
}

std::vector<MapSector> make_map(std::uint64_t checkpoint, std::span<const Place> places) {
  std::vector<MapSector> map;
  while (!places.empty()) {
    MapSector sector{.number = static_cast<std::uint32_t>(map.size()), .checkpoint = checkpoint};
    const std::size_t count = std::min(places.size(), sector.places.size());
    std::ranges::copy(places.first(count), sector.places.begin());
    places = places.subspan(count);
    sector.crc = checksum_after_own(sector);
    map.push_back(sector);
  }
  return map;
}

}  // namespace omniflash::sim::image
