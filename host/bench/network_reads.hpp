// Random 4 KiB reads over a socket, in wall time: from an NVMe target, and from an NBD server. One
// loop drives both, on one thread and one connection, so that the client costs each the same.
#pragma once

#include <cstdint>
#include <string>

namespace omniflash {

struct ReadLoad {
  std::uint64_t span_pages = 0;  // each opens with its own number, in 64 bits, which is checked
  std::uint64_t requests = 0;
  unsigned depth = 1;  // up to 127
  std::uint64_t seed = 0;
};

// Numbers the pages.
void fill_over_nvme(const std::string& url, std::uint64_t pages);
// Both give reads a second.
double read_over_nvme(const std::string& url, const ReadLoad& load);
double read_over_nbd(const std::string& host_and_port, const ReadLoad& load);

}  // namespace omniflash
