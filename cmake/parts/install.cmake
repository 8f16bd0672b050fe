# `cmake --install`: the public headers, one static library of every layer, and the CMake package.

if(SKBUILD OR OMNIFLASH_SANITIZE)
  return()
endif()

add_library(omniflash STATIC $<TARGET_OBJECTS:omniflash_hls> $<TARGET_OBJECTS:omniflash_driver>
  $<TARGET_OBJECTS:omniflash_sim> $<TARGET_OBJECTS:omniflash_host>)
install(TARGETS omniflash ARCHIVE DESTINATION lib)

# The public API, which docs/reference/cpp.md describes. Every other header may change at any time.
set(public_headers
  driver/abi/command.hpp driver/abi/kernel.hpp driver/abi/knn.hpp driver/abi/lz4.hpp
  driver/abi/units.hpp driver/base/clock.hpp driver/base/error.hpp driver/base/readers.hpp
  driver/card_memory.hpp driver/card_options.hpp driver/device.hpp driver/transport.hpp
  host/block/block_device.hpp host/files/file_types.hpp host/kernels/knn.hpp
  host/open/block_drive.hpp host/open/drive.hpp host/open/options.hpp
  host/replay/replay.hpp host/replay/result.hpp host/replay/trace/trace.hpp
  host/runtime/cache/file.hpp host/runtime/cache/file_system.hpp host/runtime/cache/options.hpp
  host/runtime/compute/calibration.hpp host/runtime/compute/compute.hpp
  host/runtime/compute/future.hpp host/runtime/compute/options.hpp
  host/runtime/compute/request.hpp host/runtime/placement/decision.hpp)
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/omniflash/${folder})
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/omniflashConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/omniflashConfig.cmake ${PROJECT_BINARY_DIR}/omniflashConfigVersion.cmake
  DESTINATION lib/cmake/omniflash)
