// The fields of every record that crosses a kernel's boundary, in the order they lie in TDATA.
// Each starts at the next multiple of its size, so TDATA is the struct's memory with zeros for
// padding, which is what rtl/shell/abi_pkg.sv expects. Vitis would lay out a struct by other rules.
#pragma once

#include "driver/abi/xclbin.hpp"
#include "hls/ftl/ports.hpp"
#include "hls/tops/abi_fields.hpp"

namespace omniflash {
namespace tops {

// Vitis wants TDATA to be a power of two of at most 512 bits. So a record is padded, and the one
// that is wider, FetchedCommand, goes in two transfers with its low half first.
template <typename Record>
constexpr int wire_bits() {
  return 8 << (32 - __builtin_clz(sizeof(Record) - 1));
}

template <typename Record>
constexpr int transfer_bits() {
  static_assert(wire_bits<Record>() <= 1024, "a record has at most two transfers");
  return wire_bits<Record>() < 512 ? wire_bits<Record>() : 512;
}

template <typename Wire>
void fields(Wire& wire, FetchedCommand& fetched) {
  Command& command = fetched.command;
  wire(command.opcode, command.flags, command.id, command.namespace_id);
  if (command.opcode == Opcode::kSetGcWindow) {
    fields(wire, command.window);
  } else {
    is_compute(command.opcode) ? fields(wire, command.compute) : fields(wire, command.io);
  }
  wire(fetched.fetched_at, fetched.queue);
}

template <typename Wire>
void fields(Wire& wire, FtlRequest& request) {
  wire(request.data, request.first_page, request.pages, request.tag, request.kind,
       request.deadline.within_ns, request.deadline.flags);
  fields(wire, request.turns);
  wire(request.handle);
}

template <typename Wire>
void fields(Wire& wire, FtlReply& reply) {
  wire(reply.status, reply.tag, reply.result);
}

template <typename Wire>
void fields(Wire& wire, xclbin::Tick& tick) {
  wire(tick.now, tick.run, tick.quiet);
}

}  // namespace tops
}  // namespace omniflash
