find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(PkgConfig REQUIRED)
foreach(library libisal liblz4 libhwy libxxhash re2 libpcre2-8 tomlplusplus libibverbs librdmacm
                liburiparser uuid)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
