#include "host/replay/card.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "driver/device.hpp"
#include "host/open/cards.hpp"
#include "host/replay/replay.hpp"
#include "sim/model/nand/pattern.hpp"

namespace omniflash {
namespace {

constexpr std::uint32_t kPagesPerFill = 32;
constexpr std::uint32_t kWritesPerProgress = 256;
constexpr Nanos kNearlyDueNs = 2'000'000;
constexpr Nanos kLongestSleepNs = 100'000'000;

}  // namespace

void check_replay_on_card(const ReplayOptions& options) {
  list_cards();
  if (options.drives != 1) throw InputError("--backend xrt: an array of drives needs a simulator");
  if (options.age == Ageing::kPaper || options.age == Ageing::kSettled) {
    throw InputError(
        "--backend xrt: only a simulator can start from --age paper or settled; use --age steady "
        "or none, and a profile that fits, such as --profile card");
  }
  if (options.fill != 1) throw InputError("--backend xrt: a card is aged full; leave out --fill");
}

void age_by_writing(Transport& transport, Clock& clock, const ReplayOptions& options) {
  Device device(transport, clock, {.queue_pairs = 1, .ring_entries = 2});
  if (options.age == Ageing::kNone) return;

  std::vector<std::byte> data(std::size_t{kPagesPerFill} * kPageBytes);
  std::uint32_t writes = 0;
  const auto write = [&](std::uint32_t first, std::uint32_t pages) {
    for (std::size_t i = 0; i < pages; ++i) sim::fill_pattern(&data[i * kPageBytes], first + i, 0);
    device.write(first, std::span(data).first(std::size_t{pages} * kPageBytes));
    if (++writes % kWritesPerProgress == 0 && options.progress) options.progress(0);
  };
  const auto capacity = static_cast<std::uint32_t>(device.identity().capacity_pages);
  for (std::uint32_t first = 0; first < capacity; first += kPagesPerFill) {
    write(first, std::min(kPagesPerFill, capacity - first));
  }
  std::mt19937_64 random(options.seed);
  for (std::uint32_t count = 0; count < capacity; ++count) write(random() % capacity, 1);
}

std::optional<Completion> spin_for_completion(Transport& transport, QueuePair& pair, Clock& clock,
                                              Nanos due, const std::function<void(double)>& idle) {
  while (pair.outstanding() == 0 && clock.now() + kNearlyDueNs < due) {
    if (idle) idle(0);
    clock.sleep_until(std::min(due - kNearlyDueNs, clock.now() + kLongestSleepNs));
  }
  const Nanos patience = DeviceOptions{}.timeout_ns;
  const Nanos give_up = clock.now() + patience;
  for (;;) {
    // The pair's bit can outlast its last completion while the doorbell is on its way.
    if (transport.wait(pair.bit(), 0)) {
      if (const std::optional<Completion> completion = pair.poll()) return completion;
    }
    const Nanos now = clock.now();
    if (now >= due) return std::nullopt;
    if (now >= give_up) {
      throw Error("the card completed no request within " +
                  std::to_string(patience / 1'000'000'000) +
                  " s; reset it with `xrt-smi reset --device BDF`, and run `omniflash selftest`");
    }
  }
}

}  // namespace omniflash
