// Runs seeded, damaged blocks through one HLS decompressor, and compares each result with liblz4's.
// Built with ASan and UBSan. Usage: fuzz_lz4 CASES [FIRST_SEED]

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "hls/kernels/lz4_decompress/lz4_decompress.hpp"
#include "tests/support/lz4_edge_cases.hpp"
#include "tests/support/lz4_oracle.hpp"

int main(int count, char** arguments) {
  using namespace omniflash;
  const std::uint64_t cases = count > 1 ? std::strtoull(arguments[1], nullptr, 10) : 0;
  const std::uint64_t first = count > 2 ? std::strtoull(arguments[2], nullptr, 10) : 0;
  if (cases == 0) {
    std::fputs("usage: fuzz_lz4 CASES [FIRST_SEED]\n", stderr);
    return 2;
  }

  const auto kernel = std::make_unique<kernels::Lz4Decompress>();
  sim::KernelHarness harness;
  std::array<unsigned long long, 4> by_code{};
  const auto passes = [&](const test::Lz4Case& test) {
    const auto& result = harness.run(*kernel, lz4_decompress_params(test.limit), test.block);
    const std::string fault = test::lz4_fault(test, result);
    if (!fault.empty()) std::fprintf(stderr, "%s: %s\n", test.name.c_str(), fault.c_str());
    ++by_code.at(static_cast<std::size_t>(result.status.code));
    return fault.empty();
  };

  for (const auto& edge : test::lz4_edge_cases()) {
    if (!passes(edge.first)) return 1;
  }
  for (std::uint64_t index = 0; index < cases; ++index) {
    if (!passes(test::RandomLz4Case::make(first + index))) return 1;
  }
  std::printf("no faults: %llu sound, %llu with a bad limit, %llu corrupt, %llu too large\n",
              by_code[0], by_code[1], by_code[2], by_code[3]);
}
