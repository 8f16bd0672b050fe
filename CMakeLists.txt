cmake_minimum_required(VERSION 3.22)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(omniflash VERSION ${version} LANGUAGES CXX)

option(OMNIFLASH_DEVELOP "Tests, warnings as errors, and the Python module in the source tree" OFF)
option(OMNIFLASH_RTL "Build the RTL under Verilator" OFF)
set(OMNIFLASH_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(OMNIFLASH_SANITIZE)
  add_compile_options(-g1 -fsanitize=${OMNIFLASH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${OMNIFLASH_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# Parts with their own dependencies or flags.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
