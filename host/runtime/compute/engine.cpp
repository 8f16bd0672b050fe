#include "host/runtime/compute/engine.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <exception>

namespace omniflash {

void Report::note(const std::string& text) {
  constexpr std::size_t kMaxNotes = 16;
  if (notes.size() < kMaxNotes && std::ranges::find(notes, text) == notes.end()) {
    notes.push_back(text);
  }
}

namespace compute {
namespace {

// A window is the parts that are pinned and placed together: at most one OmniIndex node's worth.
constexpr std::uint64_t kWindowBytes = std::uint64_t{2} << 20U;
constexpr std::size_t kWindowParts = 32;
constexpr std::size_t kWindowsInFlight = 4;
// A part counts for at least this share of all that may be in flight, which bounds the threads.
constexpr std::uint64_t kMaxPartsInFlight = 128;

struct Task {
  std::unique_ptr<Part> part;
  Residency cached;
  Decision decision;
  placement::Booking booking;
  std::shared_ptr<const Pin> pin;
  Gate::Pass admission;
  Nanos decided_at = 0;
  Nanos finished_at = 0;
  Side ran_on = Side::kHost;
  std::string note;
  std::exception_ptr error;
  bool running = false;
};

using Window = std::vector<Task>;

void add(Residency& cached, Tier tier, std::uint64_t bytes) {
  (tier == Tier::kHost     ? cached.host_bytes
   : tier == Tier::kDevice ? cached.device_bytes
                           : cached.storage_bytes) += bytes;
}

ByteRange extent(const Window& window) {
  const std::uint64_t first = window.front().part->range().offset;
  const ByteRange& last = window.back().part->range();
  return {first, last.offset + last.bytes - first};
}

Residency residency(const Window& window) {
  Residency sum;
  for (const Task& task : window) {
    sum.host_bytes += task.cached.host_bytes;
    sum.device_bytes += task.cached.device_bytes;
    sum.storage_bytes += task.cached.storage_bytes;
  }
  return sum;
}

void locate(Window& window, const std::vector<Piece>& pieces) {
  auto first = pieces.begin();
  for (Task& task : window) {
    const ByteRange& range = task.part->range();
    const std::uint64_t end = range.offset + range.bytes;
    while (first != pieces.end() && first->offset + first->bytes <= range.offset) ++first;
    for (auto piece = first; piece != pieces.end() && piece->offset < end; ++piece) {
      add(task.cached, piece->tier,
          std::min(end, piece->offset + piece->bytes) - std::max(range.offset, piece->offset));
    }
    if (total_bytes(task.cached) != range.bytes) throw Error("the file shrank while it was read");
  }
}

// Takes from the tiers in turn. In the file's order, a run of parts cached on one side would be
// shared out before the other side's own parts had been seen.
std::vector<Task*> in_turns(Window& window) {
  std::array<unsigned, 3> seen{};
  std::vector<std::pair<unsigned, Task*>> turns;
  turns.reserve(window.size());
  for (Task& task : window) {
    turns.emplace_back(seen[static_cast<std::size_t>(main_tier(task.cached))]++, &task);
  }
  std::ranges::sort(turns);
  std::vector<Task*> order(turns.size());
  std::ranges::transform(turns, order.begin(), &std::pair<unsigned, Task*>::second);
  return order;
}

}  // namespace

// One operation's way through the engine.
class Engine::Stream {
 public:
  Stream(Engine& engine, const Work& work, const RequestOptions& options, Report& report)
      : engine_(engine),
        clock_(engine.clock_),
        work_(work),
        options_(options),
        report_(report),
        history_(engine.placer_.history(work.kind)),
        mutex_(clock_.make_mutex()),
        finished_(clock_.make_condition()) {}

  ~Stream() {
    cancelled_ = true;
    for (Window& window : windows_) {
      for (Task& task : window) {
        wait_for(task);
        engine_.placer_.finish(task.booking, 0);
      }
    }
  }

