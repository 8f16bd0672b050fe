#include "host/serve/nbd/stop_guard.hpp"

#include <semaphore.h>

#include <chrono>
#include <csignal>
#include <utility>

namespace omniflash::nbd {
namespace {

sem_t signalled;  // POSIX's, because a signal handler may post it

void on_stop_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) std::signal(number, handler);
}

}  // namespace

StopGuard::StopGuard(std::function<void()> ask, std::function<void()> force) {
  sem_init(&signalled, 0, 0);
  on_stop_signals([](int) { sem_post(&signalled); });
  watcher_ = std::jthread([this, ask = std::move(ask), force = std::move(force)] {
    while (sem_wait(&signalled) != 0) {
    }
    ask();
    if (!ended_.try_acquire_for(std::chrono::seconds(1))) force();
  });
}

StopGuard::~StopGuard() {
  on_stop_signals(SIG_IGN);  // the plugin is about to be unloaded, and the handler with it
  ended_.release();
  sem_post(&signalled);
}

}  // namespace omniflash::nbd
