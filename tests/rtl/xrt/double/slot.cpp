#include "tests/rtl/xrt/double/slot.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "driver/base/file_descriptor.hpp"

namespace omniflash::xrt_double {
namespace {

struct Answer {
  std::uint64_t value = 0;
  std::array<char, 120> error{};
};

}  // namespace

Bench& bench() {
  static Bench settings;
  return settings;
}

std::uint64_t run_and_kill(const std::function<void()>& program, std::uint64_t last_call) {
  return Slot::number(0).run_and_kill(program, last_call);
}

void reset_card() { Slot::number(0).reset(); }

Slot& Slot::number(unsigned index) {
  // Never destroyed, since Verilator's own statics may go first.
  static auto& slots = *new std::array<Slot, 4>;
  return slots.at(index);
}

std::uint64_t Slot::call(const Call& call, const std::function<void()>& then) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t value = parent_ < 0 ? serve(call) : ask_parent(call);
  if (then) then();
  return value;
}

void Slot::reset() {
  card_.reset();
  bad_state_ = false;
}

std::uint64_t Slot::serve(const Call& call) {
  const auto offset = static_cast<std::uint32_t>(call.address);
  switch (call.kind) {
    case Call::kLoad:
      require(!bad_state_, "KDS is in bad state");
      if (card_ && card_->top() == static_cast<Top>(call.value)) break;
      require(open_.empty(), "the xclbin on the card is in use");
      card_.reset();
      card_ = std::make_unique<Card>(static_cast<Top>(call.value));
      break;
    case Call::kOpen:
      require(open_.insert(call.unit).second, "failed to open cu context");
      break;
    case Call::kClose:
      close(call.unit);
      break;
    case Call::kRead:
      return card_->read(call.unit, offset);
    case Call::kWrite:
      card_->write(call.unit, offset, static_cast<std::uint32_t>(call.value));
      break;
    case Call::kSubmit:
      submitted_.insert(call.unit);
      break;
    case Call::kAllocate:
      return card_->memory().allocate(call.value, call.address != 0);
    case Call::kFree:
      card_->memory().release(call.address);
      break;
    case Call::kDmaTo:
      card_->memory().note_written(call.address, call.value);
      break;
    case Call::kDmaFrom:
      card_->memory().require_written(call.address, call.value);
      break;
  }
  return 0;
}

// The scheduler cannot end a run of dispatch or the FTL, and takes it for a hang.
void Slot::close(Unit unit) {
  open_.erase(unit);
  if (submitted_.erase(unit) != 0) bad_state_ = true;
}

std::uint64_t Slot::ask_parent(const Call& call) const {
  Answer answer;
  if (send(parent_, &call, sizeof call, 0) < 0 || recv(parent_, &answer, sizeof answer, 0) <= 0) {
    std::_Exit(1);
  }
  require(answer.error[0] == 0, answer.error.data());
  return answer.value;
}

std::uint64_t Slot::run_and_kill(const std::function<void()>& program, std::uint64_t last_call) {
  std::array<int, 2> ends{};
  require(card_ && socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0, "no card, or socket");
  const FileDescriptor ours(ends[0]);
  const pid_t child = fork();
  require(child >= 0, "cannot fork");
  if (child == 0) {
    ::close(ends[0]);
    parent_ = ends[1];
    [&]() noexcept { program(); }();
    std::raise(SIGKILL);
  }
  ::close(ends[1]);

  std::uint64_t calls = 0;
  for (Call call{}; recv(ours.get(), &call, sizeof call, 0) > 0;) {
    Answer answer;
    try {
      answer.value = serve(call);
    } catch (const std::exception& error) {
      std::snprintf(answer.error.data(), answer.error.size(), "%s", error.what());
    }
    if (++calls == last_call) break;
    send(ours.get(), &answer, sizeof answer, MSG_NOSIGNAL);
  }
  kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  while (!open_.empty()) close(*open_.begin());
  card_->memory().release_all();
  require(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the child failed by itself");
  return calls;
}

}  // namespace omniflash::xrt_double
