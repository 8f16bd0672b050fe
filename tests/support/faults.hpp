// Power cuts and damaged pages, for tests of the FTL and of what lies above it.
#pragma once

#include <sys/mman.h>
#include <algorithm>
#include <cstring>
#include <string>

#include "sim/model/card.hpp"
#include "sim/model/lap_record.hpp"
#include "sim/model/nand/nand.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::test {

// Which cut points a sweep tries: OMNIFLASH_CUT names one, and otherwise it is a seeded one in
// every OMNIFLASH_CUT_EVERY.
struct CutSample {
  explicit CutSample(std::uint64_t usual_spacing)
      : every(from_environment("OMNIFLASH_CUT_EVERY", usual_spacing)) {}

  std::uint64_t seed_of(std::uint64_t cut) const { return sim::pattern_seed(cut, seed); }
  bool takes(std::uint64_t cut) const {
    return only != 0 ? cut == only : (seed_of(cut) >> 32U) % every == 0;
  }
  std::string replay(std::uint64_t cut) const {
    return "replay with OMNIFLASH_SEED=" + std::to_string(seed) +
           " OMNIFLASH_CUT=" + std::to_string(cut);
  }

  std::uint64_t seed = from_environment("OMNIFLASH_SEED", 1);
  std::uint64_t only = from_environment("OMNIFLASH_CUT", 0);
  std::uint64_t every;
};

constexpr std::size_t kDenseBytes = 16U << 20U;

// Gives a new card what `from` would have if its power failed now.
inline void cut_power(const sim::Card& from, const sim::Nand& nand, sim::Card& to,
                      std::uint64_t seed) {
  const auto lasting = from.memory().subspan(from.layout().ftl.header);
  // A sweep would spend half its time in the faults of small pages.
  if (lasting.size() < kDenseBytes)
    madvise(&to.memory()[to.layout().ftl.header], lasting.size(), MADV_HUGEPAGE);
  static constexpr std::byte kZeros[kPageBytes] = {};
  for (std::size_t at = 0; at < lasting.size(); at += kPageBytes) {
    if (std::memcmp(&lasting[at], kZeros, kPageBytes) == 0) continue;
    std::memcpy(&to.memory()[to.layout().ftl.header + at], &lasting[at], kPageBytes);
  }
  nand.tear(to.store(), seed);
}

enum class Fault { kZeros, kJunk, kMisdirected, kReadError };
constexpr Fault kFaults[] = {Fault::kZeros, Fault::kJunk, Fault::kMisdirected, Fault::kReadError};

enum class Part { kPage, kSpare };

inline Spare& spare_at(sim::Card& card, std::uint64_t page) {
  return reinterpret_cast<Spare*>(&card.memory()[card.layout().nand_spares])[page];
}

inline std::byte* data_at(sim::Card& card, std::uint64_t page) {
  return &card.memory()[card.layout().nand_pages + page * kPageBytes];
}

// The hardest page to tell from this one: an older copy of it if flash has one, or else any other.
inline std::uint64_t find_impostor(sim::Card& card, std::uint64_t page) {
  const Spare own = spare_at(card, page);
  std::uint64_t found = page;
  for (std::uint64_t other = 0; other < card.profile().raw_pages(); ++other) {
    const Spare& spare = spare_at(card, other);
    if (spare.kind == PageKind::kErased || spare.crc == own.crc) continue;
    if (spare.kind == own.kind && spare.logical == own.logical) return other;
    found = other;
  }
  return found;
}

// A misdirected write of a page brings its own spare along, and so passes the CRC.
inline void damage(sim::Card& card, std::uint64_t page, Fault fault, Part part = Part::kPage) {
  Spare& spare = spare_at(card, page);
  std::byte junk[kPageBytes] = {};
  if (fault == Fault::kReadError) {
    spare.bit_errors = card.config().ecc_bits + 1;
  } else if (fault == Fault::kMisdirected) {
    const std::uint64_t impostor = find_impostor(card, page);
    if (part == Part::kPage) std::memmove(data_at(card, page), data_at(card, impostor), kPageBytes);
    spare = spare_at(card, impostor);
  } else {
    if (fault == Fault::kJunk) sim::fill_pattern(junk, page, ~0U);
    if (part == Part::kPage) std::memcpy(data_at(card, page), junk, kPageBytes);
    if (part == Part::kSpare) std::memcpy(&spare, junk, sizeof spare);
    if (part == Part::kSpare) spare.bit_errors = 0;  // so that ECC does not give the junk away
  }
}

// Where one position of a stripe is, counted through the whole drive. It must be on flash.
inline std::uint64_t locate(const sim::Card& card, std::uint32_t stripe, std::uint32_t position) {
  const ftl::Striping striping = sim::striping_of(card);
  const ftl::StripeId id{stripe};
  const ftl::PhysicalPage page = card.tables().look_up(striping.member(id, position));
  if (page == ftl::kUnmapped) throw std::logic_error("that page is not on flash");
  return card.tables().drive_page(striping.plane_of(striping.place(id), position), page);
}

}  // namespace omniflash::test
