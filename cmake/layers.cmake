# One static library for each layer, the Python module, and a test program for each folder of tests.

set(GENERATED ${PROJECT_BINARY_DIR}/generated)

add_custom_command(
  OUTPUT ${GENERATED}/omniflash_regs.h ${GENERATED}/omniflash_regs.sv
         ${GENERATED}/omniflash_regs_pkg.sv
  COMMAND Python::Interpreter scripts/generate_registers.py driver/abi/registers.rdl ${GENERATED}
  DEPENDS scripts/generate_registers.py driver/abi/registers.rdl
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(registers DEPENDS ${GENERATED}/omniflash_regs.h)

add_library(omniflash_options INTERFACE)
target_include_directories(omniflash_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(omniflash_options SYSTEM INTERFACE ${GENERATED})
# A kernel and its twin must round alike, so no multiply-add is fused behind the source's back.
target_compile_options(omniflash_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-unknown-pragmas -Wno-missing-field-initializers -ffp-contract=off
  $<$<BOOL:${OMNIFLASH_DEVELOP}>:-Werror>)

# omniflash_sources(OUT FOLDER...) lists the C++ files under the folders.
function(omniflash_sources out)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# omniflash_install_in_wheel(ARGUMENT...) is install(ARGUMENT...) into the Python package.
function(omniflash_install_in_wheel)
  if(SKBUILD)
    install(${ARGN} DESTINATION omniflash)
  endif()
endfunction()

# omniflash_layer(NAME FOLDERS ... WITHOUT ... USES ...) makes the library omniflash_NAME. Folders
# that it goes without need other libraries, and are built by a file in parts/.
function(omniflash_layer name)
  cmake_parse_arguments(arg "" "" "FOLDERS;WITHOUT;USES" ${ARGN})
  omniflash_sources(sources ${arg_FOLDERS})
  foreach(folder IN LISTS arg_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "/${folder}/[^/]*$")
  endforeach()
  add_library(omniflash_${name} STATIC ${sources} ${GENERATED}/empty.cpp)
  target_link_libraries(omniflash_${name} PUBLIC omniflash_options ${arg_USES})
  add_dependencies(omniflash_${name} registers)
endfunction()
file(CONFIGURE OUTPUT ${GENERATED}/empty.cpp CONTENT "")

omniflash_layer(hls FOLDERS hls)
set_target_properties(omniflash_hls PROPERTIES CXX_STANDARD 14)
omniflash_layer(driver FOLDERS driver WITHOUT driver/xrt USES fmt::fmt Threads::Threads)
omniflash_layer(sim
  FOLDERS sim/clock sim/model sim/profile
  USES omniflash_hls omniflash_driver Boost::context PkgConfig::tomlplusplus
       PkgConfig::libisal)
omniflash_layer(host
  FOLDERS host/kernels host/files host/runtime host/block host/open host/replay host/bench
  WITHOUT host/open/rtl host/bench/ycsb host/bench/rtl
  USES omniflash_sim PkgConfig::liblz4 PkgConfig::libhwy PkgConfig::libxxhash)
target_link_libraries(omniflash_host PRIVATE PkgConfig::re2 PkgConfig::libpcre2-8)

# Precompiled headers save a third of the compiling. They would hide a missing include, so
# clang-tidy is run without them, and they would defeat a compiler cache.
set(common_headers <algorithm> <filesystem> <functional> <map> <memory> <mutex> <optional> <random>
  <span> <string> <unordered_map> <vector> <fmt/format.h>)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(omniflash_sim PRIVATE ${common_headers})
  target_precompile_headers(omniflash_host PRIVATE ${common_headers})
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
omniflash_sources(bindings host/python/bindings)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_core PRIVATE omniflash_host)
if(OMNIFLASH_DEVELOP)
  set(package ${PROJECT_SOURCE_DIR}/host/python/omniflash)
else()
  set(package ${PROJECT_BINARY_DIR}/package)
endif()
if(OMNIFLASH_SANITIZE)
  # Python cannot load a sanitized module, and it must not replace the working one.
  set_target_properties(_core PROPERTIES EXCLUDE_FROM_ALL ON)
else()
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  nanobind_add_stub(core_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
    DEPENDS _core)
  omniflash_install_in_wheel(TARGETS _core LIBRARY)
  omniflash_install_in_wheel(FILES ${package}/_core.pyi)
endif()

# omniflash_test(NAME SOURCES ... USES ...) makes the GoogleTest program test_NAME.
function(omniflash_test name)
  if(NOT OMNIFLASH_DEVELOP)
    return()
  endif()
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  add_executable(test_${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  target_compile_options(test_${name} PRIVATE -O1)
  if(TARGET test_headers AND omniflash_host IN_LIST arg_USES)
    target_precompile_headers(test_${name} REUSE_FROM test_headers)
  endif()
  add_dependencies(tests test_${name})
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

if(OMNIFLASH_DEVELOP)
  enable_testing()
  find_package(GTest CONFIG REQUIRED)
  add_custom_target(tests)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    add_executable(test_headers EXCLUDE_FROM_ALL ${GENERATED}/empty.cpp)
    target_compile_options(test_headers PRIVATE -O1)
    target_link_libraries(test_headers PRIVATE omniflash_host GTest::gmock GTest::gtest_main)
    target_precompile_headers(test_headers PRIVATE ${common_headers} <gmock/gmock.h>)
  endif()
  # tests/hls/ftl/*_test.cpp becomes test_hls_ftl, and so on. tests/rtl needs Verilator: see parts/.
  file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/*_test.cpp)
  list(FILTER folders EXCLUDE REGEX "^rtl/")
  list(TRANSFORM folders REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    file(GLOB sources CONFIGURE_DEPENDS tests/${folder}/*.cpp)
    string(REPLACE / _ name ${folder})
    omniflash_test(${name} SOURCES ${sources} USES omniflash_host)
  endforeach()
endif()
