# Looks for XRT. If it can be used, sets XRT_VERSION, XRT_INCLUDE_DIRS and XRT_LIBRARY.
# Debian's xrt.pc names folders that do not exist, so this looks for the files.

set(xrt_oldest 2.13)
set(xrt_newest 2.25)
set(xrt_range "XRT ${xrt_oldest} (2022.1) to ${xrt_newest}")

set(xrt_homes $ENV{XILINX_XRT} /opt/xilinx/xrt)
find_path(XRT_INCLUDE_DIR NAMES xrt/xrt_bo.h experimental/xrt_bo.h
  HINTS ${xrt_homes} PATH_SUFFIXES include include/xrt xrt)
find_library(XRT_LIBRARY xrt_coreutil
  HINTS ${xrt_homes} PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(NOT (XRT_INCLUDE_DIR AND XRT_LIBRARY))
  return()
endif()

set(xrt_found "of no known version")
foreach(header version.h xrt/detail/version.h xrt/detail/version-slim.h)
  if(EXISTS ${XRT_INCLUDE_DIR}/${header})
    file(READ ${XRT_INCLUDE_DIR}/${header} text)
    if(text MATCHES "xrt_build_version\\[\\] = \"([0-9]+\\.[0-9]+)")
      set(xrt_found ${CMAKE_MATCH_1})
    endif()
  endif()
endforeach()

if(xrt_found VERSION_LESS xrt_oldest)
  message(WARNING "${XRT_INCLUDE_DIR} has XRT ${xrt_found}, and omniflash supports ${xrt_range}. "
    "Leaving out --backend xrt: install a newer XRT, and run `make clean` first.")
  return()
elseif(xrt_found VERSION_GREATER xrt_newest)
  message(WARNING "${XRT_INCLUDE_DIR} has XRT ${xrt_found}, and omniflash supports ${xrt_range}. "
    "Trying it: if driver/xrt does not compile, configure with -DOMNIFLASH_XRT=OFF.")
endif()

set(XRT_VERSION ${xrt_found})
set(XRT_INCLUDE_DIRS ${XRT_INCLUDE_DIR})
# From 2025.1 on, `experimental` lies inside `xrt`.
if(EXISTS ${XRT_INCLUDE_DIR}/xrt/experimental/xrt_ip.h)
  list(PREPEND XRT_INCLUDE_DIRS ${XRT_INCLUDE_DIR}/xrt)
endif()
