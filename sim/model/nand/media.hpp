// How the NAND fails: bit errors and failed operations that grow with wear, blocks that left the
// factory bad, and planes that die. The curves are assumptions, stated in
// docs/reference/durability.md. Blocks are numbered through the whole drive.
#pragma once

#include <bitset>
#include <cstdint>

#include "hls/ftl/tables.hpp"

namespace omniflash::sim {

// As a page's bit errors: more than any ECC corrects.
constexpr std::uint32_t kHopelessErrors = 1U << 14U;

struct Endurance {
  std::uint32_t rated_erases = 0;  // 0 for NAND that never wears
  double bad_block_share = 0;
};

class Media {
 public:
  explicit Media(const ftl::Config& config) : config_(config) {}

  // `blocks` gives the erase counts, and must outlive this object.
  void wear_as(const Endurance& endurance, const ftl::Block* blocks, std::uint64_t seed);
  bool left_factory_bad(std::uint32_t block) const;

  // For experiments and tests.
  void kill_plane(std::uint32_t plane) { dead_.set(plane); }
  void kill_channel(std::uint32_t channel);
  void fail_next_programs(std::uint32_t count) { failing_programs_ = count; }
  void fail_next_erases(std::uint32_t count) { failing_erases_ = count; }

  // The NAND asks these.
  bool is_dead(std::uint32_t plane) const { return dead_[plane]; }
  bool program_fails(std::uint32_t block);
  bool erase_fails(std::uint32_t block);
  // The bits that one more program flips in a page.
  std::uint32_t new_bit_errors(std::uint32_t block);

 private:
  // The share of its rated life that the block has used.
  double wear(std::uint32_t block) const;
  bool fails(std::uint32_t block, std::uint32_t& injected, double share_of_cycle);
  double draw();

  ftl::Config config_;
  Endurance endurance_;
  const ftl::Block* blocks_ = nullptr;
  std::uint64_t draws_ = 0;
  std::bitset<ftl::kMaxPlanes> dead_;
  std::uint32_t failing_programs_ = 0;
  std::uint32_t failing_erases_ = 0;
};

}  // namespace omniflash::sim
