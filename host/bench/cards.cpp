#include "host/bench/cards.hpp"

#include <deque>
#include <memory>

#include "sim/clock/sim_clock.hpp"

namespace omniflash {

CardsRun search_on_cards(std::span<const std::string> shards, DriveOptions options,
                         const KnnShape& shape, std::span<const std::byte> queries,
                         Placement placement) {
  sim::SimClock clock(options.host_cores);
  options.simulated = true;
  options.clock = &clock;
  std::deque<Drive> drives;
  while (drives.size() < shards.size()) drives.emplace_back(std::filesystem::path(), options);

  CardsRun run{0, std::vector<KnnResult>(shards.size())};
  const Nanos start = clock.now();
  std::vector<std::unique_ptr<Thread>> threads;
  threads.reserve(shards.size());
  for (std::size_t at = 0; at < shards.size(); ++at) {
    threads.push_back(clock.spawn([&, at] {
      const File file = drives[at].files().open(shards[at], OpenMode::kRead);
      run.shards[at] = drives[at].compute().knn({file, shards[at]}, shape, queries, {placement});
    }));
  }
  for (const auto& thread : threads) thread->join();
  run.elapsed_ns = clock.now() - start;
  return run;
}

}  // namespace omniflash
