# cmake -DFOLDER=... -DNAME=... -P join_verilated.cmake
# Joins what Verilator wrote for one twin into two files: what runs every clock, and what runs once.
# Their names do not depend on the design, and Verilator's headers are parsed only twice.

file(GLOB parts ${FOLDER}/parts/*.cpp)
set(fast "")
set(slow "")
foreach(part IN LISTS parts)
  if(part MATCHES "__Slow\\.cpp$")
    string(APPEND slow "#include \"${part}\"\n")
  else()
    string(APPEND fast "#include \"${part}\"\n")
  endif()
endforeach()
file(WRITE ${FOLDER}/fast.cpp "${fast}")
file(WRITE ${FOLDER}/slow.cpp "${slow}
#include \"parts/V${NAME}.h\"
#include \"sim/rtl/twins/verilated_circuit.hpp\"
static const bool kEnlisted = omniflash::sim::VerilatedCircuit<V${NAME}>::enlist(\"${NAME}\");
")
