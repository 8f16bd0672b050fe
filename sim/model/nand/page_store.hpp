// What the NAND holds, apart from any timing. Pages are numbered through the whole drive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "driver/abi/ports.hpp"
#include "hls/ftl/config.hpp"
#include "sim/model/nand/mapping.hpp"
#include "sim/model/nand/media.hpp"
#include "sim/model/nand/pattern.hpp"

namespace omniflash::sim {

namespace image {
class Keeper;
}

// Of every aged page: older than anything that the FTL writes.
constexpr std::uint64_t kAgedSequence = 1;

std::uint32_t crc32c_of(const std::byte* data, std::size_t bytes);

class PageStore {
 public:
  // With null `pages` and `spares`, it holds a stand-in for each page and no spare records.
  PageStore(const ftl::Config& config, std::byte* pages, Spare* spares);

  bool holds_whole_pages() const { return pages_ != nullptr; }
  // For stand-ins that nobody will write or look at. They stay zeros, so the NAND moves none.
  void leave_blank() { blank_ = true; }
  bool is_blank() const { return blank_; }
  // From now on the pages are in an image, and card memory holds only copies for the RTL.
  void keep_in(image::Keeper& keeper) { keeper_ = &keeper; }
  Media& media() { return media_; }

  // An erased page has a spare of zeros, and data that mean nothing. `data` may be null.
  void read(std::uint64_t page, std::byte* data, Spare& spare) const;
  void program(std::uint64_t page, const std::byte* data, const Spare& spare);
  void erase(std::uint64_t first_page);
  // Whether a page can be programmed. Only with whole pages.
  bool is_erased(std::uint64_t page) const;

  StandIn& stand_in(std::uint64_t page) { return cells_.at<StandIn>()[page]; }

  // Gives a page the aged contents of `member`. A whole page is computed only when it is read.
  void preload(std::uint64_t page, ftl::MemberId member);
  // For the log layout, with whole pages: from now on `compute` reads each page whose stand_in() is
  // not zero, until it is erased.
  using Compute = std::function<void(std::uint64_t page, std::byte* data, Spare& spare)>;
  void preload_with(Compute compute);
  // For the RTL's emulator, which goes straight to memory: call one before touching a page or its
  // spare there.
  void before_direct_read(std::uint64_t page);
  void before_direct_write(std::uint64_t page);
  void expect_dense() const { cells_.expect_dense(0, cells_.bytes().size()); }

 private:
  std::uint32_t& aged_member(std::uint64_t page) const { return cells_.at<std::uint32_t>()[page]; }
  void compute_aged(ftl::MemberId member, std::byte* data, Spare& spare) const;

  ftl::Striping striping_;
  std::uint32_t pages_per_block_;
  std::byte* pages_;
  Spare* spares_;
  // For each page its stand-in or, with whole pages, one more than the member preloaded there.
  Mapping cells_;
  bool has_preloaded_ = false;
  bool blank_ = false;
  Compute compute_;
  image::Keeper* keeper_ = nullptr;
  Media media_;
};

}  // namespace omniflash::sim
