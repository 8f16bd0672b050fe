#include "sim/clock/scheduler.hpp"

#include <cxxabi.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cmath>
#include <cstring>
#include <utility>

namespace omniflash::sim {
namespace {

namespace context = boost::context;

// The model's kernels run on these stacks. Only the pages that are touched cost memory.
constexpr std::size_t kStackBytes = std::size_t{4} << 20U;
// Charges that end within rounding of each other end together.
constexpr double kWorkRounding = 1e-3;

// AddressSanitizer must know which stack is in use, or it takes the frames that an exception or a
// finished fibre has left for live ones.
#ifdef __SANITIZE_ADDRESS__
void note_new_stack(Fibre& fibre, const context::stack_context& stack) {
  fibre.stack_bottom = static_cast<const std::byte*>(stack.sp) - stack.size;
  fibre.stack_bytes = stack.size;
}
void note_stack_unused(const context::stack_context& stack) {
  __asan_unpoison_memory_region(static_cast<const std::byte*>(stack.sp) - stack.size, stack.size);
}
void note_leaving_for(const Fibre& next) {
  __sanitizer_start_switch_fiber(nullptr, next.stack_bottom, next.stack_bytes);
}
void note_arrival_from(Fibre& previous) {
  __sanitizer_finish_switch_fiber(nullptr, &previous.stack_bottom, &previous.stack_bytes);
}
#else
void note_new_stack(Fibre& /*fibre*/, const context::stack_context& /*stack*/) {}
void note_stack_unused(const context::stack_context& /*stack*/) {}
void note_leaving_for(const Fibre& /*next*/) {}
void note_arrival_from(Fibre& /*previous*/) {}
#endif

}  // namespace

struct Scheduler::StackPool {
  context::stack_context allocate() const {
    if (spare->empty())
      spare->push_back(context::protected_fixedsize_stack(kStackBytes).allocate());
    const context::stack_context stack = spare->back();
    spare->pop_back();
    note_stack_unused(stack);
    note_new_stack(*owner, stack);
    return stack;
  }
  void deallocate(context::stack_context& stack) const { spare->push_back(stack); }

  std::vector<context::stack_context>* spare;
  Fibre* owner;
};

Scheduler::~Scheduler() {
  for (context::stack_context& stack : spare_stacks_) {
    note_stack_unused(stack);
    context::protected_fixedsize_stack(kStackBytes).deallocate(stack);
  }
}

Nanos Scheduler::quiet_until() const {
  if (!ready_.empty()) return now_;
  return std::min(timers_.empty() ? kNever : timers_.begin()->first, next_charge_end());
}

void Scheduler::start(Fibre& fibre, std::function<void()> body) {
  auto run = [this, &fibre, body = std::move(body)](context::fiber&& previous) mutable {
    keep(std::move(previous));
    try {
      std::exchange(body, nullptr)();
    } catch (...) {
      fibre.error = std::current_exception();
    }
    fibre.finished = true;
    if (fibre.joiner != nullptr) wake(*fibre.joiner);
    Fibre& next = take_next();
    hand_over(next);
    return std::move(next.context);
  };
  fibre.context =
      context::fiber(std::allocator_arg, StackPool{&spare_stacks_, &fibre}, std::move(run));
  ready_.push_back(&fibre);
}

bool Scheduler::block(Nanos deadline) {
  if (deadline < quiet_until()) {
    if (deadline > now_) advance_to(deadline);
    return true;
  }
  Fibre& self = *current_;
  self.blocked = true;
  if (deadline != kNever) self.timer = timers_.emplace(std::max(deadline, now_), &self);
  suspend();
  return !std::exchange(self.deadlocked, false);
}

void Scheduler::wake(Fibre& fibre) {
  if (!std::exchange(fibre.blocked, false)) return;
  if (fibre.timer) timers_.erase(*std::exchange(fibre.timer, std::nullopt));
  ready_.push_back(&fibre);
}

void Scheduler::charge(Nanos work) {
  if (work == 0) return;
  current_->work_done += work;
  if (charges_.size() < cores_ && now_ + work < quiet_until()) {
    advance_to(now_ + work);
    return;
  }
  if (charges_.empty()) work_given_ = 0;
  charges_.emplace(work_given_ + static_cast<double>(work), current_);
  suspend();
}

double Scheduler::core_share() const {
  return charges_.size() <= cores_ ? 1.0 : cores_ / static_cast<double>(charges_.size());
}

Nanos Scheduler::next_charge_end() const {
  if (charges_.empty()) return kNever;
  const double work_left = charges_.begin()->first - work_given_ - kWorkRounding;
  return now_ + static_cast<Nanos>(std::ceil(std::max(0.0, work_left) / core_share()));
}

void Scheduler::advance_to(Nanos time) {
  if (!charges_.empty()) work_given_ += static_cast<double>(time - now_) * core_share();
  now_ = time;
}

// The first fibre may only be joining the one that is really stuck.
void Scheduler::report_deadlock() {
  Fibre* stuck = &first_;
  while (stuck->joining != nullptr) stuck = stuck->joining;
  stuck->deadlocked = true;
  wake(*stuck);
}

void Scheduler::run_to_next_event() {
  const Nanos time = quiet_until();
  if (time == kNever) return report_deadlock();
  const bool charge_ends = time == next_charge_end();
  advance_to(time);
  if (!charge_ends) return wake(*timers_.begin()->second);
  ready_.push_back(charges_.begin()->second);
  charges_.erase(charges_.begin());
}

Fibre& Scheduler::take_next() {
  if (ready_.empty()) run_to_next_event();
  Fibre& next = *ready_.front();
  ready_.pop_front();
  return next;
}

void Scheduler::hand_over(Fibre& next) {
  void* live = abi::__cxa_get_globals();
  std::memcpy(static_cast<void*>(&current_->exceptions), live, sizeof(Fibre::Exceptions));
  std::memcpy(live, &next.exceptions, sizeof(Fibre::Exceptions));
  previous_ = std::exchange(current_, &next);
  note_leaving_for(next);
}

void Scheduler::keep(context::fiber&& previous) {
  note_arrival_from(*previous_);
  previous_->context = std::move(previous);
}

void Scheduler::suspend() {
  Fibre& next = take_next();
  if (&next == current_) return;
  hand_over(next);
  keep(std::move(next.context).resume());
}

}  // namespace omniflash::sim
