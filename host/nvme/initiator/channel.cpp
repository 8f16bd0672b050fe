#include "host/nvme/initiator/channel.hpp"

#include "driver/base/error.hpp"
#include "host/nvme/socket.hpp"

namespace omniflash::nvme {

Channel::Channel(std::uint16_t entries) : calls_(entries - 1) {
  for (std::size_t id = 0; id < calls_.size(); ++id) free_ids_.push_back(id);
}

bool Channel::send(Call& call) {
  if (free_ids_.empty()) return false;
  call.command.id = free_ids_.front();
  call.command.flags = kUsesSgl;
  if (!transmit(call)) return false;
  free_ids_.pop_front();
  calls_[call.command.id] = &call;
  return true;
}

Cqe Channel::exchange(Call call, Clock& clock, Nanos deadline) {
  bool sent = false;
  bool done = false;
  while (!done) {
    sent = sent || send(call);
    flush();
    pollfd watched = watch();
    if (await({&watched, 1}, clock, deadline)) receive([&](Call&) { done = true; });
    if (!done && clock.now() >= deadline) throw Error("the target does not answer");
  }
  return call.completion;
}

Call& Channel::call_of(std::uint16_t id) const {
  if (id >= calls_.size() || calls_[id] == nullptr) {
    throw Error("the target named a command that is not in flight");
  }
  return *calls_[id];
}

void Channel::finish(const Cqe& completion, const Finished& finished) {
  Call& call = call_of(completion.id);
  if (completion.status() == kTransientError) throw Error("data was damaged on its way there");
  calls_[completion.id] = nullptr;
  free_ids_.push_back(completion.id);
  call.completion = completion;
  finished(call);
}

}  // namespace omniflash::nvme
