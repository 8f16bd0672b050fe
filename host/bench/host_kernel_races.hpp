// The CRC and LZ4 rows of `omniflash bench host`. Each race does one job on the same buffers twice:
// through host/kernels, and by calling the library directly.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace omniflash {

class HostKernelRaces {
 public:
  // Does the job once. What it returns lasts until the next job.
  using Job = std::function<std::span<const std::byte>()>;

  struct Race {
    std::string name;
    std::string reference_name;
    Job ours;
    Job reference;
    // Set if the two sides may give different bytes that stand for the same.
    std::function<std::span<const std::byte>(std::span<const std::byte>)> meaning;

    // Throws Error unless the two sides agree.
    void check() const;
  };

  explicit HostKernelRaces(std::span<const std::byte> sample);
  HostKernelRaces(const HostKernelRaces&) = delete;
  HostKernelRaces& operator=(const HostKernelRaces&) = delete;

  const std::vector<Race>& races() const { return races_; }

 private:
  using Bytes = std::span<const std::byte>;

  template <typename Crc>
  Bytes crc_pieces(Crc crc);
  template <typename Code>
  Bytes code_blocks(const std::vector<Bytes>& blocks, std::size_t room, Code code);
  Bytes write_frame();
  Bytes write_frame_by_liblz4();
  Bytes read_frame();
  Bytes read_frame_by_liblz4(Bytes frame);

  std::vector<std::byte> sample_;
  std::vector<Bytes> pieces_;  // the sample, 64 KiB at a time
  std::vector<std::vector<std::byte>> block_storage_;
  std::vector<Bytes> blocks_;  // each piece compressed
  std::vector<std::byte> frame_;
  std::vector<std::byte> written_frame_;
  std::vector<std::byte> output_;
  std::vector<Race> races_;
};

}  // namespace omniflash
