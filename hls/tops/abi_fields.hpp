// Written by `make abi` from the headers of driver/abi, which explain each field.
#pragma once

#include "driver/abi/memory.hpp"
#include "driver/abi/ports.hpp"

namespace omniflash {
namespace tops {

template <typename Wire>
void fields(Wire& wire, Deadline& record) {
  wire(record.within_ns);
  wire(record.flags);
}

template <typename Wire>
void fields(Wire& wire, IoFields& record) {
  fields(wire, record.deadline);
  wire(record.reserved);
  wire(record.data);
  wire(record.reserved_prp);
  wire(record.first_page);
  wire(record.pages_less_one);
  wire(record.control);
  wire(record.hints);
  wire(record.handle);
  for (int i = 0; i < 2; ++i) {
#pragma HLS UNROLL
    wire(record.reserved_tail[i]);
  }
}

template <typename Wire>
void fields(Wire& wire, GcWindow& record) {
  wire(record.elapsed_ns);
  wire(record.window_us);
  wire(record.drives);
  wire(record.position);
}

template <typename Wire>
void fields(Wire& wire, WindowFields& record) {
  fields(wire, record.turns);
  for (int i = 0; i < 5; ++i) {
#pragma HLS UNROLL
    wire(record.reserved[i]);
  }
}

template <typename Wire>
void fields(Wire& wire, KernelParams& record) {
  for (int i = 0; i < 4; ++i) {
#pragma HLS UNROLL
    wire(record.word[i]);
  }
}

template <typename Wire>
void fields(Wire& wire, ComputeFields& record) {
  wire(record.result);
  wire(record.segments);
  wire(record.output);
  wire(record.output_capacity);
  wire(record.segment_count);
  wire(record.flags);
  fields(wire, record.params);
  wire(record.handle);
  for (int i = 0; i < 3; ++i) {
#pragma HLS UNROLL
    wire(record.reserved[i]);
  }
}

template <typename Wire>
void fields(Wire& wire, FinishedCommand& record) {
  wire(record.result);
  wire(record.id);
  wire(record.status);
  wire(record.queue);
}

template <typename Wire>
void fields(Wire& wire, Job& record) {
  wire(record.source);
  wire(record.target);
  wire(record.source_bytes);
  wire(record.target_capacity);
  fields(wire, record.params);
  wire(record.tag);
  wire(record.kernel);
  wire(record.more);
  wire(record.lane);
}

template <typename Wire>
void fields(Wire& wire, KernelStatus& record) {
  wire(record.code);
  wire(record.value);
}

template <typename Wire>
void fields(Wire& wire, JobDone& record) {
  wire(record.tag);
  fields(wire, record.status);
  wire(record.output_bytes);
  wire(record.execute_ns);
}

template <typename Wire>
void fields(Wire& wire, FlashOp& record) {
  wire(record.kind);
  wire(record.reg);
  wire(record.untimed);
  wire(record.plane);
  wire(record.page);
  wire(record.target_page);
  wire(record.data);
  wire(record.spare);
}

template <typename Wire>
void fields(Wire& wire, SpareHeader& record) {
  wire(record.kind);
  wire(record.crc);
  wire(record.sequence);
  wire(record.logical);
  wire(record.members);
  wire(record.bit_errors);
  wire(record.reserved);
}

template <typename Wire>
void fields(Wire& wire, FlashDone& record) {
  wire(record.kind);
  wire(record.reg);
  wire(record.status);
  wire(record.plane);
  fields(wire, record.spare);
}

template <typename Wire>
void fields(Wire& wire, Line& record) {
  for (int i = 0; i < 16; ++i) {
#pragma HLS UNROLL
    wire(record.word[i]);
  }
}

template <typename Wire>
void fields(Wire& wire, MemoryRequest& record) {
  fields(wire, record.data);
  wire(record.mask);
  wire(record.address);
  wire(record.tag);
  wire(record.op);
}

template <typename Wire>
void fields(Wire& wire, MemoryResponse& record) {
  fields(wire, record.data);
  wire(record.tag);
  wire(record.failed);
}

}  // namespace tops
}  // namespace omniflash
