# Only the Python package opens compressed files, so the C++ library does not need libarchive.
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
target_link_libraries(_core PRIVATE PkgConfig::libarchive)
