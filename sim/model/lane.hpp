// One lane of the data path in software. Jobs overlap and end in order, as in
// rtl/shell/job_sequencer.sv, and each is in its kernel for the cycles that its twin takes.
#pragma once

#include <array>
#include <vector>

#include "sim/model/controller.hpp"
#include "sim/model/kernels/engines.hpp"

namespace omniflash::sim {

class Lane {
 public:
  // On the FTL's lane every job's status value is the CRC32C of its output. On dispatch's only a
  // copy's is.
  Lane(Card& card, LanePorts& ports, bool for_ftl);

  // Makes it that one of dispatch's lanes. They share the time until which their port is reading.
  void share_port(std::uint8_t index, Nanos& reading_until) {
    index_ = index;
    reading_until_ = &reading_until;
  }
  void set_clock_mhz(double clock_mhz) { cycle_ns_ = 1000 / clock_mhz; }

  // Takes descriptors, and starts each job that has them all and need not wait.
  void accept(Nanos now) {
    if (gathered_ || !ports_.jobs.empty()) start_jobs(now);
  }
  Nanos next_event() const { return due_; }
  // Writes the oldest job's output, and reports it.
  void finish();

 private:
  struct Started {
    CardAddress target;
    std::uint32_t capacity;
    bool checksummed;
    Bytes output;
    std::vector<std::byte> kept;  // what `output` is, unless that lies in card memory
    JobDone done;
    Nanos due;
  };

  void start_jobs(Nanos now);
  void take_descriptor();
  bool in_card(CardAddress address, std::uint64_t bytes) const;
  bool reads_an_unwritten_target() const;
  void start(Nanos now);
  Nanos schedule(Nanos now, std::uint64_t cycles, std::uint64_t output_beats);
  // Each returns the job's cycles.
  std::uint64_t run_copy(Started& job);
  std::uint64_t run_kernel(Started& job);
  std::uint64_t run_on_stand_ins(Started& job);

  const Card& owner_;
  std::span<std::byte> card_;
  MemoryTiming& memory_;
  LanePorts& ports_;
  bool for_ftl_;
  bool stand_ins_;
  double cycle_ns_;
  std::uint8_t index_ = 0;
  Nanos* reading_until_ = nullptr;
  Engines engines_;

  // The job that is being gathered.
  Job job_{};
  std::vector<Bytes> sources_;
  std::uint64_t source_beats_ = 0;
  bool bus_error_ = false;
  bool gathered_ = false;

  std::array<Started, kLaneJobs> started_{};
  std::uint32_t starts_ = 0;
  std::uint32_t ends_ = 0;
  Nanos kernel_free_at_ = 0;
  Nanos last_due_ = 0;
  Nanos due_ = kNever;
};

}  // namespace omniflash::sim
