// Builds the block commands, and names statuses.
#pragma once

#include <cstdint>
#include <string_view>

#include "driver/abi/command.hpp"

namespace omniflash {

// A read, write or write-zeroes of `pages` pages, at least one.
inline Command io_command(Opcode opcode, std::uint64_t first_page, std::uint32_t pages,
                          CardAddress data) {
  Command command{};
  command.opcode = opcode;
  command.namespace_id = 1;
  command.io.data = data;
  command.io.first_page = first_page;
  command.io.pages_less_one = static_cast<std::uint16_t>(pages - 1);
  return command;
}

// Has a write name a placement handle. The default one needs no directive.
inline void name_handle(Command& write, PlacementHandle handle) {
  if (handle == 0) return;
  write.io.control |= kPlacementDirective;
  write.io.handle = handle;
}

// A flush, or a query that writes its record at `data`.
inline Command plain_command(Opcode opcode, CardAddress data = 0) {
  return io_command(opcode, 0, 1, data);
}

inline Command window_command(const GcWindow& turns) {
  Command command = plain_command(Opcode::kSetGcWindow);
  command.window = {turns};
  return command;
}

constexpr std::string_view describe(Status status) {
  switch (status) {
    case Status::kSuccess:
      return "success";
    case Status::kInvalidOpcode:
      return "invalid opcode";
    case Status::kInvalidField:
      return "invalid field in the command";
    case Status::kDataTransferError:
      return "data transfer error";
    case Status::kInternalError:
      return "internal error";
    case Status::kWriteProtected:
      return "the drive is read-only";
    case Status::kLbaOutOfRange:
      return "address past the end of the drive";
    case Status::kCapacityExceeded:
      return "no flash is set aside for that";
    case Status::kWriteFault:
      return "write fault";
    case Status::kUnrecoveredRead:
      return "unrecovered read error";
    case Status::kKernelFailed:
      return "the kernel refused its input";
    case Status::kBusy:
      return "busy: the read would miss its deadline";
  }
  return "unknown status";
}

}  // namespace omniflash
