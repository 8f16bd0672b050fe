# Lists users' kernels for the model. The header my_kernel.hpp holds omniflash::kernels::MyKernel.

set(OMNIFLASH_USER_KERNELS "" CACHE STRING "Headers of kernels that are kept outside hls/user")
file(GLOB user_headers CONFIGURE_DEPENDS hls/user/*.hpp examples/kernels/*.hpp)

set(user_includes "")
set(user_structs "")
foreach(user_header IN LISTS user_headers OMNIFLASH_USER_KERNELS)
  cmake_path(GET user_header STEM user_stem)
  if(NOT user_stem MATCHES "^[a-z][a-z0-9]*(_[a-z0-9]+)*$")
    message(FATAL_ERROR "${user_header}: name a kernel's file in snake_case, as in byte_filter.hpp")
  endif()
  string(REPLACE _ ";" user_words ${user_stem})
  set(user_struct "")
  foreach(user_word IN LISTS user_words)
    string(SUBSTRING ${user_word} 0 1 user_initial)
    string(SUBSTRING ${user_word} 1 -1 user_word)
    string(TOUPPER ${user_initial} user_initial)
    string(APPEND user_struct ${user_initial}${user_word})
  endforeach()
  string(APPEND user_includes "#include \"${user_header}\"\n")
  list(APPEND user_structs omniflash::kernels::${user_struct})
endforeach()
list(JOIN user_structs ", " user_structs)

file(CONFIGURE OUTPUT ${GENERATED}/user_kernels.hpp
  CONTENT "#pragma once\n@user_includes@#define OMNIFLASH_USER_KERNELS @user_structs@\n")
