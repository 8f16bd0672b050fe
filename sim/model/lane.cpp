#include "sim/model/lane.hpp"

#include <cstring>

#include "driver/abi/rain.hpp"
#include "sim/model/kernels/beats.hpp"
#include "sim/model/latencies.hpp"

namespace omniflash::sim {

Lane::Lane(Card& card, LanePorts& ports, bool checksums_all)
    : card_(card.memory()),
      ports_(ports),
      checksums_all_(checksums_all),
      stand_ins_(checksums_all && card.options().stand_ins_from),
      clock_mhz_(card.profile().clock_mhz) {}

bool Lane::in_card(CardAddress address, std::uint64_t bytes) const {
  return address <= card_.size() && bytes <= card_.size() - address;
}

void Lane::take_descriptor(Nanos now) {
  job_ = ports_.jobs.read();
  __builtin_prefetch(card_.data() + job_.source);
  __builtin_prefetch(card_.data() + job_.target);
  if (in_card(job_.source, job_.source_bytes) && in_card(job_.target, job_.target_capacity)) {
    sources_.emplace_back(card_.subspan(job_.source, job_.source_bytes));
  } else {
    bus_error_ = true;
  }
  if (job_.more) return;

  done_ = {job_.tag};
  output_ = {};
  std::uint64_t cycles = kJobCycles;
  if (bus_error_) {
    done_.status.code = KernelCode::kBusError;
  } else if (stand_ins_) {
    cycles += run_on_stand_ins();
  } else {
    cycles += job_.kernel == KernelId::kCopy ? run_copy() : run_kernel();
  }
  sources_.clear();
  bus_error_ = false;
  done_.execute_ns = cycles_to_ns(cycles, clock_mhz_);
  due_ = now + done_.execute_ns;
}

std::uint64_t Lane::run_copy() {
  output_ = sources_.front();
  if (sources_.size() > 1) {
    joined_.clear();
    for (const Bytes source : sources_) joined_.insert(joined_.end(), source.begin(), source.end());
    output_ = joined_;
  }
  return message_beats(sources_);
}

std::uint64_t Lane::run_kernel() {
  const EngineResult result = engines_.run(job_.kernel, job_.params, sources_);
  done_.status = result.status;
  output_ = result.output;
  return result.cycles;
}

// The same kernel over one beat of each page, charged for the beats that were left out as well.
std::uint64_t Lane::run_on_stand_ins() {
  std::uint64_t cycles = message_beats(sources_);
  output_ = sources_.front();
  if (job_.kernel == KernelId::kRain) {
    for (Bytes& source : sources_) source = source.first(kBeatBytes);
    job_.params = rain_params(kBeatBytes, sources_.size());
    cycles += run_kernel() - sources_.size();
  }
  output_ = output_.first(sizeof(StandIn));
  return cycles;
}

void Lane::finish() {
  if (!stand_ins_ && (checksums_all_ || job_.kernel == KernelId::kCopy)) {
    done_.status.value = crc32c_of(output_.data(), output_.size());
  }
  if (output_.size() > job_.target_capacity) {
    if (done_.status.code == KernelCode::kOk) done_.status.code = KernelCode::kOutputTooLarge;
    output_ = output_.first(job_.target_capacity);
  }
  if (!output_.empty()) std::memmove(&card_[job_.target], output_.data(), output_.size());
  done_.output_bytes = output_.size();
  ports_.done.write(done_);
  due_ = kNever;
}

}  // namespace omniflash::sim
