// AMD's open-source ap_int.h refuses __SYNTHESIS__, so it alone is read without it.
#pragma once

#pragma push_macro("__SYNTHESIS__")
#undef __SYNTHESIS__
#include_next <ap_int.h>
#pragma pop_macro("__SYNTHESIS__")
