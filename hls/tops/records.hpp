// The fields of every record that crosses a kernel's boundary, in the order they lie in TDATA.
// Each starts at the next multiple of its size, so TDATA is the struct's memory with zeros for
// padding, which is what rtl/shell/abi_pkg.sv expects. Vitis would lay out a struct by other rules.
#pragma once

#include "driver/abi/xclbin.hpp"
#include "hls/ftl/ports.hpp"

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
void fields(Wire& wire, KernelParams& params) {
  wire(params.word[0], params.word[1], params.word[2], params.word[3]);
}

template <typename Wire>
void fields(Wire& wire, KernelStatus& status) {
  wire(status.code, status.value);
}

template <typename Wire>
void fields(Wire& wire, GcWindow& turns) {
  wire(turns.elapsed_ns, turns.window_us, turns.drives, turns.position);
}

template <typename Wire>
void fields(Wire& wire, WindowFields& window) {
  fields(wire, window.turns);
  for (std::uint64_t& word : window.reserved) wire(word);
}

template <typename Wire>
void fields(Wire& wire, IoFields& io) {
  wire(io.deadline.within_ns, io.deadline.flags, io.reserved, io.data, io.reserved_prp,
       io.first_page, io.pages_less_one, io.control, io.reserved_tail[0], io.reserved_tail[1],
       io.reserved_tail[2]);
}

template <typename Wire>
void fields(Wire& wire, ComputeFields& compute) {
  wire(compute.result, compute.segments, compute.output, compute.output_capacity,
       compute.segment_count, compute.flags);
  fields(wire, compute.params);
  wire(compute.reserved);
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
void fields(Wire& wire, FinishedCommand& finished) {
  wire(finished.result, finished.id, finished.status, finished.queue);
}

template <typename Wire>
void fields(Wire& wire, Job& job) {
  wire(job.source, job.target, job.source_bytes, job.target_capacity);
  fields(wire, job.params);
  wire(job.tag, job.kernel, job.more);
}

template <typename Wire>
void fields(Wire& wire, JobDone& done) {
  wire(done.tag);
  fields(wire, done.status);
  wire(done.output_bytes, done.execute_ns);
}

template <typename Wire>
void fields(Wire& wire, FlashOp& op) {
  wire(op.kind, op.reg, op.untimed, op.plane, op.page, op.target_page, op.data, op.spare);
}

template <typename Wire>
void fields(Wire& wire, FlashDone& done) {
  wire(done.kind, done.reg, done.status, done.plane);
}

template <typename Wire>
void fields(Wire& wire, FtlRequest& request) {
  wire(request.data, request.first_page, request.pages, request.tag, request.kind,
       request.deadline.within_ns, request.deadline.flags);
  fields(wire, request.turns);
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
