// What XRT and a card demand of a host: the transport keeps each rule, and the double fails a
// planted break of each.

#include <xrt/xrt_kernel.h>

#include <csignal>
#include <iostream>

#include "driver/xrt/api.hpp"
#include "tests/rtl/xrt/double/memory.hpp"
#include "tests/rtl/xrt/rig.hpp"

namespace omniflash::xrt_double {
namespace {

using testing::Each;
using testing::Pair;

class Rules : public OnDouble {
 protected:
  // Starts a card, keeps it busy with many commands at once, and stops it.
  void work(const std::string& top) {
    Backend backend = open(top);
    Device device(backend.transport(), clock_, {.ring_entries = 8});
    known_answers::lz4_compress(device);
    if (top == "smartssd") return known_answers::knn_u8(device);
    const CardBuffer data = device.memory().allocate(std::size_t{8} * kPageBytes);
    std::mt19937 random(1);
    std::vector<Pending> window(6);
    for (std::size_t command = 0; command < 48; ++command) {
      const PageRange range{random() % 128, 8};
      window[command % window.size()] = command % 3 == 2
                                            ? device.start_read(range, data.address())
                                            : device.start_write(range, data.address());
    }
  }

  // Each kill comes at a random call in its own share of the program. After some of them, the next
  // process is killed too, while it is still stopping the card.
  void kill_and_check(const std::string& top, unsigned kills) {
    open(top);
    const std::uint64_t calls = run_and_kill([&] { work(top); }, UINT64_MAX);
    std::mt19937_64 random(1);
    unsigned left_running = 0;
    for (unsigned kill = 0; kill < kills; ++kill) {
      const std::uint64_t moment = 1 + (kill * calls + random() % calls) / kills;
      SCOPED_TRACE("killed in call " + std::to_string(moment) + " of " + std::to_string(calls));
      run_and_kill([&] { work(top); }, moment);
      if (kill % 4 == 3) run_and_kill([&] { work(top); }, 8 + random() % 16);
      left_running += bench().running_blocks != 0 ? 1 : 0;
      ASSERT_THAT(run_selftest(top), Each(Pair(testing::_, "passed")));
    }
    std::cout << left_running << " of " << kills << " kills left the card running\n";
    EXPECT_GT(left_running, 0);
  }

  static unsigned kills() {
    const char* given = std::getenv("OMNIFLASH_KILLS");  // NOLINT(concurrency-mt-unsafe)
    return given != nullptr ? std::stoul(given) : 4;
  }

  xrt::device load(const std::string& top) const {
    xrt::device device(0);
    device.load_xclbin(xrt::xclbin(options_for(top).xrt.xclbin));
    return device;
  }
};

TEST_F(Rules, a_drive_passes_selftest_after_a_kill_at_any_moment) {
  kill_and_check("alveo", kills());
}

TEST_F(Rules, a_log_drive_passes_selftest_after_a_kill_at_any_moment) {
  kill_and_check("alveo-log", kills() / 2);
}

TEST_F(Rules, a_smartssd_passes_selftest_after_a_kill_at_any_moment) {
  kill_and_check("smartssd", kills());
}

TEST_F(Rules, a_process_that_dies_with_a_kernel_run_leaves_the_card_unusable_until_a_reset) {
  const xrt::device device = load("smartssd");
  run_and_kill(
      [&] {
        const xrt::kernel dispatch(device, {}, "omniflash_dispatch_only");
        xrt::run(dispatch).start();
        std::raise(SIGKILL);
      },
      UINT64_MAX);
  EXPECT_THAT([&] { run_selftest("smartssd"); }, ThrowsMessage<Error>(HasSubstr("bad state")));
  reset_card();
  EXPECT_THAT(run_selftest("smartssd"), Each(Pair(testing::_, "passed")));
}

TEST_F(Rules, a_block_cannot_start_on_memory_that_was_not_cleared) {
  const std::uint64_t nand_bytes = conformance::tiny_profile().raw_pages() * kPageBytes;
  for (const auto& [top, lost] :
       {std::pair{"alveo-kernels", conformance::kSharedBytes}, {"alveo", nand_bytes}}) {
    bench().lose_to_device = lost;
    const auto opening = [this, top = top] { open(top); };
    EXPECT_THAT(opening, ThrowsMessage<Error>(HasSubstr("ECC error")));
  }
}

TEST_F(Rules, the_host_cannot_read_memory_that_was_not_written) {
  alignas(kPageBytes) static std::array<std::byte, std::size_t{2} * kPageBytes> host;
  xrt::bo buffer(load("alveo-kernels"), host.data(), host.size(), Memory::kGroup);
  buffer.sync(XCL_BO_SYNC_BO_TO_DEVICE, kPageBytes, 0);
  buffer.sync(XCL_BO_SYNC_BO_FROM_DEVICE, kPageBytes, 0);
  EXPECT_THAT([&] { buffer.sync(XCL_BO_SYNC_BO_FROM_DEVICE, host.size(), 0); },
              ThrowsMessage<std::runtime_error>(HasSubstr("ECC error")));
}

TEST_F(Rules, a_shell_packaged_with_the_usual_register_range_is_refused_by_name) {
  bench().packaged_range = 0x1000;
  EXPECT_THAT([&] { open("smartssd"); }, ThrowsMessage<Error>(HasSubstr("doorbells are beyond")));
}

}  // namespace
}  // namespace omniflash::xrt_double
