#include "host/serve/nbd/server.hpp"
#include "driver/base/messages.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

namespace omniflash::nbd {
namespace {

// The first version of sched_setattr(2)'s argument, which older C libraries do not declare.
struct Scheduling {
  std::uint32_t size;
  std::uint32_t policy;
  std::uint64_t flags;
  std::int32_t nice;
  std::uint32_t priority;
  std::uint64_t slice_ns;
  std::uint64_t deadline_ns;
  std::uint64_t period_ns;
};

// Linux may add 50 µs to a sleep, and on a busy core a whole time slice, and either is more than a
// flash read. Short slices (from Linux 6.12) get a thread its turn sooner, for the same share of
// the core. New threads inherit both requests, and a refusal only costs precision.
void ask_for_prompt_wakeups() {
  prctl(PR_SET_TIMERSLACK, 1UL);
  Scheduling now{};
  if (syscall(SYS_sched_getattr, 0, &now, sizeof now, 0) != 0 || now.policy != SCHED_OTHER) return;
  now.slice_ns = 100'000;
  syscall(SYS_sched_setattr, 0, &now, 0);
}

// Before the drive opens, since an array starts threads.
ServeOptions prepare_for(const ServeOptions& options) {
  if (options.backend.realtime) ask_for_prompt_wakeups();
  return options;
}

}  // namespace

Server::Server(const Settings& settings)
    : settings_(settings),
      drive_(prepare_for(settings.drive)),
      whole_(block::Namespace::whole(drive_.blocks().size_bytes() / kPageBytes)) {}

const block::Namespace& Server::find(std::string_view name) const {
  if (namespaces().empty()) return whole_;
  for (const block::Namespace& space : namespaces()) {
    if (space.name == name) return space;
  }
  throw InputError(fmt::format("no namespace is called '{}'; name one as the export", name));
}

void Server::begin() {
  try {
    drive_.begin();
    if (!settings_.record.empty()) {
      recorder_.emplace(drive_.blocks(), drive_.clock(), settings_.record,
                        [](const auto& message) { print_warning(message); });
    }
  } catch (const std::exception&) {
    end();
    throw;
  }
  if (!namespaces().empty()) {
    print_warning(fmt::format(
        "the drive has namespaces, so an address must name one, as in nbd+unix:///{}?socket=...",
        namespaces().front().name));
  }
  if (settings_.output < 0) return;
  dprintf(settings_.output, "%s\n", settings_.announce.c_str());
  close(settings_.output);
}

void Server::end() {
  if (!settings_.socket.empty()) unlink(settings_.socket.c_str());
  settings_.socket.clear();
  drive_.end();
}

}  // namespace omniflash::nbd
