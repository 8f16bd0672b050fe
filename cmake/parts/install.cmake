# `cmake --install`: the headers, one static library of every layer, and the CMake package.

if(SKBUILD OR OMNIFLASH_SANITIZE)
  return()
endif()

add_library(omniflash STATIC $<TARGET_OBJECTS:omniflash_hls> $<TARGET_OBJECTS:omniflash_driver>
  $<TARGET_OBJECTS:omniflash_sim> $<TARGET_OBJECTS:omniflash_host>)
install(TARGETS omniflash ARCHIVE DESTINATION lib)
install(DIRECTORY driver hls host sim DESTINATION include/omniflash FILES_MATCHING PATTERN *.hpp
  REGEX "/host/(python|serve)$|/sim/rtl$" EXCLUDE)
install(FILES ${GENERATED}/omniflash_regs.h DESTINATION include/omniflash)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/omniflashConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/omniflashConfig.cmake ${PROJECT_BINARY_DIR}/omniflashConfigVersion.cmake
  DESTINATION lib/cmake/omniflash)
