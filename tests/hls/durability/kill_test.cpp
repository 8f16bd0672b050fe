// A process that works on an image is killed at whatever instruction it has reached.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include "tests/hls/durability/log_rig.hpp"

namespace omniflash::test {
namespace {

[[noreturn]] void work_until_killed(const std::filesystem::path& image, std::span<Promise> promises,
                                    std::mt19937_64& random, long after_us) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  timer_t timer{};
  const itimerspec when{{}, {0, after_us * 1000}};
  try {
    Rig rig(image, "omni", promises);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) _exit(1);
    timer_settime(timer, 0, &when, nullptr);
    rig.recover();
    while (rig.wrong_pages + rig.failed_reads + rig.failed_writes == 0) rig.work(random, 50);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  _exit(1);
}

void kill_again_and_again(const sim::Profile& profile, std::uint64_t usual_kills) {
  const std::filesystem::path image =
      testing::TempDir() + "omniflash-kill-" + std::to_string(getpid()) + ".img";
  sim::Image::create(image, profile, true, true);
  void* shared =
      mmap(nullptr, kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const std::span promises(static_cast<Promise*>(shared), kPageBytes / sizeof(Promise));
  std::mt19937_64 random(from_environment("OMNIFLASH_SEED", 1));
  std::uint64_t gc_programs = 0;
  for (auto kills = from_environment("OMNIFLASH_KILLS", usual_kills);
       kills != 0 && !testing::Test::HasFailure(); --kills) {
    const auto after_us = static_cast<long>(1 + random() % 8000);
    const pid_t child = fork();
    if (child == 0) work_until_killed(image, promises, random, after_us);
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << status;

    Rig rig(image, "omni", promises);
    rig.recover();
    expect_whole(rig);
    rig.work(random, profile.is_log()
                         ? 40
                         : 4);  // so that the drive ages even if the child never gets a core
    EXPECT_EQ(rig.health().bad_blocks, 0U);
    gc_programs = rig.health().lifetime.gc_programs;
  }
  EXPECT_GT(gc_programs, 0U);
  munmap(shared, kPageBytes);
  std::filesystem::remove(image);
}

TEST(Kill, at_any_instruction_loses_no_acknowledged_write) {
  kill_again_and_again(tiny_profile(), 60);
}

TEST(Kill, loses_no_acknowledged_write_on_the_log_layout) {
  kill_again_and_again(tiny_log_profile(), 20);
}

}  // namespace
}  // namespace omniflash::test