  void run() {
    next_ = work_.parts();
    while (next_ || !windows_.empty()) {
      if (next_ && windows_.size() < kWindowsInFlight) {
        launch(windows_.emplace_back(gather()));
      } else {
        retire(windows_.front());
        windows_.pop_front();
      }
    }
  }

 private:
  Window gather() {
    Window window;
    std::uint64_t bytes = 0;
    do {
      bytes += next_->range().bytes;
      window.emplace_back().part = std::move(next_);
      next_ = work_.parts();
    } while (next_ && window.size() < kWindowParts && bytes + next_->range().bytes <= kWindowBytes);
    return window;
  }

  std::uint64_t weight(const Task& task) const {
    return std::max(task.part->range().bytes, engine_.options_.in_flight_bytes / kMaxPartsInFlight);
  }

  void launch(Window& window) {
    // The pin comes first. A thread that waited for a range lock while it held a share of the
    // engine could be waiting for one that holds the lock and needs the share.
    const ByteRange range = extent(window);
    const auto pin = work_.held != nullptr
                         ? std::shared_ptr<const Pin>(std::shared_ptr<void>(), work_.held)
                         : std::make_shared<const Pin>(work_.file.pin(range.offset, range.bytes));
    locate(window, pin->pieces());
    std::uint64_t total_weight = 0;
    for (const Task& task : window) total_weight += weight(task);
    Gate::Pass admission = engine_.admission_.enter(total_weight);

    const std::vector<Task*> order = in_turns(window);
    place(window, order);
    const bool alone = !next_ && windows_.size() == 1 && window.size() == 1;
    for (Task* task : order) {
      task->pin = pin;
      task->admission = admission.split(weight(*task));
      if (alone) return execute(*task, 0);
      task->running = true;
      try {
        engine_.workers_.start([this, task] {
          execute(*task, static_cast<Nanos>(engine_.options_.calibration.handoff_ns));
        });
      } catch (...) {
        task->running = false;
        throw;
      }
    }
  }

  void place(const Window& window, const std::vector<Task*>& order) {
    placement::Placer& placer = engine_.placer_;
    Device* device = engine_.device_;
    const bool usable = device != nullptr && !device->stalled();
    const Nanos now = clock_.now();
    for (Task* task : order) task->decided_at = now;
    if (options_.placement == Placement::kAuto && usable) {
      for (Task* task : order) {
        task->decision = placer.decide_part(*history_, task->cached, task->booking);
      }
      return;
    }
    Decision decision =
        placer.decide_range(usable ? options_.placement : Placement::kHost, *history_,
                            residency(window), window.size(), usable ? device->queue_length() : 0);
    if (!usable && options_.placement != Placement::kHost) {
      decision.reason = Reason::kNoDevice;
      if (device != nullptr) {
        report_.note("the device has not answered since a time-out, so the host did the work");
      } else if (options_.placement == Placement::kDevice) {
        report_.note("there is no card, so the host did the work");
      }
    }
    for (Task* task : order) {
      task->decision = decision;
      placer.book(decision.side, *history_, task->cached, task->booking);
    }
  }

  void execute(Task& task, Nanos handoff_ns) {
    const bool timed = options_.placement == Placement::kAuto && engine_.device_ != nullptr;
    Nanos core_ns = 0;
    try {
      const Nanos before = timed ? clock_.work_done() : 0;
      if (!cancelled_) compute(task, handoff_ns);
      if (timed && !cancelled_ && task.ran_on == task.decision.side) {
        core_ns = clock_.work_done() - before;
      }
    } catch (...) {
      task.error = std::current_exception();
    }
    engine_.placer_.finish(task.booking, core_ns);
    task.pin.reset();
    task.admission = {};
    task.finished_at = clock_.now();
    const std::lock_guard lock(*mutex_);
    task.running = false;
    if (awaited_ == &task) finished_->notify_all();
  }

