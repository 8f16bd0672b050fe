# The two front ends of the file layer, which need libraries that nothing else does.

pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3)
omniflash_layer(mount FOLDERS host/serve/mount USES omniflash_host PkgConfig::fuse3)
target_compile_definitions(omniflash_mount PRIVATE FUSE_USE_VERSION=31)

find_library(LEVELDB_LIBRARY leveldb REQUIRED)
omniflash_layer(leveldb FOLDERS host/serve/leveldb host/bench/ycsb
  USES omniflash_host ${LEVELDB_LIBRARY})

target_link_libraries(_core PRIVATE omniflash_mount omniflash_leveldb)
if(TARGET test_host_serve_leveldb)
  target_link_libraries(test_host_serve_leveldb PRIVATE omniflash_leveldb)
endif()
