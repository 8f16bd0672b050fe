// One connection to the target, whatever its fabric: a command's way from capsule to response.
// Everything here belongs to the thread that serves.
#pragma once

#include <poll.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "driver/pacer.hpp"
#include "host/nvme/address.hpp"
#include "host/nvme/arena.hpp"
#include "host/nvme/target/authenticator.hpp"

namespace omniflash::nvme {

class Queue;
class Subsystem;
struct Controller;

// A host may reuse an entry as soon as it has the response, before we learn that it was sent.
constexpr std::size_t kRequestSlots = 2 * std::size_t{kQueueDepth};

struct Request {
  Sqe command{};
  Priority priority = Priority::kForeground;
  Buffer data;  // as long as the command's SGL says
  Status status = Status::kSuccess;
  std::uint64_t result = 0;
  bool write_through = false;  // its controller's write cache is off

  std::uint16_t slot = 0;
  std::vector<std::byte> capsule;  // holds `data`, if that came with the command

  bool returns_data() const {
    return status == Status::kSuccess && !data.empty() &&
           direction_of(command) == Direction::kToHost;
  }
};

// What a Connect command made of a queue.
struct Membership {
  std::shared_ptr<Controller> controller;
  std::uint16_t id = 0;
  std::uint16_t entries = 1;
  Priority priority = Priority::kForeground;
};

class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue(Subsystem& subsystem, Port local, const Port& peer, std::size_t arena_bytes);
  virtual ~Queue() = default;

  // Does what the connection is ready for. An exception ends the connection, and no other.
  void serve(short events);
  virtual pollfd watch() const = 0;
  // Whether it stopped only to give the other connections their turn.
  virtual bool has_more() const { return false; }
  // Answers a request that was given to the subsystem.
  void complete(Request& request);
  // `fault` is logged, unless it is empty. Commands that are running finish unanswered.
  void close(const std::string& fault = "");
  // Closes the queue if its peer has stalled, or has not been admitted in time.
  void check_time();

  void join(Membership membership) { membership_ = std::move(membership); }
  const Membership& membership() const { return membership_; }
  bool connected() const { return membership_.controller != nullptr; }
  // Whether it has connected and, if it must, authenticated.
  bool admitted() const { return connected() && (!authenticator || authenticator->passed()); }
  bool closed() const { return closed_; }
  const Port& local() const { return local_; }
  const std::string& peer() const { return peer_; }

  unsigned running = 0;        // commands that other threads are working on
  bool from_own_user = false;  // the peer is a program of this process's user, or of root
  std::optional<Authenticator> authenticator;

 protected:
  // For the fabric. `verdict` is what it makes of the capsule itself.
  void receive(const Sqe& command, Bytes in_capsule, Status verdict = Status::kSuccess);
  void fetched(Request& request);
  void responded(Request& request);
  // The peer has sent or taken something.
  void note_progress();
  Request& request_in(std::size_t slot) { return requests_[slot]; }
  Buffer arena() const { return arena_.all(); }

 private:
  virtual void make_progress(short events) = 0;
  // Brings request.data from the host, and then calls fetched.
  virtual void fetch(Request& request) = 0;
  // Sends the data that the request returns and `completion`. Later it calls responded.
  virtual void respond(Request& request, const Cqe& completion) = 0;
  virtual bool waits_for_peer() const = 0;
  virtual void hang_up() = 0;

  Status place_data(Request& request, Bytes in_capsule);
  void start_waiting();
  template <typename Step>
  void guarded(Step step);

  Subsystem& subsystem_;
  Port local_;
  std::string peer_;
  Membership membership_;
  Arena arena_;
  std::vector<Request> requests_;
  std::vector<std::uint16_t> free_slots_;
  std::deque<Request*> waiting_;  // for room in the arena
  std::uint64_t received_ = 0;
  Nanos opened_at_;
  Nanos progress_at_;
  bool closed_ = false;
};

// Where connections of one fabric arrive. It must outlive its queues.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual const Port& port() const = 0;
  virtual pollfd watch() const = 0;
  // Gives each new connection to the subsystem.
  virtual void serve() = 0;
};

std::unique_ptr<Listener> listen_on_tcp(Subsystem& subsystem, const Port& port);
std::unique_ptr<Listener> listen_on_rdma(Subsystem& subsystem, const Port& port);

}  // namespace omniflash::nvme
