#include "host/bench/cards.hpp"

#include <deque>
#include <memory>
#include <vector>

#include "sim/clock/sim_clock.hpp"

namespace omniflash {

Nanos run_on_cards(std::span<const std::string> shards, DriveOptions options,
                   const ShardWork& work) {
  sim::SimClock clock(options.host_cores);
  options.simulated = true;
  options.clock = &clock;
  std::deque<Drive> drives;
  while (drives.size() < shards.size()) drives.emplace_back(std::filesystem::path(), options);

  const Nanos start = clock.now();
  std::vector<std::unique_ptr<Thread>> threads;
  threads.reserve(shards.size());
  for (std::size_t at = 0; at < shards.size(); ++at) {
    threads.push_back(clock.spawn([&, at] {
      work(at, drives[at].compute(), drives[at].files().open(shards[at], OpenMode::kRead));
    }));
  }
  for (const auto& thread : threads) thread->join();
  return clock.now() - start;
}

}  // namespace omniflash
