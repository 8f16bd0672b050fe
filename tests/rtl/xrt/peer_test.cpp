// The runtime on a SmartSSD: a directory's files move straight to and from the peer-to-peer buffer.

#include <fcntl.h>
#include <sys/uio.h>

#include <mutex>

#include "host/kernels/crc32c.hpp"
#include "host/open/backend.hpp"
#include "host/open/drive.hpp"
#include "tests/rtl/xrt/rig.hpp"

namespace {

struct Transfer {
  bool writes;
  bool direct;
  const std::byte* memory;
  ssize_t bytes;
};

std::mutex transfers_mutex;
std::vector<Transfer> transfers;

ssize_t note(bool writes, int file, const iovec* parts, ssize_t bytes) {
  const std::lock_guard lock(transfers_mutex);
  transfers.push_back({writes, (fcntl(file, F_GETFL) & O_DIRECT) != 0,
                       static_cast<const std::byte*>(parts->iov_base), bytes});
  return bytes;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's --wrap
extern "C" {
decltype(preadv) __real_preadv, __real_pwritev;

ssize_t __wrap_preadv(int file, const iovec* parts, int count, off_t offset) {
  return note(false, file, parts, __real_preadv(file, parts, count, offset));
}

ssize_t __wrap_pwritev(int file, const iovec* parts, int count, off_t offset) {
  return note(true, file, parts, __real_pwritev(file, parts, count, offset));
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace omniflash::xrt_double {
namespace {

constexpr ssize_t kMiB = 1 << 20;

class SmartSsd : public OnDouble {
 protected:
  SmartSsd() {
    std::ofstream(folder_ / "data").write(reinterpret_cast<const char*>(data_.data()), 2 * kMiB);
    transfers.clear();
  }

  Drive open_drive(const char* top = "smartssd") { return Drive(folder_, {options_for(top)}); }

  void expect_crc_on_device(const Drive& drive) {
    const CrcResult result =
        drive.compute().crc(drive.files().open("data"), {}, {Placement::kDevice});
    EXPECT_EQ(result.crc32c, crc32c(data_));
    EXPECT_EQ(result.device_bytes, data_.size());
  }

  void expect_only_peer_transfers(const Drive& drive, bool writes) {
    const std::span<std::byte> window = drive.device()->transport().peer_memory();
    ssize_t total = 0;
    for (const Transfer& transfer : transfers) {
      EXPECT_EQ(transfer.writes, writes);
      EXPECT_TRUE(transfer.direct);
      EXPECT_GE(transfer.bytes, kMiB);
      EXPECT_TRUE(transfer.memory >= window.data() &&
                  transfer.memory < std::to_address(window.end()));
      total += transfer.bytes;
    }
    EXPECT_EQ(total, data_.size());
    const sim::LinkTraffic link = drive.backend()->traffic();
    EXPECT_LT(link.from_device_bytes + (writes ? 0 : link.to_device_bytes), kMiB / 16);
  }

  const Data data_ = noise(2 * kMiB, 1);
};

TEST_F(SmartSsd, a_kernel_reads_its_file_by_direct_transfers_of_a_mebibyte) {
  const Drive drive = open_drive();
  expect_crc_on_device(drive);
  expect_only_peer_transfers(drive, false);
}

TEST_F(SmartSsd, the_device_cache_drains_by_direct_transfers_of_a_mebibyte) {
  const Drive drive = open_drive();
  const File file = drive.files().open("copy", OpenMode::kCreateNew);
  file.write(0, data_);
  file.move_to(Tier::kDevice, 0, data_.size());
  file.fsync();
  expect_only_peer_transfers(drive, true);
  Data found(data_.size());
  std::ifstream(folder_ / "copy").read(reinterpret_cast<char*>(found.data()), 2 * kMiB);
  EXPECT_TRUE(found == data_);
}

TEST_F(SmartSsd, without_peer_to_peer_files_go_by_way_of_the_host_and_selftest_says_so) {
  bench().peer_to_peer = false;
  EXPECT_THAT(run_selftest("smartssd")["peer-to-peer"], HasSubstr("failed: XRT gave no such"));
  const Drive drive = open_drive();
  expect_crc_on_device(drive);
  EXPECT_GT(drive.backend()->traffic().to_device_bytes, data_.size());
}

TEST_F(SmartSsd, an_alveo_computes_on_the_same_files) { expect_crc_on_device(open_drive("alveo")); }

}  // namespace
}  // namespace omniflash::xrt_double
