// The NAND of the log layout: dies whose planes work together, with pages larger than the host's
// 4 KiB and several pages in each program. It takes the FlashOp of ports.hpp, whose `plane` is then
// a die. The functions here say what the other fields hold.
//
// A die has `registers` read registers, and a program buffer. Its array does one thing at a time,
// and takes no load meanwhile.
#pragma once

#include "driver/abi/ports.hpp"

namespace omniflash {

// Each counts from the start of its die.
enum class DieUnit : std::uint32_t {};      // 4 KiB, with its own spare and ECC
enum class NandPage : std::uint32_t {};     // the same page of every plane: what one sense reaches
enum class ProgramUnit : std::uint32_t {};  // the NandPages that share their cells

struct DieShape {
  constexpr std::uint32_t sense_units() const { return planes * units_per_page; }
  constexpr std::uint32_t program_units() const { return sense_units() * pages_per_program; }

  std::uint32_t planes;
  std::uint32_t units_per_page;
  std::uint32_t pages_per_program;
};

// A program or an erase can stop only after each `every_ns` of its work, and only so often.
struct Pausing {
  std::uint32_t every_ns;  // 0 for at any time
  std::uint32_t most;
};

// What FlashTiming does not say.
struct DieTiming {
  std::uint32_t partial_read_ns;  // for at most one unit of each plane
  std::uint32_t resume_ns;
  Pausing program;
  Pausing erase;
};

// `units` has a bit for each unit of the page that will be unloaded.
constexpr FlashOp sense_op(std::uint16_t die, std::uint8_t reg, NandPage page,
                           std::uint32_t units) {
  return {FlashOpKind::kSense, reg, false, die, static_cast<std::uint32_t>(page), units, 0, 0};
}

// One unit of the page in `reg`.
constexpr FlashOp unload_op(std::uint16_t die, std::uint8_t reg, std::uint32_t unit,
                            CardAddress data, CardAddress spare) {
  return {FlashOpKind::kUnload, reg, false, die, unit, 0, data, spare};
}

// One unit of the program buffer. They are loaded in order, each with the address that the program
// will have. From the first load on, a power cut may spoil `target`.
constexpr FlashOp load_op(std::uint16_t die, ProgramUnit target, std::uint32_t unit,
                          CardAddress data, CardAddress spare) {
  return {FlashOpKind::kLoad, 0, false, die, unit, static_cast<std::uint32_t>(target), data, spare};
}

constexpr FlashOp program_op(std::uint16_t die, ProgramUnit unit) {
  return {FlashOpKind::kProgram, 0, false, die, static_cast<std::uint32_t>(unit), 0, 0, 0};
}

// The block of each plane, which together begin at `first`.
constexpr FlashOp erase_op(std::uint16_t die, DieUnit first) {
  return {FlashOpKind::kErase, 0, false, die, static_cast<std::uint32_t>(first), 0, 0, 0};
}

// kSuspend or kResume.
constexpr FlashOp pause_op(std::uint16_t die, FlashOpKind kind) {
  return {kind, 0, false, die, 0, 0, 0, 0};
}

}  // namespace omniflash
