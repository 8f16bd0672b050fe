// What an image holds of its drive's RAM, after the last checkpoint and the changes since.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/model/image/format.hpp"
#include "sim/model/nand/mapping.hpp"

namespace omniflash::sim::image {

// Fills a page of the buffer that could not be rebuilt.
constexpr std::byte kLostByte{0xDB};

// What opening an image found wrong with its records.
struct Damage {
  std::uint64_t records = 0;  // copies and pages that failed their checksum
  // What has no other copy. Without these, nothing can be served until the image is repaired.
  std::vector<std::uint32_t> lost_table_pages;
  bool lost_root = false;
  bool lost_log = false;

  bool stops_the_drive() const { return !lost_table_pages.empty() || lost_root || lost_log; }
};

struct State {
  explicit State(const Layout& image_layout);

  std::span<std::byte> table_page(std::uint32_t page) const {
    return tables.bytes().subspan(std::size_t{page} * kPageBytes, kPageBytes);
  }
  const Fill& fill(std::uint32_t block) const { return tables.at<Fill>(layout.buffer)[block]; }
  std::uint64_t offset_of_fill(std::uint32_t block) const {
    return layout.buffer + std::uint64_t{block} * sizeof(Fill);
  }

  bool is_possible(const Change& change) const;
  // `stored` is what follows a kStore.
  void apply(const Change& change, Bytes stored = {});
  void store(std::uint64_t offset, Bytes bytes);

  const Layout& layout;
  Mapping tables;
  std::vector<Place> places;
  std::vector<bool> changed_table_pages;  // since the checkpoint
  std::vector<bool> stale_groups;         // whose parity is older than one of their pages
  // Pages of the buffer that are in no sound frame.
  std::map<std::uint32_t, Page> homeless_pages;
  std::uint64_t checkpoint = 0;
  std::uint64_t log_bytes = 0;
  std::vector<std::byte> found_log;  // the records that counted when the image was opened
  // Whether the file is as a close left it.
  bool tidy = false;
};

// Visits the changes of one log record. False if one of them is cut short or impossible.
bool each_change(const State& state, Bytes changes,
                 const std::function<void(const Change&, Bytes stored)>& visit);

// Reads the frames of `places`, one after the other, into `target`.
void read_frames(const File& file, const Layout& layout, std::span<const Place> places,
                 std::span<std::byte> target);

}  // namespace omniflash::sim::image
