#include "sim/model/lane.hpp"

#include <cstring>

#include "driver/abi/lanes.hpp"
#include "driver/abi/rain.hpp"
#include "sim/model/kernels/beats.hpp"
#include "sim/model/latencies.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint64_t beats_for(std::uint64_t bytes) {
  return (bytes + kBeatBytes - 1) / kBeatBytes;
}

}  // namespace

Lane::Lane(Card& card, LanePorts& ports, bool for_ftl)
    : owner_(card),
      card_(card.memory()),
      memory_(card.memory_timing()),
      ports_(ports),
      for_ftl_(for_ftl),
      stand_ins_(for_ftl && card.options().stand_ins_from),
      cycle_ns_(1000 / card.profile().clock_mhz) {}

void Lane::start_jobs(Nanos now) {
  while (starts_ - ends_ < kLaneJobs) {
    while (!gathered_ && !ports_.jobs.empty()) take_descriptor();
    if (!gathered_ || reads_an_unwritten_target()) return;
    start(now);
  }
}

bool Lane::in_card(CardAddress address, std::uint64_t bytes) const {
  return address <= card_.size() && bytes <= card_.size() - address;
}

void Lane::take_descriptor() {
  job_ = ports_.jobs.read();
  __builtin_prefetch(card_.data() + job_.source);
  __builtin_prefetch(card_.data() + job_.target);
  if (in_card(job_.source, job_.source_bytes) && in_card(job_.target, job_.target_capacity)) {
    sources_.emplace_back(card_.subspan(job_.source, job_.source_bytes));
    source_beats_ += beats_for(job_.source % kBeatBytes + job_.source_bytes);
  } else {
    bus_error_ = true;
  }
  gathered_ = !job_.more;
}

bool Lane::reads_an_unwritten_target() const {
  for (std::uint32_t number = ends_; number != starts_; ++number) {
    const Started& earlier = started_[number % kLaneJobs];
    for (const Bytes source : sources_) {
      const auto from = static_cast<CardAddress>(source.data() - card_.data());
      if (from < earlier.target + earlier.capacity && earlier.target < from + source.size()) {
        return true;
      }
    }
  }
  return false;
}

void Lane::start(Nanos now) {
  Started& job = started_[starts_++ % kLaneJobs];
  job.target = job_.target;
  job.capacity = job_.target_capacity;
  job.checksummed = !stand_ins_ && (for_ftl_ || (job_.kernel == KernelId::kCopy && index_ == 0));
  job.output = {};
  job.done = {job_.tag};
  std::uint64_t cycles = 0;
  if (bus_error_) {
    job.done.status.code = KernelCode::kBusError;
  } else if (stand_ins_) {
    cycles = run_on_stand_ins(job);
  } else if (!is_on_every_lane(job_.kernel) && home_lane(job_.kernel) != index_) {
    job.done.status.code = KernelCode::kNoSuchKernel;
  } else {
    cycles = job_.kernel == KernelId::kCopy ? run_copy(job) : run_kernel(job);
  }
  const std::uint64_t output_bytes = stand_ins_ ? kPageBytes : job.output.size();
  job.due = schedule(now, cycles, beats_for(std::min<std::uint64_t>(output_bytes, job.capacity)));
  job.done.execute_ns = job.due - std::max(now, last_due_);
  last_due_ = job.due;
  due_ = std::min(due_, job.due);
  sources_.clear();
  source_beats_ = 0;
  bus_error_ = gathered_ = false;
}

// The sources are asked for at once, so their latency passes behind the jobs ahead.
Nanos Lane::schedule(Nanos now, std::uint64_t cycles, std::uint64_t output_beats) {
  const auto to_ns = [&](std::uint64_t count) {
    return static_cast<Nanos>(std::lrint(static_cast<double>(count) * cycle_ns_));
  };
  const LaneCycles fixed = for_ftl_ ? kFtlLaneCycles : kComputeLaneCycles;
  const MemoryUser user = for_ftl_ ? MemoryUser::kFtlLane : MemoryUser::kComputeLane;
  const Nanos latency_ns = memory_.latency_ns();
  Nanos carried_at = memory_.carry(user, now, source_beats_ + output_beats) + latency_ns;
  if (reading_until_ != nullptr) {
    *reading_until_ = std::max(*reading_until_, now) + to_ns(source_beats_);
    carried_at = std::max(carried_at, *reading_until_ + latency_ns);
  }
  const Nanos began_at = std::max(now + latency_ns, kernel_free_at_);
  kernel_free_at_ = std::max(began_at + to_ns(cycles + fixed.between), carried_at);
  const Nanos written_at = kernel_free_at_ + (output_beats != 0 ? latency_ns : 0);
  return std::max(written_at + to_ns(fixed.alone - fixed.between), last_due_);
}

std::uint64_t Lane::run_copy(Started& job) {
  job.output = sources_.front();
  if (sources_.size() > 1) {
    job.kept.clear();
    for (const Bytes source : sources_)
      job.kept.insert(job.kept.end(), source.begin(), source.end());
    job.output = job.kept;
  }
  return message_beats(sources_);
}

std::uint64_t Lane::run_kernel(Started& job) {
  const EngineResult result = engines_.run(job_.kernel, job_.params, sources_);
  job.done.status = result.status;
  job.kept.assign(result.output.begin(), result.output.end());
  job.output = job.kept;
  return result.cycles;
}

// The same kernel over one beat of each page, charged for the beats that were left out as well.
std::uint64_t Lane::run_on_stand_ins(Started& job) {
  std::uint64_t cycles = message_beats(sources_);
  job.output = sources_.front();
  if (job_.kernel == KernelId::kRain) {
    for (Bytes& source : sources_) source = source.first(kBeatBytes);
    job_.params = rain_params(kBeatBytes, sources_.size());
    cycles += run_kernel(job) - sources_.size();
  }
  job.output = job.output.first(sizeof(StandIn));
  return cycles;
}

void Lane::finish() {
  Started& job = started_[ends_++ % kLaneJobs];
  JobDone& done = job.done;
  if (job.checksummed) done.status.value = crc32c_of(job.output.data(), job.output.size());
  if (job.output.size() > job.capacity) {
    if (done.status.code == KernelCode::kOk) done.status.code = KernelCode::kOutputTooLarge;
    job.output = job.output.first(job.capacity);
  }
  // A timing run's pages are all zeros, and take no memory while nothing is stored in them.
  const bool unchanged =
      job.output.empty() ||
      (stand_ins_ && std::memcmp(&card_[job.target], job.output.data(), job.output.size()) == 0);
  if (!unchanged) {
    std::memmove(&card_[job.target], job.output.data(), job.output.size());
    owner_.wrote(job.target, job.output.size());
  }
  done.output_bytes = job.output.size();
  ports_.done.write(done);
  due_ = ends_ == starts_ ? kNever : started_[ends_ % kLaneJobs].due;
}

}  // namespace omniflash::sim
