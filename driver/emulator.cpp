#include "driver/emulator.hpp"

#include <fmt/format.h>
#include <omniflash_regs.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

using Registers = omniflash_regs__emulator_t;

// rtl/nand/nand_pkg.sv
constexpr std::uint32_t kMaxChannels = 8;
constexpr std::uint32_t kMaxPlanesPerChannel = 8;
constexpr std::uint32_t kMaxPagesPerBlock = 1U << 15U;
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

std::uint32_t log2_of(std::uint32_t power) { return std::countr_zero(power); }

// A die takes the place of one plane.
std::uint32_t geometry(const Emulator& nand, std::uint32_t planes_per_die,
                       std::uint32_t block_bits) {
  at_most(kMaxChannels, "channels", nand.channels);
  at_most(kMaxPlanesPerChannel * planes_per_die, "planes_per_channel", nand.planes_per_channel);
  const std::uint32_t planes = nand.channels * nand.planes_per_channel / planes_per_die;
  return nand.channels << OMNIFLASH_REGS__EMULATOR__GEOMETRY__CHANNELS_bp |
         planes << OMNIFLASH_REGS__EMULATOR__GEOMETRY__PLANES_bp |
         block_bits << OMNIFLASH_REGS__EMULATOR__GEOMETRY__BLOCK_BITS_bp;
}

std::vector<RegisterWrite> plane_writes(const Emulator& nand) {
  at_most(kMaxPagesPerBlock, "pages_per_block", nand.pages_per_block);
  if (!std::has_single_bit(nand.pages_per_block)) {
    throw InputError(fmt::format(
        "the RTL's NAND emulator needs pages_per_block to be a power of two, not {}; change it, or "
        "use --backend model",
        nand.pages_per_block));
  }
  return {
      {offsetof(Registers, geometry), geometry(nand, 1, log2_of(nand.pages_per_block))},
      {offsetof(Registers, plane_pages), nand.blocks_per_plane * nand.pages_per_block},
      {offsetof(Registers, dies), 0},
      {offsetof(Registers, slow_read), duration("slow_read_us", nand.timing.slow_read_ns)},
      {offsetof(Registers, slow_write), duration("slow_program_us", nand.timing.slow_program_ns)},
  };
}

// The registers are wide enough for any dies that a profile can have.
std::vector<RegisterWrite> die_writes(const Emulator& nand, const EmulatedDies& dies) {
  const auto& [shape, timing, registers] = dies;
  const std::uint32_t block_units = nand.pages_per_block * shape.sense_units();
  return {
      {offsetof(Registers, geometry), geometry(nand, shape.planes, 0)},
      {offsetof(Registers, plane_pages), nand.blocks_per_plane * block_units},
      {offsetof(Registers, dies),
       OMNIFLASH_REGS__EMULATOR__DIES__ON_bm |
           log2_of(shape.units_per_page) << OMNIFLASH_REGS__EMULATOR__DIES__PAGE_BITS_bp |
           log2_of(shape.sense_units()) << OMNIFLASH_REGS__EMULATOR__DIES__SENSE_BITS_bp |
           shape.pages_per_program << OMNIFLASH_REGS__EMULATOR__DIES__PROGRAM_PAGES_bp |
           registers << OMNIFLASH_REGS__EMULATOR__DIES__REGISTERS_bp},
      {offsetof(Registers, block_units), block_units},
      {offsetof(Registers, suspends),
       timing.program.most << OMNIFLASH_REGS__EMULATOR__SUSPENDS__WRITE_bp |
           timing.erase.most << OMNIFLASH_REGS__EMULATOR__SUSPENDS__ERASE_bp},
      {offsetof(Registers, partial_read), duration("partial_read_us", timing.partial_read_ns)},
      {offsetof(Registers, resume), duration("resume_us", timing.resume_ns)},
      {offsetof(Registers, write_stretch),
       duration("program_suspend_every_us", timing.program.every_ns)},
      {offsetof(Registers, erase_stretch),
       duration("erase_suspend_every_us", timing.erase.every_ns)},
  };
}

}  // namespace

std::vector<RegisterWrite> emulator_writes(const Emulator& emulator) {
  const FlashTiming& timing = emulator.timing;
  std::vector<RegisterWrite> writes{
      {offsetof(Registers, power), 0},
      {offsetof(Registers, data_base), page_of(emulator.pages)},
      {offsetof(Registers, spare_base), page_of(emulator.spares)},
      {offsetof(Registers, read), duration("read_us", timing.read_ns)},
      {offsetof(Registers, write), duration("program_us", timing.program_ns)},
      {offsetof(Registers, erase), duration("erase_us", timing.erase_ns)},
      {offsetof(Registers, transfer), duration("transfer_us", timing.transfer_ns)},
      {offsetof(Registers, suspend), duration("suspend_us", timing.suspend_ns)},
  };
  std::ranges::copy(emulator.dies ? die_writes(emulator, *emulator.dies) : plane_writes(emulator),
                    std::back_inserter(writes));
  writes.push_back({offsetof(Registers, power), 1});
  for (RegisterWrite& write : writes) write.offset += offsetof(omniflash_regs_t, emulator);
  return writes;
}

}  // namespace omniflash
