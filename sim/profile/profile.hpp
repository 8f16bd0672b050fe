// Everything that describes a simulated drive. ttflash.toml explains each field, and
// datacenter.toml those of the log layout.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "driver/abi/units.hpp"

namespace omniflash::sim {

// Pairs of a transfer size and GB/s, by rising size.
using Curve = std::vector<std::pair<std::uint64_t, double>>;

enum class FlashLayout : std::uint8_t { kFixed, kLog };

struct Profile {
  std::string name;
  FlashLayout layout = FlashLayout::kFixed;
  std::uint32_t channels = 0;
  std::uint32_t planes_per_channel = 0;
  std::uint32_t blocks_per_plane = 0;
  std::uint32_t pages_per_block = 0;
  std::uint32_t stripe_width = 0;
  double export_share = 0;
  double read_us = 0;
  double program_us = 0;
  double erase_us = 0;
  double slow_read_us = 0;
  double slow_program_us = 0;
  double transfer_us = 0;
  std::uint32_t registers = 0;
  bool suspend = false;
  double suspend_us = 0;
  std::uint32_t ecc_bits = 0;
  std::uint32_t rated_erases = 0;
  double bad_block_share = 0;
  std::uint64_t buffer_bytes = 0;
  double flush_share = 0;
  double gc_start_share = 0;
  double gc_force_share = 0;
  std::uint32_t wear_spread = 0;
  double clock_mhz = 0;
  std::uint32_t step_cycles = 0;
  std::uint32_t memory_latency_clocks = 0;
  double memory_gb_per_s = 0;
  std::uint32_t queue_depth = 0;
  double link_gb_per_s = 0;
  double link_latency_us = 0;
  Curve drive_gb_per_s;
  // Only the log layout can have other values of these.
  std::uint32_t planes_per_die = 1;
  std::uint64_t page_bytes = kPageBytes;
  std::uint32_t pages_per_program = 1;
  double partial_read_us = 0;
  double resume_us = 0;
  double program_suspend_every_us = 0;
  double erase_suspend_every_us = 0;
  std::uint32_t program_suspends = 16;
  std::uint32_t erase_suspends = 16;
  double firmware_us = 0;

  bool has_flash() const { return channels != 0; }
  bool is_log() const { return layout == FlashLayout::kLog && has_flash(); }
  // Of 4 KiB.
  std::uint64_t raw_pages() const {
    return std::uint64_t{channels} * planes_per_channel * blocks_per_plane * pages_per_block *
           (page_bytes / kPageBytes);
  }
  // How long the card's own drive takes to move `bytes` in one transfer; 0 if it has none.
  Nanos drive_transfer_ns(std::uint64_t bytes) const;
};

// Reads a shipped profile or a TOML file, applies each FIELD=VALUE, and checks the result. Throws
// InputError, naming the field.
Profile load_profile(const std::string& name_or_file,
                     const std::vector<std::string>& overrides = {});

// The same for TOML text, where `source` names it in messages.
Profile parse_profile(const std::string& text, const std::string& source);

// Every field of its layout, as parse_profile reads it.
std::string to_toml(const Profile& profile);

std::vector<std::string> shipped_profiles();

// Reads "4096", "4KiB" or "1.5G". K, M, G and T are powers of 1024, alone or with iB, and powers of
// 1000 with B. Throws InputError.
std::uint64_t parse_size(const std::string& text);

}  // namespace omniflash::sim
