// Finds the optional outside data, and makes seeded bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <vector>

namespace omniflash::test {

inline std::filesystem::path data_folder() {
  const char* folder = std::getenv("OMNIFLASH_DATA");
  return folder != nullptr ? folder : "../shared/data";
}

#define SKIP_WITHOUT_DATA()                                             \
  if (!std::filesystem::is_directory(::omniflash::test::data_folder())) \
  GTEST_SKIP() << "no outside test data: set OMNIFLASH_DATA"

inline std::vector<std::byte> read_file(const std::filesystem::path& path) {
  std::vector<std::byte> bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

inline std::vector<std::byte> random_bytes(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::byte> bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

}  // namespace omniflash::test
