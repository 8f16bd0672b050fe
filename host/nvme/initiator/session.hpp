// Holds the lease on a remote drive, and carries I/O commands to it from any thread.
//
// A thread of its own works the connections. When they drop it connects again and sends every
// unanswered command once more, which is safe because the target first waits for the old ones.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include "host/nvme/initiator/association.hpp"
#include "host/nvme/socket.hpp"

namespace omniflash::nvme {

class Session {
 public:
  // Called on the session's thread: with the completion, or with null if the drive is lost.
  using Done = std::function<void(const Cqe*)>;

  // Takes the lease with a window of `window_bytes`. Every error that it throws names `url`.
  Session(const std::string& url, std::uint64_t window_bytes, Clock& clock);
  // Gives the lease back. Commands in flight get null.
  ~Session();

  bool holds_files() const { return holds_files_; }

  // The call's data stays in place until `done` is called.
  void start(const Call& call, Done done);
  // Waits for the completion. Both throw a DeviceError if the drive is lost.
  Cqe run(const Call& call);
  void require_alive() const;

 private:
  struct Job : Call {
    Done done;
    bool sent = false;
  };

  void connect(bool resume);
  void work();
  void serve();
  void keep_alive();
  void reconnect(std::string cause);
  bool take_new_jobs();
  void give_up(const std::string& cause);

  std::string url_;
  Address address_;
  std::uint64_t window_bytes_;
  Clock& clock_;
  std::array<std::uint32_t, 4> token_{};
  bool holds_files_ = false;

  // The session's thread alone uses these.
  std::optional<Association> association_;
  std::list<Job> jobs_;
  Call ping_;
  Nanos pinged_at_ = 0;
  bool ping_in_flight_ = false;

  std::unique_ptr<Mutex> mutex_;
  std::list<Job> new_jobs_;
  std::string failure_;
  bool closing_ = false;
  Bell bell_;
  std::unique_ptr<Thread> thread_;
};

}  // namespace omniflash::nvme
