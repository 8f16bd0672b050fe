#include "host/nvme/initiator/session.hpp"

#include <fmt/core.h>
#include <nvme/types.h>
#include <sys/random.h>

#include <mutex>

#include "driver/device.hpp"

namespace omniflash::nvme {
namespace {

constexpr Nanos kPingEveryNs = kKeepAliveNs / 4;
constexpr Nanos kConnectNs = 10 * kSecond;
// Longer than a target keeps the lease for a holder that was cut off.
constexpr Nanos kLeasePatienceNs = 30 * kSecond;

void require_lease(Status status) {
  if (status == Status::kSuccess) return;
  if (status == kReservationConflict) {
    throw Refusal("another program has this drive open; close it there first");
  }
  if (status == kLeaseLost) {
    throw Refusal("the target has restarted, or gave the drive to another program; open it again");
  }
  if (status == kCapacityExceeded) {
    throw Refusal("the target cannot spare the card memory; ask for a smaller device cache");
  }
  if (status == kOperationDenied) {
    throw Refusal(
        "the target gives this host no lease: add `lease` to its line of --keys, or if the drive "
        "has namespaces, reach them with `nvme connect`");
  }
  if (status == Status::kInvalidOpcode) {
    throw Refusal("the target serves an array, which has no kernels; reach it with `nvme connect`");
  }
  throw Error("the drive is still busy with its last user");
}

}  // namespace

Session::Session(const std::string& url, std::uint64_t window_bytes, Clock& clock)
    : url_(url),
      address_(parse_address(url)),
      window_bytes_(window_bytes),
      clock_(clock),
      mutex_(clock.make_mutex()) {
  if (getrandom(token_.data(), sizeof token_, 0) < 0) throw_errno("cannot draw a random number");
  try {
    connect(false);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", url, error.what()));
  } catch (const Refusal& error) {
    throw Refusal(fmt::format("{}: {}", url, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", url, error.what()));
  }
  holds_files_ = association_->holds_files;
  thread_ = clock.spawn([this] { work(); });
}

Session::~Session() {
  {
    const std::lock_guard lock(*mutex_);
    closing_ = true;
  }
  bell_.ring();
  thread_.reset();
}

void Session::start(const Call& call, Done done) {
  std::unique_lock lock(*mutex_);
  if (!failure_.empty()) {
    lock.unlock();
    return done(nullptr);
  }
  new_jobs_.push_back({call, std::move(done)});
  lock.unlock();
  bell_.ring();
}

Cqe Session::run(const Call& call) {
  const std::unique_ptr<Condition> answered = clock_.make_condition();
  std::optional<Cqe> result;
  bool ended = false;
  start(call, [&](const Cqe* completion) {
    const std::lock_guard lock(*mutex_);
    if (completion != nullptr) result = *completion;
    ended = true;
    answered->notify_all();
  });
  const std::lock_guard lock(*mutex_);
  while (!ended) answered->wait_until(*mutex_, kNever);
  if (!result) throw DeviceError(failure_, Status::kInternalError);
  return *result;
}

void Session::require_alive() const {
  const std::lock_guard lock(*mutex_);
  if (!failure_.empty()) throw DeviceError(failure_, Status::kInternalError);
}

void Session::connect(bool resume) {
  association_.emplace(address_, clock_, deadline_after(clock_, kConnectNs));
  const Sqe command{.opcode = kLeaseOpcode,
                    .dw10 = token_[0],
                    .dw11 = token_[1],
                    .dw12 = token_[2],
                    .dw13 = token_[3],
                    .dw14 = static_cast<std::uint32_t>(pages_for(window_bytes_)),
                    .dw15 = resume ? 1U : 0U};
  const Nanos deadline = deadline_after(clock_, kLeasePatienceNs);
  Status status = kNotReady;
  while (status == kNotReady && clock_.now() < deadline) {
    status = association_->admin->exchange({command}, clock_, deadline_after(clock_, kKeepAliveNs))
                 .status();
    if (status == kNotReady) clock_.sleep_until(deadline_after(clock_, kRetryEveryNs));
  }
  require_lease(status);
  pinged_at_ = clock_.now();
  ping_in_flight_ = false;
  for (Job& job : jobs_) job.sent = false;
}

void Session::work() try {
  for (;;) {
    try {
      serve();
      break;
    } catch (const Error& error) {
      reconnect(error.what());
    }
  }
  association_->io.reset();
  association_->shut_down(clock_, deadline_after(clock_, kSecond));
  give_up("the drive is closed");
} catch (const std::exception& error) {
  give_up(error.what());
}

// Returns once the session is closing.
void Session::serve() {
  Channel& io = *association_->io;
  Channel& admin = *association_->admin;
  const Channel::Finished finish = [this](Call& call) {
    static_cast<Job&>(call).done(&call.completion);
    jobs_.remove_if([&](const Job& job) { return &job == &call; });
  };
  while (take_new_jobs()) {
    for (Job& job : jobs_) {
      job.sent = job.sent || io.send(job);
      if (!job.sent) break;
    }
    keep_alive();
    io.flush();
    admin.flush();
    pollfd watched[] = {bell_.watch(), io.watch(), admin.watch()};
    await(watched, clock_, pinged_at_ + (ping_in_flight_ ? kKeepAliveNs : kPingEveryNs));
    if (watched[0].revents != 0) bell_.clear();
    if (watched[1].revents != 0) io.receive(finish);
    if (watched[2].revents != 0) admin.receive([this](Call&) { ping_in_flight_ = false; });
  }
  // The shutdown command must be alone on its queue.
  while (ping_in_flight_) {
    keep_alive();
    pollfd watched = admin.watch();
    await({&watched, 1}, clock_, pinged_at_ + kKeepAliveNs);
    admin.receive([this](Call&) { ping_in_flight_ = false; });
  }
}

void Session::keep_alive() {
  const Nanos waited = clock_.now() - pinged_at_;
  if (ping_in_flight_ && waited >= kKeepAliveNs) throw Error("the target stopped answering");
  if (ping_in_flight_ || waited < kPingEveryNs) return;
  ping_ = {{.opcode = nvme_admin_keep_alive}};
  ping_in_flight_ = association_->admin->send(ping_);
  pinged_at_ = clock_.now();
}

void Session::reconnect(std::string cause) {
  association_.reset();
  const Nanos deadline = deadline_after(clock_, address_.reconnect_ns);
  while (clock_.now() < deadline && take_new_jobs()) {
    try {
      return connect(true);
    } catch (const Refusal&) {
      throw;
    } catch (const Error& error) {
      association_.reset();
      cause = error.what();
    }
    clock_.sleep_until(deadline_after(clock_, kRetryEveryNs));
  }
  throw Error(fmt::format("the drive is lost: {}", cause));
}

// Returns false once the session is closing.
bool Session::take_new_jobs() {
  const std::lock_guard lock(*mutex_);
  jobs_.splice(jobs_.end(), new_jobs_);
  return !closing_;
}

void Session::give_up(const std::string& cause) {
  association_.reset();
  {
    const std::lock_guard lock(*mutex_);
    failure_ = fmt::format("{}: {}", url_, cause);
    jobs_.splice(jobs_.end(), new_jobs_);
  }
  for (const Job& job : std::exchange(jobs_, {})) job.done(nullptr);
}

}  // namespace omniflash::nvme
