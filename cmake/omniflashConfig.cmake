# find_package(omniflash) gives the target omniflash::omniflash.

if(TARGET omniflash::omniflash)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(Boost CONFIG COMPONENTS context)
find_dependency(PkgConfig)
pkg_check_modules(omniflash_needs REQUIRED QUIET IMPORTED_TARGET
  libisal liblz4 libhwy libxxhash tomlplusplus libibverbs librdmacm liburiparser uuid
  libcrypto re2 libpcre2-8)

get_filename_component(omniflash_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(omniflash::omniflash STATIC IMPORTED)
set_target_properties(omniflash::omniflash PROPERTIES
  IMPORTED_LOCATION "${omniflash_prefix}/lib/libomniflash.a"
  INTERFACE_INCLUDE_DIRECTORIES "${omniflash_prefix}/include/omniflash"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  # The search path is for the XRT module, which is loaded on first use.
  INTERFACE_LINK_OPTIONS "LINKER:-rpath,${omniflash_prefix}/lib"
  INTERFACE_LINK_LIBRARIES
    "PkgConfig::omniflash_needs;Boost::context;fmt::fmt;Threads::Threads;${CMAKE_DL_LIBS}")
unset(omniflash_prefix)
