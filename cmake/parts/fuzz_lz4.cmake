# The LZ4 decompressor's fuzzer. It has its own sanitized copy of the kernel, whatever the build.

if(NOT OMNIFLASH_DEVELOP)
  return()
endif()

add_executable(fuzz_lz4 EXCLUDE_FROM_ALL tests/fuzz/lz4_decompress_fuzz.cpp
  hls/kernels/lz4_decompress/lz4_decompress.cpp sim/model/kernels/harness.cpp)
target_link_libraries(fuzz_lz4 PRIVATE omniflash_options PkgConfig::liblz4)
if(NOT OMNIFLASH_SANITIZE)
  target_compile_options(fuzz_lz4 PRIVATE
    -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(fuzz_lz4 PRIVATE -fsanitize=address,undefined)
endif()
add_dependencies(tests fuzz_lz4)
add_test(NAME fuzz_lz4 COMMAND fuzz_lz4 10000)
