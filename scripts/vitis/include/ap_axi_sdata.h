// Stands in for AMD's header, which comes only with Vitis: the form with no TUSER, TID or TDEST.
#pragma once

#include <ap_int.h>

template <int Bits, int User, int Id, int Dest>
struct ap_axiu {
  static_assert(Bits % 8 == 0 && User == 0 && Id == 0 && Dest == 0, "the stand-in lacks this form");

  ap_uint<Bits> data;
  ap_uint<Bits / 8> keep;
  ap_uint<Bits / 8> strb;
  ap_uint<1> last;
};
