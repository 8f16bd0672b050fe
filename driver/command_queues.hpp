// Shares the queue pairs among threads: ids, collecting completions, and time-outs.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "driver/device.hpp"
#include "driver/queue_pair.hpp"

namespace omniflash {

struct CommandState {
  Opcode opcode = Opcode::kFlush;
  std::vector<CardRange> named;  // fenced if the command times out
  CardBuffer descriptors;        // a result record and segments, or trim ranges
  Outcome outcome;
  bool done = false;
  unsigned queue = 0;
  std::uint16_t id = 0;
  Condition* waiter = nullptr;
};

// "a read", "a flush" and so on, for messages.
std::string describe(Opcode opcode);

class CommandQueues {
 public:
  CommandQueues(Transport& transport, Clock& clock, CardMemory& memory,
                const DeviceOptions& options);
  ~CommandQueues();

  // `state` must stay in place until wait() has returned or thrown.
  void submit(Command command, CommandState& state);
  void wait(CommandState& state);
  bool ready(const CommandState& state);
  unsigned in_flight() const;
  bool stalled();

 private:
  using Lock = std::unique_lock<Mutex>;

  struct Slot {
    CommandState* state = nullptr;
    bool abandoned = false;
    std::vector<CardRange> fenced;
  };

  struct Queue {
    CardBuffer rings;
    QueuePair pair;
    std::unique_ptr<Mutex> mutex;  // guards `pair`; mutex_ guards the rest
    std::vector<Slot> slots;
    std::vector<std::uint16_t> free_ids;
    unsigned submitters = 0;
  };

  Queue* quietest_with_room();
  template <typename Predicate>
  bool wait_until(Lock& lock, Predicate satisfied, Condition*& waiter);
  bool collect(Lock& lock, Nanos deadline);
  void collect_what_is_there(Lock& lock);
  void deliver(Queue& queue, const Completion& completion);
  void pass_on_collecting();
  void abandon(CommandState& state);
  [[noreturn]] void throw_timeout(Lock& lock, Opcode opcode);

  Transport& transport_;
  Clock& clock_;
  CardMemory& memory_;
  Nanos timeout_ns_;
  std::unique_ptr<Mutex> mutex_;
  std::vector<Queue> queues_;
  std::vector<Condition*> waiters_;
  std::vector<std::unique_ptr<Condition>> spare_conditions_;
  bool collecting_ = false;
  unsigned waiting_for_room_ = 0;
  unsigned in_flight_ = 0;
  unsigned abandoned_ = 0;
  // What the progress register's halves will read once the device has caught up.
  std::uint16_t submitted_ = 0;
  std::uint16_t collected_ = 0;
};

}  // namespace omniflash
