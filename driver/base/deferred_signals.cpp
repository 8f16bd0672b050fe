#include "driver/base/deferred_signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace omniflash {
namespace {

constexpr std::array kSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

// No clock's, since nothing waits under it.
std::mutex mutex;
unsigned holders = 0;
std::atomic<int> pending = 0;

void note(int number) { pending = number; }

void swap_handlers(void (*from)(int), void (*to)(int)) {
  for (const int number : kSignals) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

DeferredSignals::DeferredSignals() {
  const std::lock_guard lock(mutex);
  if (holders++ == 0) swap_handlers(SIG_DFL, note);
}

DeferredSignals::~DeferredSignals() {
  const std::lock_guard lock(mutex);
  if (--holders > 0) return;
  swap_handlers(note, SIG_DFL);
  if (const int number = pending.exchange(0)) kill(getpid(), number);
}

}  // namespace omniflash
