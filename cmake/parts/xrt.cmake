# The xrt backend's module, where XRT is installed, and the same objects on a double of XRT.

# Debian's xrt.pc names folders that do not exist, so this looks for the files.
find_path(XRT_INCLUDE_DIR experimental/xrt_ip.h
  HINTS $ENV{XILINX_XRT}/include /opt/xilinx/xrt/include PATH_SUFFIXES xrt)
find_library(XRT_LIBRARY xrt_coreutil HINTS $ENV{XILINX_XRT}/lib /opt/xilinx/xrt/lib)
find_library(XRT_UUID_LIBRARY uuid)
option(OMNIFLASH_XRT "Build --backend xrt if XRT is found" ON)
target_link_libraries(omniflash_host PUBLIC ${CMAKE_DL_LIBS})
if(NOT (OMNIFLASH_XRT AND XRT_INCLUDE_DIR AND XRT_LIBRARY AND XRT_UUID_LIBRARY) OR OMNIFLASH_SANITIZE)
  message(STATUS "Leaving out --backend xrt")
  return()
endif()

omniflash_sources(xrt_sources driver/xrt)
add_library(xrt_transport OBJECT ${xrt_sources})
target_include_directories(xrt_transport SYSTEM PUBLIC ${XRT_INCLUDE_DIR})
target_link_libraries(xrt_transport PUBLIC omniflash_options ${XRT_UUID_LIBRARY})
target_link_options(xrt_transport INTERFACE LINKER:--no-undefined)
add_dependencies(xrt_transport registers)

add_library(omniflash_xrt MODULE)
target_link_libraries(omniflash_xrt PRIVATE xrt_transport ${XRT_LIBRARY})
set_target_properties(omniflash_xrt PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
omniflash_install_in_wheel(TARGETS omniflash_xrt LIBRARY)
if(NOT SKBUILD)
  install(TARGETS omniflash_xrt LIBRARY DESTINATION lib)
endif()

if(NOT (OMNIFLASH_DEVELOP AND OMNIFLASH_RTL))
  return()
endif()
# The double defines members of XRT's classes, whose private parts change between releases.
if(EXISTS ${XRT_INCLUDE_DIR}/version.h)
  file(STRINGS ${XRT_INCLUDE_DIR}/version.h xrt_known REGEX "xrt_build_version.. = \"2\\.13\\.")
endif()
if(NOT xrt_known)
  message(WARNING "The XRT double is written for XRT 2.13's headers, so its tests are left out")
  return()
endif()

omniflash_sources(xrt_double_sources tests/rtl/xrt/double)
add_library(xrt_double SHARED EXCLUDE_FROM_ALL ${xrt_double_sources})
target_compile_options(xrt_double PRIVATE -O1)
target_link_libraries(xrt_double PRIVATE xrt_transport rtl_backend)
target_link_options(xrt_double PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB xrt_tests CONFIGURE_DEPENDS tests/rtl/xrt/*.cpp)
omniflash_test(rtl_xrt SOURCES ${xrt_tests} USES xrt_double omniflash_host)
target_compile_definitions(test_rtl_xrt PRIVATE XRT_DOUBLE="$<TARGET_FILE:xrt_double>")
target_link_options(test_rtl_xrt PRIVATE LINKER:--wrap=preadv,--wrap=pwritev)
