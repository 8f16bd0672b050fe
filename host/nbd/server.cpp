#include "host/nbd/server.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

namespace omniflash::nbd {

Server::Server(const Settings& settings)
    : settings_(settings), drive_(settings.image, settings.backend) {
  // Linux may add 50 µs to every sleep, which is more than a flash read. New threads inherit this.
  if (settings.backend.realtime) prctl(PR_SET_TIMERSLACK, 1UL);
}

void Server::begin() {
  try {
    if (!settings_.record.empty()) {
      recorder_.emplace(drive_.blocks(), drive_.clock(), settings_.record, [](const auto& message) {
        std::fputs(fmt::format("omniflash: warning: {}\n", message).c_str(), stderr);
      });
    }
  } catch (const std::exception&) {
    end();
    throw;
  }
  if (settings_.output < 0) return;
  dprintf(settings_.output, "%s\n", settings_.announce.c_str());
  close(settings_.output);
}

void Server::end() {
  if (!settings_.socket.empty()) unlink(settings_.socket.c_str());
  settings_.socket.clear();
  drive_.sync_image();
}

}  // namespace omniflash::nbd
