// Card memory as the control blocks reach it, through their m_axi port.
#pragma once

#include <cstdint>
#include <cstring>

#include "driver/abi/units.hpp"

namespace omniflash {

template <typename Record>
Record load(const std::uint8_t* card, CardAddress address) {
  Record record;
  std::memcpy(&record, card + address, sizeof record);
  return record;
}

template <typename Record>
void store(std::uint8_t* card, CardAddress address, const Record& record) {
  std::memcpy(card + address, &record, sizeof record);
}

// Keeps the stores before it ahead of the stores after it, so that power may fail between them.
// One AXI port keeps its writes in order by itself; a compiler has to be told.
inline void order_stores() {
#ifndef __SYNTHESIS__
  __asm__ __volatile__("" ::: "memory");
#endif
}

}  // namespace omniflash
