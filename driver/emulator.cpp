#include "driver/emulator.hpp"

#include <fmt/format.h>
#include <omniflash_regs.h>

#include <bit>
#include <cstddef>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

using Registers = omniflash_regs__emulator_t;

// rtl/nand/nand_pkg.sv
constexpr std::uint32_t kMaxChannels = 8;
constexpr std::uint32_t kMaxPlanesPerChannel = 8;
constexpr std::uint32_t kMaxPagesPerBlock = 1U << 15U;
constexpr std::uint32_t kMaxPagesPerPlane = OMNIFLASH_REGS__EMULATOR__PLANE_PAGES__COUNT_bm;
constexpr std::uint32_t kMaxMicros = 1'000'000;

std::uint32_t at_most(std::uint32_t limit, const char* field, std::uint32_t value) {
  if (value <= limit) return value;
  throw InputError(fmt::format(
      "the RTL's NAND emulator takes {} up to {}, not {}; lower it, or use --backend model", field,
      limit, value));
}

std::uint32_t duration(const char* field, std::uint32_t ns) {
  at_most(kMaxMicros, field, ns / 1000);
  return ns;
}

std::uint32_t page_of(CardAddress address) {
  return static_cast<std::uint32_t>(address / kPageBytes);
}

std::uint32_t geometry(const Emulator& nand) {
  at_most(kMaxChannels, "channels", nand.channels);
  at_most(kMaxPlanesPerChannel, "planes_per_channel", nand.planes_per_channel);
  at_most(kMaxPagesPerBlock, "pages_per_block", nand.pages_per_block);
  if (!std::has_single_bit(nand.pages_per_block)) {
    throw InputError(fmt::format(
        "the RTL's NAND emulator needs pages_per_block to be a power of two, not {}; change it, or "
        "use --backend model",
        nand.pages_per_block));
  }
  at_most(kMaxPagesPerPlane / nand.pages_per_block, "blocks_per_plane", nand.blocks_per_plane);
  const auto block_bits = static_cast<std::uint32_t>(std::countr_zero(nand.pages_per_block));
  return nand.channels << OMNIFLASH_REGS__EMULATOR__GEOMETRY__CHANNELS_bp |
         nand.channels * nand.planes_per_channel << OMNIFLASH_REGS__EMULATOR__GEOMETRY__PLANES_bp |
         block_bits << OMNIFLASH_REGS__EMULATOR__GEOMETRY__BLOCK_BITS_bp;
}

}  // namespace

std::vector<RegisterWrite> emulator_writes(const Emulator& emulator) {
  const FlashTiming& timing = emulator.timing;
  std::vector<RegisterWrite> writes{
      {offsetof(Registers, power), 0},
      {offsetof(Registers, geometry), geometry(emulator)},
      {offsetof(Registers, plane_pages), emulator.blocks_per_plane * emulator.pages_per_block},
      {offsetof(Registers, data_base), page_of(emulator.pages)},
      {offsetof(Registers, spare_base), page_of(emulator.spares)},
      {offsetof(Registers, read), duration("read_us", timing.read_ns)},
      {offsetof(Registers, slow_read), duration("slow_read_us", timing.slow_read_ns)},
      {offsetof(Registers, write), duration("program_us", timing.program_ns)},
      {offsetof(Registers, slow_write), duration("slow_program_us", timing.slow_program_ns)},
      {offsetof(Registers, erase), duration("erase_us", timing.erase_ns)},
      {offsetof(Registers, transfer), duration("transfer_us", timing.transfer_ns)},
      {offsetof(Registers, suspend), duration("suspend_us", timing.suspend_ns)},
      {offsetof(Registers, power), 1},
  };
  for (RegisterWrite& write : writes) write.offset += offsetof(omniflash_regs_t, emulator);
  return writes;
}

}  // namespace omniflash
