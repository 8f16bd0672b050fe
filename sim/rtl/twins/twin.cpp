#include "sim/rtl/twins/twin.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <random>

#include "driver/base/error.hpp"

namespace omniflash::sim {
namespace {

constexpr int kResetCycles = 4;
// Goes wherever the twin must not look: bytes that are not kept, and ports that are not valid.
constexpr int kJunk = 0xA5;
constexpr std::size_t kMostOutputBytes = std::size_t{256} << 20;

// The twin's four neighbours for one run.
class Bench {
 public:
  Bench(const std::string& name, Circuit& circuit, std::span<const Message> messages,
        const Pacing& pacing)
      : name_(name), circuit_(circuit), messages_(messages), pacing_(pacing), random_(pacing.seed) {
    run_.results.resize(messages.size());
  }

  TwinRun run() {
    for (; statuses_ < messages_.size(); ++cycle_) {
      drive_params();
      drive_input();
      *circuit_.out.ready = !chance(pacing_.stall_percent);
      *circuit_.status.ready =
          !chance(pacing_.stall_percent) && (!pacing_.in_order || statuses_ < outputs_);
      circuit_.settle();
      watch_sources();
      watch_output();
      watch_status();
      require(circuit_.tick(), "failed an assertion");
      require(cycle_ - moved_cycle_ < pacing_.patience_cycles, "hung");
    }
    require(params_ == messages_.size() && inputs_ == messages_.size(), "left input unread");
    return std::move(run_);
  }

 private:
  bool chance(unsigned percent) { return percent != 0 && random_() % 100 < percent; }

  bool may_offer(std::size_t message) {
    return message < std::min(messages_.size(), statuses_ + pacing_.most_in_flight) &&
           !chance(pacing_.gap_percent);
  }

  void require(bool holds, const char* failure) const {
    if (holds) return;
    throw Error("the " + name_ + " twin " + failure + " at cycle " + std::to_string(cycle_) +
                ", in message " + std::to_string(statuses_));
  }

  void drive_params() {
    if (params_offered_) return;
    *circuit_.param.valid = params_offered_ = may_offer(params_);
    std::memset(circuit_.param.data, kJunk, sizeof(KernelParams));
    if (params_offered_) {
      std::memcpy(circuit_.param.data, &messages_[params_].params, sizeof(KernelParams));
    }
  }

  void drive_input() {
    if (input_offered_) return;
    const StreamPins& in = circuit_.in;
    *in.valid = input_offered_ = may_offer(inputs_) && (!pacing_.in_order || inputs_ < params_);
    std::memset(in.data, kJunk, kBeatBytes);
    if (!input_offered_) return;
    const Bytes rest = messages_[inputs_].input.subspan(input_offset_);
    const auto bytes = static_cast<unsigned>(std::min<std::size_t>(rest.size(), kBeatBytes));
    if (bytes != 0) std::memcpy(in.data, rest.data(), bytes);
    *in.keep = keep_first(bytes);
    *in.last = pacing_.empty_last_beat ? bytes < kBeatBytes : bytes == rest.size();
    input_offset_ = *in.last ? 0 : input_offset_ + bytes;
  }

  bool moves(const StreamPins& stream) {
    if (!*stream.valid || !*stream.ready) return false;
    moved_cycle_ = cycle_;
    return true;
  }

  void watch_sources() {
    if (moves(circuit_.param)) {
      params_offered_ = false;
      ++params_;
    }
    if (moves(circuit_.in)) {
      input_offered_ = false;
      inputs_ += *circuit_.in.last;
      first_cycle_ = std::min(first_cycle_, cycle_);
    } else if (input_offered_ && cycle_ > first_cycle_) {
      ++run_.refused_cycles;
    }
  }

  void watch_output() {
    const StreamPins& out = circuit_.out;
    require(*out.valid || !stalled_beat_, "withdrew an output beat");
    if (!*out.valid) return;
    const unsigned bytes = kept_bytes(*out.keep);
    require(outputs_ < messages_.size(), "gave output that belongs to no message");
    require(*out.keep == keep_first(bytes) && (*out.last || bytes == kBeatBytes),
            "left a gap in its output");
    if (stalled_beat_) {
      require(stalled_beat_->keep == *out.keep && stalled_beat_->last == (*out.last != 0) &&
                  std::memcmp(stalled_beat_->data, out.data, bytes) == 0,
              "changed a stalled output beat");
    }
    if (!moves(out)) {
      stalled_beat_ = Beat{{}, *out.keep, *out.last != 0};
      std::memcpy(stalled_beat_->data, out.data, bytes);
      return;
    }
    stalled_beat_.reset();
    std::vector<std::byte>& output = run_.results[outputs_].output;
    const auto* data = static_cast<const std::byte*>(out.data);
    output.insert(output.end(), data, data + bytes);
    require(output.size() <= kMostOutputBytes, "gave output without end");
    outputs_ += *out.last;
    if (cycle_ >= first_cycle_) run_.cycles = cycle_ - first_cycle_ + 1;
  }

  void watch_status() {
    const StreamPins& status = circuit_.status;
    KernelStatus& taken = run_.results[statuses_].status;
    if (status_stalled_) {
      require(*status.valid && std::memcmp(&taken, status.data, sizeof taken) == 0,
              "changed a stalled status");
    }
    if (!*status.valid) return;
    require(statuses_ < outputs_ || (stalled_beat_ && stalled_beat_->last),
            "gave a status before its last output beat");
    std::memcpy(&taken, status.data, sizeof taken);
    status_stalled_ = !moves(status);
    if (status_stalled_) return;
    require(statuses_ < outputs_, "let a status overtake its last output beat");
    ++statuses_;
  }

  const std::string& name_;
  Circuit& circuit_;
  std::span<const Message> messages_;
  Pacing pacing_;
  std::mt19937_64 random_;
  TwinRun run_;

  // How many messages each stream has finished.
  std::size_t params_ = 0, inputs_ = 0, outputs_ = 0, statuses_ = 0;
  std::size_t input_offset_ = 0;
  bool params_offered_ = false, input_offered_ = false, status_stalled_ = false;
  std::optional<Beat> stalled_beat_;
  std::uint64_t cycle_ = 0, moved_cycle_ = 0, first_cycle_ = ~std::uint64_t{0};
};

}  // namespace

std::map<std::string, std::function<std::unique_ptr<Circuit>()>>& circuits() {
  static std::map<std::string, std::function<std::unique_ptr<Circuit>()>> all;
  return all;
}

std::vector<std::string> twin_names() {
  std::vector<std::string> names;
  for (const auto& [name, make] : circuits()) names.push_back(name);
  return names;
}

Twin::Twin(const std::string& name) : name_(name) {
  const auto found = circuits().find(name);
  if (found == circuits().end()) throw InputError("this build has no twin named " + name);
  circuit_ = found->second();
  *circuit_->param.valid = *circuit_->in.valid = 0;
  *circuit_->out.ready = *circuit_->status.ready = 0;
  *circuit_->reset_n = 0;
  for (int cycle = 0; cycle < kResetCycles; ++cycle) {
    circuit_->settle();
    if (!circuit_->tick()) throw Error("the " + name + " twin failed an assertion during reset");
  }
  *circuit_->reset_n = 1;
}

TwinRun Twin::run(std::span<const Message> messages, const Pacing& pacing) {
  return Bench(name_, *circuit_, messages, pacing).run();
}

}  // namespace omniflash::sim
