# The rtl backend: both tops under Verilator, with the kernels' twins linked in. A program that
# links rtl_backend has `--backend rtl`.

if(NOT OMNIFLASH_RTL)
  return()
endif()

find_package(ZLIB REQUIRED)  # for FST
find_program(RTL_VERILATOR verilator HINTS ${VERILATOR_ROOT}/../../bin REQUIRED)
execute_process(COMMAND ${RTL_VERILATOR} --getenv VERILATOR_ROOT
  OUTPUT_VARIABLE rtl_verilator_root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

set(rtl_shipped_kernels
  1=rain 2=crc32c 3=lz4_compress 4=lz4_decompress 5=knn_u8 6=knn_f32 7=grep 8=knn_screen 9=xxh32)
set(OMNIFLASH_RTL_KERNELS "" CACHE STRING "Users' twins, each as KernelId=folder of rtl/kernels")
set(rtl_kernel_bits 0)
set(rtl_twin_names "")
file(GLOB rtl_twin_lists CONFIGURE_DEPENDS rtl/kernels/*/files.f)
foreach(rtl_kernel IN LISTS rtl_shipped_kernels OMNIFLASH_RTL_KERNELS)
  if(NOT rtl_kernel MATCHES "^([0-9]+)=([a-z0-9_]+)$")
    message(FATAL_ERROR "OMNIFLASH_RTL_KERNELS: ${rtl_kernel} is not KernelId=folder")
  endif()
  if(${PROJECT_SOURCE_DIR}/rtl/kernels/${CMAKE_MATCH_2}/files.f IN_LIST rtl_twin_lists)
    math(EXPR rtl_kernel_bits "${rtl_kernel_bits} | 1 << ${CMAKE_MATCH_1}")
    string(APPEND rtl_twin_names "{${CMAKE_MATCH_1},\"${CMAKE_MATCH_2}\"},")
  else()
    message(WARNING "rtl/kernels/${CMAKE_MATCH_2} has no files.f, so --backend rtl lacks it")
  endif()
endforeach()

# A module of sim/rtl takes the place of the one with its name.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rtl/top/files.f)
file(STRINGS rtl/top/files.f rtl_sources REGEX "^rtl/")
list(REMOVE_ITEM rtl_sources rtl/shell/unit_clock.sv)
list(TRANSFORM rtl_sources PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB rtl_simulation CONFIGURE_DEPENDS sim/rtl/*.sv)
list(PREPEND rtl_sources ${PROJECT_SOURCE_DIR}/rtl/top/waivers.vlt
  ${GENERATED}/omniflash_regs_pkg.sv ${GENERATED}/omniflash_regs.sv)
list(APPEND rtl_sources ${rtl_simulation})

set(rtl_fast "")
set(rtl_slow ${rtl_verilator_root}/include/verilated_dpi.cpp)
foreach(rtl_top alveo smartssd)
  set(rtl_folder ${GENERATED}/tops/${rtl_top})
  string(COMPARE EQUAL ${rtl_top} alveo rtl_has_flash)
  file(MAKE_DIRECTORY ${rtl_folder})
  add_custom_command(
    OUTPUT ${rtl_folder}/fast.cpp ${rtl_folder}/slow.cpp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${rtl_folder}/parts
    COMMAND ${RTL_VERILATOR} --cc --quiet -O3 --x-initial unique -Wno-fatal --trace-fst
            --timescale 1ps/1ps --output-groups 0 --output-split-cfuncs 2000
            --Mdir ${rtl_folder}/parts --prefix V${rtl_top} --top-module omniflash_sim
            -GHasFlash=1'b${rtl_has_flash} -GKernels=${rtl_kernel_bits}
            +incdir+${PROJECT_SOURCE_DIR}/rtl/top ${rtl_sources}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${rtl_folder} -DNAME=${rtl_top} -P cmake/join_design.cmake
    DEPENDS ${rtl_sources} rtl/top/ports.svh cmake/join_design.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Verilating the ${rtl_top} top" VERBATIM)
  list(APPEND rtl_fast ${rtl_folder}/fast.cpp)
  list(APPEND rtl_slow ${rtl_folder}/slow.cpp)
endforeach()

add_library(rtl_tops STATIC EXCLUDE_FROM_ALL
  ${rtl_fast} ${rtl_slow} ${rtl_verilator_root}/include/verilated_fst_c.cpp)
set_source_files_properties(${rtl_slow} ${rtl_verilator_root}/include/verilated_fst_c.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(rtl_tops PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rtl_tops PRIVATE twins_verilated ZLIB::ZLIB PkgConfig::liblz4)
add_dependencies(rtl_tops registers)

# An object library, because nothing names the backend: it installs itself.
file(GLOB rtl_harness CONFIGURE_DEPENDS sim/rtl/*.cpp)
add_library(rtl_harness OBJECT EXCLUDE_FROM_ALL ${rtl_harness} host/open/rtl/install.cpp)
set_source_files_properties(sim/rtl/linked_twin.cpp
  PROPERTIES COMPILE_DEFINITIONS "OMNIFLASH_LINKED_TWINS=${rtl_twin_names}")
target_link_libraries(rtl_harness PUBLIC omniflash_options)
add_dependencies(rtl_harness registers)
add_library(rtl_backend INTERFACE)
target_link_libraries(rtl_backend INTERFACE
  $<TARGET_OBJECTS:rtl_harness> rtl_harness rtl_tops twins_all omniflash_host)

target_sources(_core PRIVATE host/bench/rtl/shell_binding.cpp)
target_link_libraries(_core PRIVATE rtl_backend)

omniflash_sources(rtl_tests tests/rtl/system)
omniflash_test(rtl_system SOURCES ${rtl_tests} USES rtl_backend)