  void compute(Task& task, Nanos handoff_ns) {
    if (task.decision.side == Side::kDevice) {
      clock_.charge(std::exchange(handoff_ns, 0));
      try {
        if (engine_.sides_.run_on_device(*task.part, *task.pin, task.booking)) {
          task.ran_on = Side::kDevice;
          return;
        }
        task.note = "the device's kernel refused some of the data";
      } catch (const DeviceError& error) {
        if (task.part->needs_device()) throw;
        task.note = error.what();
        engine_.placer_.failed(task.booking);
      }
      task.note += ", so the host finished the work";
      engine_.placer_.finish(task.booking, 0);
      engine_.placer_.book(Side::kHost, *history_, task.cached, task.booking);
    }
    engine_.sides_.run_on_host(*task.part, *task.pin, task.booking, handoff_ns);
  }

  void wait_for(const Task& task) {
    const std::lock_guard lock(*mutex_);
    awaited_ = &task;
    while (task.running) finished_->wait_until(*mutex_, kNever);
  }

  void retire(Window& window) {
    for (Task& task : window) {
      wait_for(task);
      if (task.error) std::rethrow_exception(task.error);
      task.part->commit();
      (task.ran_on == Side::kHost ? report_.host_bytes : report_.device_bytes) +=
          task.part->range().bytes;
      if (!task.note.empty()) report_.note(task.note);
    }
    if (options_.explain) explain(window);
    if (options_.progress) {
      const ByteRange done = extent(window);
      options_.progress(static_cast<double>(done.offset + done.bytes - work_.range.offset) /
                        static_cast<double>(work_.range.bytes));
    }
  }

  // `auto` makes a decision for each part, and the others one for the window.
  void explain(const Window& window) {
    const bool by_part = options_.placement == Placement::kAuto;
    for (const Task& task : window) {
      if (by_part) {
        report_.explanations.push_back({task.part->range(), task.cached, task.decision});
      } else if (&task == &window.front()) {
        report_.explanations.push_back({extent(window), residency(window), task.decision});
      }
      Explanation& explanation = report_.explanations.back();
      explanation.taken_ns = std::max(explanation.taken_ns, task.finished_at - task.decided_at);
      explanation.fell_back |= task.ran_on != task.decision.side;
    }
  }

  Engine& engine_;
  Clock& clock_;
  const Work& work_;
  const RequestOptions& options_;
  Report& report_;
  std::shared_ptr<placement::History> history_;
  std::unique_ptr<Part> next_;
  std::deque<Window> windows_;
  std::unique_ptr<Mutex> mutex_;  // guards Task::running and awaited_
  std::unique_ptr<Condition> finished_;
  const Task* awaited_ = nullptr;
  std::atomic<bool> cancelled_ = false;
};

Engine::Engine(Clock& clock, Device* device, const ComputeOptions& options)
    : clock_(clock),
      device_(device),
      options_(options),
      placer_(clock, has_flash(device)),
      sides_(clock, device, placer_, options.calibration, options.part_bytes),
      admission_(clock, options.in_flight_bytes),
      workers_(clock) {
  constexpr std::uint64_t kSmallest = 64 << 10U;
  constexpr std::uint64_t kLargest = 1 << 20U;
  if (options.part_bytes < kSmallest || options.part_bytes > kLargest ||
      options.in_flight_bytes < kWindowBytes) {
    throw InputError("a part must be 64 KiB to 1 MiB, with at least 2 MiB allowed in flight");
  }
}

void Engine::run(const Work& work, const RequestOptions& options, Report& report) {
  Stream(*this, work, options, report).run();
}

ByteRange clip(ByteRange range, const File& file) {
  const std::uint64_t size = file.size();
  const std::uint64_t offset = std::min(range.offset, size);
  return {offset, std::min(range.bytes, size - offset)};
}

}  // namespace compute
}  // namespace omniflash
