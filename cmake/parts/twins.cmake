# The kernels' RTL twins under Verilator. Each rtl/kernels/NAME/files.f becomes the library
# twin_NAME, and tests/rtl/NAME/*.cpp the program test_rtl_NAME. twins_all links every twin.

if(NOT OMNIFLASH_RTL)
  return()
endif()

find_program(TWINS_VERILATOR verilator HINTS ${VERILATOR_ROOT}/../../bin REQUIRED)
execute_process(COMMAND ${TWINS_VERILATOR} --getenv VERILATOR_ROOT
  OUTPUT_VARIABLE twins_verilator_root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(twins_runtime ${twins_verilator_root}/include)

add_library(twins_verilated STATIC EXCLUDE_FROM_ALL
  ${twins_runtime}/verilated.cpp ${twins_runtime}/verilated_threads.cpp)
target_include_directories(twins_verilated SYSTEM PUBLIC ${twins_runtime} ${twins_runtime}/vltstd)
target_compile_definitions(twins_verilated PUBLIC VL_TIME_CONTEXT)
# Its evaluation loop runs twice a clock: at -O0 it took over a third of `--backend rtl`.
target_compile_options(twins_verilated PRIVATE -O1 PUBLIC -w)
target_link_libraries(twins_verilated PUBLIC Threads::Threads)

add_library(omniflash_twins STATIC EXCLUDE_FROM_ALL sim/rtl/twins/twin.cpp)
target_link_libraries(omniflash_twins PUBLIC omniflash_options)

add_library(twins_all INTERFACE)
file(GLOB twin_lists CONFIGURE_DEPENDS rtl/kernels/*/files.f)
foreach(twin_list IN LISTS twin_lists)
  cmake_path(GET twin_list PARENT_PATH twin)
  cmake_path(GET twin FILENAME twin)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${twin_list})
  file(STRINGS ${twin_list} twin_sources REGEX "^[^/#+-]")
  list(TRANSFORM twin_sources PREPEND ${PROJECT_SOURCE_DIR}/)
  set(twin_folder ${GENERATED}/twins/${twin})
  file(MAKE_DIRECTORY ${twin_folder})
  add_custom_command(
    OUTPUT ${twin_folder}/fast.cpp ${twin_folder}/slow.cpp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${twin_folder}/parts
    COMMAND ${TWINS_VERILATOR} --cc --quiet -O3 --assert --x-initial unique -Wno-fatal
            --output-groups 0 --output-split-cfuncs 2000 --Mdir ${twin_folder}/parts
            --prefix V${twin} --top-module ${twin}_kernel -f ${twin_list}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${twin_folder} -DNAME=${twin} -P cmake/join_verilated.cmake
    DEPENDS ${twin_list} ${twin_sources} cmake/join_verilated.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Verilating ${twin}")
  # An object library, because nothing names a twin: it enlists itself.
  add_library(twin_${twin} OBJECT EXCLUDE_FROM_ALL ${twin_folder}/fast.cpp ${twin_folder}/slow.cpp)
  set_source_files_properties(${twin_folder}/fast.cpp PROPERTIES COMPILE_OPTIONS -O1)
  set_source_files_properties(${twin_folder}/slow.cpp PROPERTIES COMPILE_OPTIONS -O0)
  target_include_directories(twin_${twin} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(twin_${twin} PRIVATE twins_verilated PUBLIC omniflash_twins)
  target_link_libraries(twins_all INTERFACE $<TARGET_OBJECTS:twin_${twin}> twin_${twin})

  file(GLOB twin_tests CONFIGURE_DEPENDS tests/rtl/${twin}/*.cpp)
  if(twin_tests)
    omniflash_test(rtl_${twin} SOURCES ${twin_tests} USES twin_${twin} omniflash_host)
  endif()
endforeach()

# omniflash._twins, for `omniflash bench kernels`.
if(NOT OMNIFLASH_SANITIZE)
  nanobind_add_module(_twins NB_SUPPRESS_WARNINGS host/bench/rtl/twins_module.cpp)
  target_link_libraries(_twins PRIVATE twins_all omniflash_host)
  set_target_properties(_twins PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  omniflash_install_in_wheel(TARGETS _twins LIBRARY)
endif()
