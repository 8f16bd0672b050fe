# cmake -DFOLDER=... -DNAME=... -P join_design.cmake
# Joins what Verilator wrote for one top into two files: what runs every clock, and what runs once
# or only for waves.

file(GLOB fast ${FOLDER}/parts/*.cpp)
list(TRANSFORM fast REPLACE ".+" "#include \"\\0\"\n")
set(slow ${fast})
list(FILTER fast EXCLUDE REGEX "__(Slow|Trace)")
list(FILTER slow INCLUDE REGEX "__(Slow|Trace)")
file(WRITE ${FOLDER}/slow.cpp ${slow})
file(WRITE ${FOLDER}/fast.cpp ${fast} "
#include \"sim/rtl/verilated_design.hpp\"
std::unique_ptr<omniflash::sim::Design> omniflash::sim::make_${NAME}_design() {
  return std::make_unique<VerilatedDesign<V${NAME}>>();
}
")
