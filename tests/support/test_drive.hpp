// A model drive behind a bare queue pair, for tests that care about each command and its time.
#pragma once

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "driver/commands.hpp"
#include "driver/queue_pair.hpp"
#include "host/open/backend.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/model/model_device.hpp"
#include "sim/model/nand/pattern.hpp"

namespace omniflash::test {

class TestDrive {
 public:
  static constexpr std::uint16_t kDepth = 64;
  // Each command id has this much card memory.
  static constexpr std::uint32_t kBufferPages = 64;

  struct Ended {
    Status status;
    bool met_gc;
    Nanos latency;
    std::uint32_t result;
  };

  // The `small` profile, with changes.
  explicit TestDrive(const std::string& policy, const std::vector<std::string>& changes = {})
      : backend(sim::load_profile("small", changes), {.card = {policy, buffer_of(kDepth)}}, clock),
        pair_(backend.transport(), 0, 0, kDepth) {
    enable_device(backend.transport());
  }

  ftl::Ftl& ftl() { return backend.controller().ftl(); }
  sim::Tables tables() { return backend.card().tables(); }
  const sim::Nand& nand() { return dynamic_cast<sim::ModelDevice&>(backend.device()).nand(); }
  std::uint32_t capacity() { return ftl().config.capacity_pages; }

  // Every write gives its pages their next version. Returns the command's id.
  std::uint16_t start(Opcode opcode, std::uint32_t first, std::uint32_t pages,
                      Deadline deadline = {}) {
    std::uint16_t id = 0;
    while (in_flight_.contains(id)) ++id;
    in_flight_[id] = {opcode, first, pages, clock.now()};
    for (std::uint32_t i = 0; i < pages && opcode != Opcode::kRead; ++i) {
      if (opcode == Opcode::kWriteZeroes) versions_.erase(first + i);
      if (opcode == Opcode::kWrite)
        sim::fill_pattern(page(id, i), first + i, versions_[first + i] = ++writes_);
    }
    if (opcode == Opcode::kWrite) backend.transport().to_device(buffer_of(id), pages * kPageBytes);
    Command command = io_command(opcode, first, pages, buffer_of(id));
    command.io.deadline = deadline;
    command.id = id;
    pair_.submit(command);
    return id;
  }

  // Counts the pages of a read that differ from their last write in `wrong_pages`.
  Ended finish(std::uint16_t id) {
    while (!ended_.contains(id)) take_completion();
    in_flight_.erase(id);
    return ended_.extract(id).mapped();
  }

  // A command that moves no data. No other may be in flight.
  Ended run(const Command& command) {
    in_flight_[command.id] = {command.opcode, 0, 0, clock.now()};
    pair_.submit(command);
    return finish(command.id);
  }

  Ended read(std::uint32_t first, std::uint32_t pages = 1) {
    return finish(start(Opcode::kRead, first, pages));
  }
  Ended write(std::uint32_t first, std::uint32_t pages = 1) {
    return finish(start(Opcode::kWrite, first, pages));
  }
  Ended trim(std::uint32_t first, std::uint32_t pages) {
    return finish(start(Opcode::kWriteZeroes, first, pages));
  }

  void write_all() {
    each_run([&](auto first, auto pages) { write(first, pages); });
  }
  void read_all() {
    each_run([&](auto first, auto pages) { read(first, pages); });
  }

  void idle(Nanos duration) {
    clock.sleep_until(clock.now() + duration);
    backend.transport().wait(0, clock.now());
  }

  // Lets time pass, event by event, until `done` holds or the drive has nothing left to do.
  template <typename Done>
  bool idle_until(Done done) {
    for (idle(0); !done(); idle(backend.device().next_event() - backend.device().now())) {
      if (backend.device().next_event() == kNever) return false;
    }
    return true;
  }

  void settle() {
    idle_until([] { return false; });
  }

  sim::SimClock clock;
  Backend backend;
  std::uint64_t wrong_pages = 0;

 private:
  struct InFlight {
    Opcode opcode;
    std::uint32_t first;
    std::uint32_t pages;
    Nanos began;
  };

  static CardAddress buffer_of(std::uint16_t id) {
    return CardAddress{id + 1U} * kBufferPages * kPageBytes;
  }
  std::byte* page(std::uint16_t id, std::uint32_t index) {
    return &backend.transport().memory()[buffer_of(id) + index * kPageBytes];
  }

  template <typename Visit>
  void each_run(Visit visit) {
    for (std::uint32_t first = 0; first < capacity(); first += kBufferPages) {
      visit(first, std::min(kBufferPages, capacity() - first));
    }
  }

  void take_completion() {
    backend.transport().wait(pair_.bit(), kNever);
    const Completion completion = pair_.poll().value();
    const InFlight& command = in_flight_.at(completion.id);
    const bool refused =
        status_of(completion) == Status::kBusy || status_of(completion) == Status::kInvalidField;
    if (command.opcode == Opcode::kRead && !refused) check_read(completion.id, command);
    ended_[completion.id] = {status_of(completion), (completion.result & kResultMetGc) != 0,
                             clock.now() - command.began, completion.result};
  }

  void check_read(std::uint16_t id, const InFlight& read) {
    backend.transport().from_device(buffer_of(id), read.pages * kPageBytes);
    for (std::uint32_t i = 0; i < read.pages; ++i) {
      std::byte expected[kPageBytes] = {};
      const auto written = versions_.find(read.first + i);
      if (written != versions_.end()) sim::fill_pattern(expected, written->first, written->second);
      if (std::memcmp(expected, page(id, i), kPageBytes) != 0) ++wrong_pages;
    }
  }

  QueuePair pair_;
  std::map<std::uint16_t, InFlight> in_flight_;
  std::map<std::uint16_t, Ended> ended_;
  std::map<std::uint32_t, std::uint32_t> versions_;
  std::uint32_t writes_ = 0;
};

}  // namespace omniflash::test
