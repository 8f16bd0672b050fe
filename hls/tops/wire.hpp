// Records as AXI4-Stream transfers.
#pragma once

#include <ap_axi_sdata.h>
#include <ap_int.h>
#include <hls_stream.h>

#include "hls/tops/records.hpp"

namespace omniflash {
namespace tops {

template <typename Record>
using Transfer = ap_axiu<transfer_bits<Record>(), 0, 0, 0>;

// A top's stream arguments. The two names only state the direction.
template <typename Record>
using In = hls::stream<Transfer<Record>>;
template <typename Record>
using Out = hls::stream<Transfer<Record>>;

// Walks a record's fields, copying each to or from its bits. Once inlined, every position is a
// constant, and all of this is wiring.
template <int Bits, bool Packing>
class Wire {
 public:
  explicit Wire(const ap_uint<Bits>& bits) : bits_(bits) {}

  ap_uint<Bits> bits() const { return bits_; }

  void operator()() {}

  template <typename Field, typename... Rest>
  void operator()(Field& field, Rest&... rest) {
#pragma HLS INLINE
    constexpr int kWidth = 8 * sizeof(Field);
    const int low = (next_ + kWidth - 1) / kWidth * kWidth;
    next_ = low + kWidth;
    if (Packing) {
      bits_.range(next_ - 1, low) = static_cast<unsigned long long>(field);
    } else {
      field = static_cast<Field>(bits_.range(next_ - 1, low).to_uint64());
    }
    (*this)(rest...);
  }

 private:
  ap_uint<Bits> bits_;
  int next_ = 0;
};

template <typename Record>
constexpr bool takes_two_transfers() {
  return wire_bits<Record>() > transfer_bits<Record>();
}

// A record that is wider than a transfer goes in two, with its low half first.
template <typename Record>
Transfer<Record> pack(Record record, bool high_half) {
#pragma HLS INLINE recursive
  constexpr int kBits = wire_bits<Record>();
  constexpr int kTransferBits = transfer_bits<Record>();
  Wire<kBits, true> wire(0);
  fields(wire, record);
  ap_uint<kBits> bits = wire.bits();
  Transfer<Record> transfer;
  transfer.data = bits.range(kTransferBits - 1, 0);
  if (high_half) transfer.data = bits.range(kBits - 1, kBits - kTransferBits);
  transfer.keep = -1;
  transfer.strb = -1;
  transfer.last = high_half || !takes_two_transfers<Record>();
  return transfer;
}

// Waits for room in the stream.
template <typename Record>
void write_record(Out<Record>& port, const Record& record) {
#pragma HLS INLINE recursive
  port.write(pack(record, false));
  if (takes_two_transfers<Record>()) port.write(pack(record, true));
}

// Reads the record that begins with `first`. A second transfer is always right behind it.
template <typename Record>
Record unpack(const Transfer<Record>& first, In<Record>& port) {
#pragma HLS INLINE recursive
  constexpr int kBits = wire_bits<Record>();
  constexpr int kTransferBits = transfer_bits<Record>();
  ap_uint<kBits> bits = first.data;
  if (kBits > kTransferBits) bits.range(kBits - 1, kBits - kTransferBits) = port.read().data;
  Record record{};
  Wire<kBits, false> wire(bits);
  fields(wire, record);
  return record;
}

}  // namespace tops
}  // namespace omniflash
