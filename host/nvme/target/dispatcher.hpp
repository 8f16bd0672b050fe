// Chooses the thread for each I/O command: the one that serves if it is brief, or else a worker.
// Only the thread that serves calls this.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "driver/base/worker_pool.hpp"
#include "host/nvme/socket.hpp"
#include "host/nvme/target/namespace.hpp"
#include "host/nvme/target/queue.hpp"

namespace omniflash::nvme {

class Dispatcher {
 public:
  using Warn = std::function<void(const std::string&)>;

  // With no threads, every command runs at once on the caller's.
  Dispatcher(Clock& clock, const Served& served, unsigned threads, Warn warn);

  void start(Queue& queue, Request& request, Namespace& space, std::shared_ptr<Window> window);
  // Answers an admin command once the drive is flushed. `then` comes first, with the outcome.
  void flush(Queue& queue, Request& request, Namespace& any, std::function<void(Status)> then = {});
  // Completes what the workers have finished. Call it on each event of watch().
  void collect();
  bool idle() const { return foreground_.running + background_.running + compute_.running == 0; }
  pollfd watch() const { return finished_bell_.watch(); }

 private:
  struct Lane;

  struct Job {
    std::shared_ptr<Queue> queue;
    Request* request;
    Namespace* space;
    std::shared_ptr<Window> window;
    Lane* lane;
    std::string failure;
    bool only_flushes = false;
    std::function<void(Status)> then;
  };

  // Each kind of work has its own threads, so that no kind can keep another waiting for one.
  // Tenants have equal parts of them, for the same reason.
  struct Lane {
    unsigned threads;
    unsigned running = 0;
    std::array<unsigned, kMaxTenants> running_for{};
    std::deque<Job> waiting;
  };

  Lane* lane_for(const Queue& queue, const Request& request);
  void begin(Job job);
  static void run(Job& job);
  void fill(Lane& lane);
  void finish(const Job& job);

  const Served& served_;
  std::uint32_t tenants_;
  Warn warn_;
  Lane foreground_;
  Lane background_;
  Lane compute_;
  std::unique_ptr<Mutex> mutex_;
  std::vector<std::shared_ptr<Job>> finished_;
  Bell finished_bell_;
  WorkerPool workers_;
};

}  // namespace omniflash::nvme
