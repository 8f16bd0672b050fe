# NVMe over Fabrics, both ends. Of libnvme only the header of NVMe's structures is used.

pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto>=3)
find_path(LIBNVME_INCLUDE_DIR nvme/types.h REQUIRED)
omniflash_sources(nvme_sources host/nvme host/serve/nvme)
target_sources(omniflash_host PRIVATE ${nvme_sources} host/serve/export.cpp)
target_include_directories(omniflash_host SYSTEM PUBLIC ${LIBNVME_INCLUDE_DIR})
target_link_libraries(omniflash_host PUBLIC PkgConfig::libibverbs PkgConfig::librdmacm
  PkgConfig::liburiparser PkgConfig::uuid PkgConfig::libcrypto)
set_source_files_properties(host/nvme/target/pages.cpp PROPERTIES
  COMPILE_DEFINITIONS OMNIFLASH_VERSION="${PROJECT_VERSION}")
