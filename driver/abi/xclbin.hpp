// What a host finds in an omniflash xclbin, and how it starts and stops the card.
//
// To start: allocate the buffers and clear them, write their bus addresses to the shell, program
// the NAND emulator, set kRun, start the FTL and dispatch, and then enable the queues.
// To stop: disable the queues, wait for status.idle, clear kRun, and wait for both to return.
#pragma once

#include <cstdint>

#include "driver/abi/units.hpp"

namespace omniflash {
namespace xclbin {

// Each is "kernel:{instance}", and the host drives each through its registers. The shell's are
// those of registers.rdl and those below. A build whose capabilities.flash is clear
// has kDispatchOnly in place of kDispatch and kFtl. One with the log layout has kLogFtl in place of
// kFtl, with the same arguments.
constexpr const char* kShell = "omniflash_shell:{shell}";
constexpr const char* kDispatch = "omniflash_dispatch:{dispatch}";
constexpr const char* kDispatchOnly = "omniflash_dispatch_only:{dispatch}";
constexpr const char* kFtl = "omniflash_ftl:{ftl}";
constexpr const char* kLogFtl = "omniflash_log_ftl:{ftl}";

// Card address 0 is the first byte of one buffer, `card`, which holds the shared memory, the FTL's
// tables, the NAND's spares and its page registers. The NAND's pages alone can fill 4 GiB, so they
// have a second buffer, which only the emulator sees, from this card address on.
constexpr CardAddress kNandWindow = CardAddress{1} << 40U;

// The shell's register range, as it is packaged. XRT refuses any access beyond it, and the usual
// range ends before the doorbells.
constexpr std::uint32_t kRegisterBytes = 0x2000;

// The shell's registers that exist only on a card. They are write-only. An address is 64 bits,
// with the low word first, and lies on a page boundary.
constexpr std::uint32_t kCard = 0x800;       // the address of `card`, for every AXI port
constexpr std::uint32_t kNandPages = 0x808;  // the second buffer's
// Bit 0. While it is clear, dispatch and the FTL take no step, and return once the shell is quiet.
constexpr std::uint32_t kRun = 0x810;
// Vitis gives memory only to a port that has a pointer argument of its own. Those of the other
// ports are declared from here on, and have no register behind them.
constexpr std::uint32_t kDeclaredPointers = 0x840;

// The arguments of both dispatch kernels. Their streams follow, and the host sets none of those.
enum DispatchArgument : std::uint8_t {
  kDispatchCapacityPages,  // each has 64 bits, and means what it does in Identity
  kDispatchSharedBytes,
  kDispatchStripePages,
  kDispatchPlacementHandles,
  kDispatchTenants,
};

enum FtlArgument : std::uint8_t {
  kFtlBoot,  // the card address of the record in hls/ftl/boot.hpp or log/log_boot.hpp
};

// The shell offers one of these to dispatch and one to the FTL on every clock.
struct Tick {
  Nanos now;
  bool run;    // kRun
  bool quiet;  // the shell has no work, and no flash operation is under way
};

}  // namespace xclbin
}  // namespace omniflash
