// The host's end of one queue, whatever its fabric. For one thread at a time. An Error from any
// method means that the connection is lost.
#pragma once

#include <poll.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"
#include "host/nvme/address.hpp"

namespace omniflash::nvme {

// One command, with at most one of `source` and `target`. All three stay in place while it is in
// flight.
struct Call {
  Sqe command{};  // the channel sets its id, flags and SGL
  Bytes source;
  Buffer target;
  Cqe completion{};
};

class Channel {
 public:
  using Finished = std::function<void(Call&)>;

  // A queue holds one command fewer than its `entries`.
  explicit Channel(std::uint16_t entries);
  virtual ~Channel() = default;

  // Returns false if there is no room now. The command may wait for the next flush.
  bool send(Call& call);
  virtual void flush() {}
  virtual pollfd watch() const = 0;
  // Does what the connection is ready for, and passes on each call that has its completion.
  virtual void receive(const Finished& finished) = 0;

  // All three steps for a lone command. Throws an Error at `deadline`.
  Cqe exchange(Call call, Clock& clock, Nanos deadline);

 protected:
  // Throws unless the target's `id` names a call in flight.
  Call& call_of(std::uint16_t id) const;
  void finish(const Cqe& completion, const Finished& finished);

 private:
  virtual bool transmit(Call& call) = 0;

  std::vector<Call*> calls_;
  std::deque<std::uint16_t> free_ids_;
};

// Both block until the fabric's connection is made. The Connect command is the caller's to send.
std::unique_ptr<Channel> open_tcp_channel(const Address& address, std::uint16_t entries,
                                          Clock& clock, Nanos deadline);
std::unique_ptr<Channel> open_rdma_channel(const Port& port, std::uint16_t queue,
                                           std::uint16_t entries, Clock& clock, Nanos deadline);

}  // namespace omniflash::nvme
