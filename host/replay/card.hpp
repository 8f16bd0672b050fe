// What a replay does differently on a card, whose tables the host can neither build nor watch.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "driver/abi/command.hpp"
#include "driver/base/clock.hpp"
#include "driver/queue_pair.hpp"
#include "driver/transport.hpp"

namespace omniflash {

struct ReplayOptions;

// Throws Error if there is no card, and then InputError for what only a simulator can do.
void check_replay_on_card(const ReplayOptions& options);

// Unless the age is none, writes every page in order and then as many again at random, each with
// version 0 of its pattern. It needs this much of the card's memory.
constexpr std::uint64_t kAgeingSharedBytes = std::uint64_t{4} << 20U;
void age_by_writing(Transport& transport, Clock& clock, const ReplayOptions& options);

// The next completion, unless `due` comes first. A sleep would be counted as latency, so it sleeps
// and calls `idle`, if there is one, only while nothing is in flight or nearly due. Throws Error if
// the card stops.
std::optional<Completion> spin_for_completion(Transport& transport, QueuePair& pair, Clock& clock,
                                              Nanos due, const std::function<void(double)>& idle);

}  // namespace omniflash
