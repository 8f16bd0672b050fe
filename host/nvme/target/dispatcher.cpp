#include "host/nvme/target/dispatcher.hpp"

#include <algorithm>
#include <mutex>

#include "host/block/tenants.hpp"
#include "host/nvme/target/controller.hpp"

namespace omniflash::nvme {
namespace {

constexpr unsigned kComputeThreads = 4;

}  // namespace

Dispatcher::Dispatcher(Clock& clock, const Served& served, unsigned threads, Warn warn)
    : served_(served),
      tenants_(block::count_tenants(served.namespaces)),
      warn_(std::move(warn)),
      foreground_{threads},
      background_{threads},
      compute_{kComputeThreads},
      mutex_(clock.make_mutex()),
      workers_(clock) {}

// Null for the caller's own thread. Handing a command over costs more than the model takes to read
// a page, but while a worker has the device, the thread that serves might wait long for it.
Dispatcher::Lane* Dispatcher::lane_for(const Queue& queue, const Request& request) {
  const Sqe& command = request.command;
  if (foreground_.threads == 0) return nullptr;
  if (queue.membership().priority == Priority::kBackground) return &background_;
  const auto vendor = static_cast<Vendor>(command.opcode);
  if (vendor == Vendor::kChecksum || vendor == Vendor::kKernel) return &compute_;
  const auto opcode = static_cast<Opcode>(command.opcode);
  const bool is_brief = opcode == Opcode::kRead || vendor == Vendor::kPut ||
                        vendor == Vendor::kGet ||
                        (opcode == Opcode::kWrite && !Namespace::ends_with_flush(request));
  const auto& never_sleeps = served_.never_sleeps;
  return is_brief && idle() && never_sleeps && never_sleeps() ? nullptr : &foreground_;
}

void Dispatcher::start(Queue& queue, Request& request, Namespace& space,
                       std::shared_ptr<Window> window) {
  begin({queue.shared_from_this(), &request, &space, std::move(window), lane_for(queue, request)});
}

void Dispatcher::flush(Queue& queue, Request& request, Namespace& any,
                       std::function<void(Status)> then) {
  begin({.queue = queue.shared_from_this(),
         .request = &request,
         .space = &any,
         .lane = foreground_.threads == 0 ? nullptr : &foreground_,
         .only_flushes = true,
         .then = std::move(then)});
}

void Dispatcher::begin(Job job) {
  if (Lane* lane = job.lane) {
    lane->waiting.push_back(std::move(job));
    return fill(*lane);
  }
  run(job);
  finish(job);
}

void Dispatcher::run(Job& job) {
  job.failure = job.only_flushes ? job.space->flush(*job.request)
                                 : job.space->execute(*job.request, job.window.get());
}

void Dispatcher::fill(Lane& lane) {
  const unsigned most = tenants_ == 1 ? lane.threads : commands_each(tenants_, lane.threads);
  const auto may_run = [&](const Job& job) { return lane.running_for[job.space->tenant()] < most; };
  while (lane.running < lane.threads) {
    const auto next = std::ranges::find_if(lane.waiting, may_run);
    if (next == lane.waiting.end()) return;
    auto job = std::make_shared<Job>(std::move(*next));
    lane.waiting.erase(next);
    if (job->queue->closed()) continue;
    workers_.start([this, job] {
      run(*job);
      const std::lock_guard lock(*mutex_);
      finished_.push_back(job);
      finished_bell_.ring();
    });
    ++lane.running;
    ++lane.running_for[job->space->tenant()];
    ++job->queue->running;
    ++job->queue->membership().controller->running;
  }
}

void Dispatcher::collect() {
  std::unique_lock lock(*mutex_);
  finished_bell_.clear();
  const std::vector<std::shared_ptr<Job>> finished = std::exchange(finished_, {});
  lock.unlock();
  for (const auto& shared : finished) {
    // The worker may still hold the emptied job, but it must not be the last to hold a queue.
    const Job job = std::move(*shared);
    --job.lane->running;
    --job.lane->running_for[job.space->tenant()];
    --job.queue->running;
    --job.queue->membership().controller->running;
    finish(job);
  }
  for (Lane* lane : {&foreground_, &background_, &compute_}) {
    // These hold their queues' memory, so they do not wait for their turn to be dropped.
    std::erase_if(lane->waiting, [](const Job& job) { return job.queue->closed(); });
    fill(*lane);
  }
}

void Dispatcher::finish(const Job& job) {
  if (!job.failure.empty()) warn_(job.failure);
  if (job.then) job.then(job.request->status);
  job.queue->complete(*job.request);
}

}  // namespace omniflash::nvme
