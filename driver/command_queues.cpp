#include "driver/command_queues.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "driver/registers.hpp"

namespace omniflash {
namespace {

// Runs a function when the scope ends, however it ends.
template <typename Function>
class AtExit {
 public:
  explicit AtExit(Function function) : function_(std::move(function)) {}
  ~AtExit() { function_(); }

 private:
  Function function_;
};

}  // namespace

std::string describe(Opcode opcode) {
  switch (opcode) {
    case Opcode::kFlush:
      return "a flush";
    case Opcode::kWrite:
      return "a write";
    case Opcode::kRead:
      return "a read";
    case Opcode::kWriteZeroes:
    case Opcode::kDeallocate:
      return "a trim";
    case Opcode::kSetGcWindow:
      return "a change of its GC window";
    case Opcode::kPlacementStatus:
      return "a request for the status of its placement handles";
    case Opcode::kUpdateHandle:
      return "an update of a placement handle";
    case Opcode::kIdentify:
      return "an identify command";
    case Opcode::kSetTenancy:
      return "a change of its tenants";
    case Opcode::kTenancy:
      return "a request for its tenants";
    case Opcode::kCounters:
      return "a request for its counters";
  }
  return fmt::format("a compound operation with kernel {}", static_cast<int>(kernel_of(opcode)));
}

CommandQueues::CommandQueues(Transport& transport, Clock& clock, CardMemory& memory,
                             const DeviceOptions& options)
    : transport_(transport),
      clock_(clock),
      memory_(memory),
      timeout_ns_(options.timeout_ns),
      mutex_(clock.make_mutex()) {
  if (options.queue_pairs - 1 >= kQueuePairs || options.ring_entries - 2 > 0xFFFFU - 2) {
    throw InputError(
        fmt::format("use 1 to {} queue pairs, each of 2 to 65535 entries", kQueuePairs));
  }
  enable_device(transport);
  transport.write_register(reg::kControl, 0);  // forgets an earlier driver's queue pointers
  const auto depth = static_cast<std::uint16_t>(options.ring_entries - 1);
  for (unsigned index = 0; index < options.queue_pairs; ++index) {
    CardBuffer rings = memory.allocate(QueuePair::bytes_for(depth));
    const QueuePair pair(transport, index, rings.address(), depth);
    queues_.push_back({std::move(rings), pair, clock.make_mutex(), std::vector<Slot>(depth)});
    for (std::uint16_t id = depth; id-- > 0;) queues_.back().free_ids.push_back(id);
  }
  transport.write_register(reg::kControl, reg::kEnable);
  const std::uint32_t progress = transport.read_register(reg::kProgress);
  submitted_ = progress & reg::kFetchedMask;
  collected_ = progress >> reg::kCompletedShift;
}

CommandQueues::~CommandQueues() {
  try {
    transport_.write_register(reg::kControl, 0);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device is stopped
  }
}

// A lone thread keeps to the first pair, which saves asking the device which pair has completions.
CommandQueues::Queue* CommandQueues::quietest_with_room() {
  Queue* best = nullptr;
  for (Queue& queue : queues_) {
    if (queue.free_ids.empty()) continue;
    if (best == nullptr || queue.submitters < best->submitters) best = &queue;
  }
  return best;
}

void CommandQueues::submit(Command command, CommandState& state) {
  Lock lock(*mutex_);
  Queue* queue = quietest_with_room();
  if (queue == nullptr) {
    ++waiting_for_room_;
    const AtExit stop_waiting([&] { --waiting_for_room_; });
    Condition* waiter = nullptr;
    wait_until(lock, [&] { return (queue = quietest_with_room()) != nullptr; }, waiter);
  }
  if (queue == nullptr) throw_timeout(lock, command.opcode);
  state.queue = queue - queues_.data();
  state.id = command.id = queue->free_ids.back();
  state.opcode = command.opcode;
  state.outcome.submitted_at = clock_.now();
  queue->free_ids.pop_back();
  queue->slots[state.id].state = &state;
  ++queue->submitters;
  ++in_flight_;
  ++submitted_;
  lock.unlock();
  bool sent = false;
  const AtExit finish([&] {
    lock.lock();
    --queue->submitters;
    if (!sent) abandon(state);
  });
  const std::lock_guard ring(*queue->mutex);
  queue->pair.submit(command);
  sent = true;
}

void CommandQueues::wait(CommandState& state) {
  Lock lock(*mutex_);
  const AtExit abandon_if_unfinished([&] {
    if (!lock) lock.lock();
    abandon(state);
  });
  if (!wait_until(lock, [&] { return state.done; }, state.waiter)) {
    throw_timeout(lock, state.opcode);
  }
}

bool CommandQueues::ready(const CommandState& state) {
  Lock lock(*mutex_);
  if (!state.done) collect_what_is_there(lock);
  return state.done;
}

unsigned CommandQueues::in_flight() const {
  const Lock lock(*mutex_);
  return in_flight_;
}

bool CommandQueues::stalled() {
  Lock lock(*mutex_);
  if (abandoned_ != 0) collect_what_is_there(lock);
  return abandoned_ != 0;
}

template <typename Predicate>
bool CommandQueues::wait_until(Lock& lock, Predicate satisfied, Condition*& waiter) {
  if (satisfied()) return true;
  const Nanos deadline = deadline_after(clock_, timeout_ns_);
  if (spare_conditions_.empty()) spare_conditions_.push_back(clock_.make_condition());
  std::unique_ptr<Condition> condition = std::move(spare_conditions_.back());
  spare_conditions_.pop_back();
  waiters_.push_back(waiter = condition.get());
  const AtExit leave([&] {
    std::erase(waiters_, std::exchange(waiter, nullptr));
    spare_conditions_.push_back(std::move(condition));
    pass_on_collecting();
  });
  do {
    if (collecting_) {
      condition->wait_until(*mutex_, deadline);
    } else {
      collect(lock, deadline);
    }
    if (satisfied()) return true;
  } while (clock_.now() < deadline);
  return false;
}

// Takes one completion from each pair that has any. Returns whether there was one.
bool CommandQueues::collect(Lock& lock, Nanos deadline) {
  collecting_ = true;
  const AtExit finish([&] {
    if (!lock) lock.lock();
    collecting_ = false;
  });
  lock.unlock();
  if (!transport_.wait((1U << queues_.size()) - 1, deadline)) return false;
  lock.lock();
  std::uint32_t candidates = 0;
  for (const Queue& queue : queues_) {
    if (queue.free_ids.size() != queue.slots.size()) candidates |= queue.pair.bit();
  }
  lock.unlock();
  if (std::popcount(candidates) > 1) candidates &= transport_.read_register(reg::kInterrupt);
  bool found = false;
  for (Queue& queue : queues_) {
    if ((candidates & queue.pair.bit()) == 0) continue;
    Lock ring(*queue.mutex);
    const std::optional<Completion> completion = queue.pair.poll();
    ring.unlock();
    if (!completion) continue;
    found = true;
    lock.lock();
    deliver(queue, *completion);
    lock.unlock();
  }
  return found;
}

void CommandQueues::collect_what_is_there(Lock& lock) {
  if (collecting_) return;
  const AtExit leave([&] { pass_on_collecting(); });
  while (in_flight_ != 0 && collect(lock, clock_.now())) {
  }
}

void CommandQueues::deliver(Queue& queue, const Completion& completion) {
  Slot* slot = completion.id < queue.slots.size() ? &queue.slots[completion.id] : nullptr;
  if (slot == nullptr || (slot->state == nullptr && !slot->abandoned)) {
    throw DeviceError(
        fmt::format("the device completed command {}, which is not in flight", completion.id),
        Status::kInternalError);
  }
  if (slot->abandoned) {
    memory_.lift_fence(slot->fenced);
    --abandoned_;
  } else {
    CommandState& state = *slot->state;
    state.outcome.status = status_of(completion);
    state.outcome.result = completion.result;
    state.outcome.completed_at = clock_.now();
    state.done = true;
    if (state.waiter != nullptr) state.waiter->notify_all();
  }
  *slot = {};
  queue.free_ids.push_back(completion.id);
  --in_flight_;
  ++collected_;
  if (waiting_for_room_ == 0) return;
  for (Condition* waiter : waiters_) waiter->notify_all();
}

// If the thread that is woken is about to leave too, it passes the job on in its turn.
void CommandQueues::pass_on_collecting() {
  if (!collecting_ && !waiters_.empty()) waiters_.back()->notify_all();
}

// The id stays taken and the buffers fenced, because the device may yet finish the command.
void CommandQueues::abandon(CommandState& state) {
  if (state.done) return;
  memory_.fence(state.named);
  queues_[state.queue].slots[state.id] = {nullptr, true, std::move(state.named)};
  ++abandoned_;
}

void CommandQueues::throw_timeout(Lock& lock, Opcode opcode) {
  const std::uint16_t submitted = submitted_;
  const std::uint16_t collected = collected_;
  lock.unlock();
  const std::uint32_t progress = transport_.read_register(reg::kProgress);
  const std::uint32_t status = transport_.read_register(reg::kStatus);
  const std::uint16_t fetched = progress & reg::kFetchedMask;
  const std::uint16_t completed = progress >> reg::kCompletedShift;
  const auto behind = [](std::uint16_t ahead, std::uint16_t count) {
    return static_cast<std::int16_t>(ahead - count);
  };
  std::string stage;
  if (behind(fetched, completed) > 0) {
    stage = fmt::format("execution, with {} fetched and not completed", behind(fetched, completed));
  } else if (behind(submitted, fetched) > 0) {
    stage = fmt::format("fetching, with {} left in the rings", behind(submitted, fetched));
  } else {
    stage = fmt::format("completion, with {} completed and not seen by the host",
                        behind(completed, collected));
  }
  if ((status & reg::kRingError) != 0) stage += "; it reports a ring that it cannot reach";
  if ((status & reg::kBadDoorbell) != 0) stage += "; it reports a doorbell outside its ring";
  throw DeviceError(fmt::format("the device did not complete {} within {:g} ms: it stopped in {}",
                                describe(opcode), timeout_ns_ / 1e6, stage),
                    Status::kInternalError, true);
}

}  // namespace omniflash
