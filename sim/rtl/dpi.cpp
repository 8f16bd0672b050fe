// The functions that the SystemVerilog of this folder imports.

#include "sim/rtl/board.hpp"

using omniflash::KernelId;
using omniflash::sim::Board;
using omniflash::sim::BusPort;
using omniflash::sim::CardBus;
using omniflash::sim::HlsStream;
using omniflash::sim::LinkedTwin;

namespace {

CardBus& bus() { return Board::current().bus(); }

}  // namespace

extern "C" {

void omniflash_hls_pop(int stream, std::uint32_t* record) {
  Board::current().pop(static_cast<HlsStream>(stream), record);
}

void omniflash_hls_push(int stream, const std::uint32_t* record) {
  Board::current().push(static_cast<HlsStream>(stream), record);
}

void omniflash_card_ar(int port, long long address, int beats) {
  bus().read_address(static_cast<BusPort>(port), address, beats);
}

char omniflash_card_r(int port, std::uint32_t* data) {
  return static_cast<char>(bus().read_data(static_cast<BusPort>(port), data));
}

void omniflash_card_aw(int port, long long address, int beats) {
  bus().write_address(static_cast<BusPort>(port), address, beats);
}

void omniflash_card_w(int port, const std::uint32_t* data, long long keep, std::uint8_t last) {
  bus().write_data(static_cast<BusPort>(port), data, keep, last != 0);
}

char omniflash_card_b(int port) {
  return static_cast<char>(bus().write_response(static_cast<BusPort>(port)));
}

void* omniflash_twin_open(int id) { return &Board::current().add_twin(static_cast<KernelId>(id)); }

void omniflash_twin_reset(void* twin) { static_cast<LinkedTwin*>(twin)->reset(); }

char omniflash_twin_clock(void* twin, char flags, const std::uint32_t* params,
                          const std::uint32_t* in_data, long long in_keep, std::uint32_t* out_data,
                          long long* out_keep, long long* status) {
  const LinkedTwin::Inputs inputs{static_cast<LinkedTwin::Flags>(flags), params, in_data,
                                  static_cast<std::uint64_t>(in_keep)};
  return static_cast<char>(
      static_cast<LinkedTwin*>(twin)->clock(inputs, {out_data, out_keep, status}));
}

}  // extern "C"
