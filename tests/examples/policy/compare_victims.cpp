// Prints the pages that GC copies under each policy named, when a tenth of the data takes nine
// tenths of the writes.
#include <cstdio>
#include <random>

#include "host/replay/replay.hpp"

int main(int count, char** policies) {
  using namespace omniflash;
  sim::Trace trace;
  std::mt19937_64 random(5);
  for (Nanos i = 0; i < 40000; ++i) {
    const std::uint64_t stripe = random() % (random() % 10 == 0 ? 5000 : 500);
    trace.requests.push_back(
        {i * 30000000, stripe * 7 * kPageBytes, 7 * kPageBytes, sim::TraceOp::kWrite});
  }
  for (int i = 1; i < count; ++i) {
    ReplayOptions options{DriveProfile("small"), policies[i]};
    options.age = Ageing::kSteady;
    std::printf("%llu\n",
                static_cast<unsigned long long>(replay(trace, options).counters.gc_programs));
  }
}
