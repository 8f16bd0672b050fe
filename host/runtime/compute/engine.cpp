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

// A window is the parts that are pinned and placed together: one OmniIndex node's worth, as in the
// paper. `auto` looks twice as far, so that it has seen more before it moves anything, unless
// looking would hold up the parts that it has.
constexpr std::uint64_t kWindowBytes = std::uint64_t{2} << 20U;
constexpr std::size_t kWindowParts = 32;
constexpr std::uint64_t kLeastWindowsInFlight = 4;
// A part counts for at least this share of all that may be in flight, which bounds the threads.
constexpr std::uint64_t kMaxPartsInFlight = 256;
// Real threads take too long to wake for less work than this to be worth sharing out.
constexpr double kShortWorkNs = 1e6;

struct Task {
  std::unique_ptr<Part> part;
  Residency cached;
  Decision decision;
  placement::Booking booking;
  std::shared_ptr<const Pin> pin;
  FairSemaphore::Share admission;
  Nanos decided_at = 0;
  Nanos finished_at = 0;
  Nanos helper_ns = 0;  // core time, if another thread ran it
  Side ran_on = Side::kHost;
  std::string note;
  std::exception_ptr error;
  bool stored_in_memory = false;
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
    for (const ByteRange& range : task.part->runs()) {
      const std::uint64_t end = range.offset + range.bytes;
      while (first != pieces.end() && first->offset + first->bytes <= range.offset) ++first;
      for (auto piece = first; piece != pieces.end() && piece->offset < end; ++piece) {
        add(task.cached, piece->tier,
            std::min(end, piece->offset + piece->bytes) - std::max(range.offset, piece->offset));
      }
    }
    if (total_bytes(task.cached) != task.part->bytes())
      throw Error("the file shrank while it was read");
  }
}

// Counts what the parts read as used, and nothing that lies between an index's lists.
std::vector<Piece> use(const Window& window, const Pin& pin) {
  std::vector<Piece> pieces;
  ByteRange stretch{window.front().part->range().offset, 0};
  for (const Task& task : window) {
    for (const ByteRange& run : task.part->runs()) {
      if (run.offset >= stretch.offset + stretch.bytes + kPageBytes) {
        pin.use(stretch.offset, stretch.bytes, pieces);
        stretch.offset = run.offset;
      }
      stretch.bytes = run.offset + run.bytes - stretch.offset;
    }
  }
  pin.use(stretch.offset, stretch.bytes, pieces);
  return pieces;
}

// Parts whose data is cached come first, and of those the ones in `first`.
std::vector<Task*> by_tier(Window& window, Tier first) {
  std::vector<Task*> order;
  order.reserve(window.size());
  for (const Tier tier :
       {first, first == Tier::kHost ? Tier::kDevice : Tier::kHost, Tier::kStorage}) {
    for (Task& task : window) {
      if (main_tier(task.cached) == tier) order.push_back(&task);
    }
  }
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
        history_(engine.placer_.history(work.kind, work.assumed)),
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
      if (next_ && windows_.size() < windows_in_flight()) {
        launch(windows_.emplace_back(gather()));
      } else {
        retire(windows_.front());
        windows_.pop_front();
      }
    }
  }

 private:
  // Windows retire in order, so two parts for each core keep all of them busy.
  std::uint64_t windows_in_flight() const {
    const std::uint64_t parts = windows_.empty() ? 1 : windows_.back().size();
    return std::max(kLeastWindowsInFlight, std::uint64_t{2} * clock_.cores() / parts);
  }

  // Only `auto` weighs core time.
  bool timed() const {
    return options_.placement == Placement::kAuto && engine_.device_ != nullptr;
  }

  Window gather() {
    Window window;
    const unsigned reach = options_.placement == Placement::kAuto && !work_.slow_to_cut ? 2 : 1;
    std::uint64_t bytes = 0;
    do {
      bytes += next_->footprint();
      window.emplace_back().part = std::move(next_);
      next_ = work_.parts();
    } while (next_ && window.size() < reach * kWindowParts &&
             bytes + next_->footprint() <= reach * kWindowBytes);
    return window;
  }

  // What the card makes of a part stays in its own memory, until the window retires.
  std::uint64_t weight(const Task& task) const {
    const bool on_card = options_.placement == Placement::kDevice && engine_.device_ != nullptr;
    return std::max(on_card ? task.part->bytes() : task.part->footprint(),
                    engine_.options_.in_flight_bytes / kMaxPartsInFlight);
  }

  void launch(Window& window) {
    // The pin comes first. A thread that waited for a range lock while it held a share of the
    // engine could be waiting for one that holds the lock and needs the share.
    const ByteRange range = extent(window);
    const auto pin =
        work_.held != nullptr
            ? std::shared_ptr<const Pin>(std::shared_ptr<void>(), work_.held)
            : std::make_shared<const Pin>(work_.file.pin_sparse(range.offset, range.bytes));
    locate(window, work_.held != nullptr ? pin->pieces() : use(window, *pin));
    std::uint64_t total_weight = 0;
    for (const Task& task : window) total_weight += weight(task);
    FairSemaphore::Share admission = engine_.admission_.enter(total_weight);

    // Predictions assume that parts start in the order of their decisions, so windows take turns to
    // launch, unless launching is itself what this window mostly waits for.
    FairSemaphore::Share turn =
        timed() && !runs_inline() ? engine_.launching_.enter() : FairSemaphore::Share();
    const std::vector<Task*> order = place(window);
    if (order.back()->decision.chosen().total() < 2 * engine_.placer_.handoffs_ns(order.size())) {
      turn = {};
    }
    const bool stored_in_memory = residency(window).storage_bytes != 0 && pin->stored_in_memory();
    for (Task* task : order) {
      task->stored_in_memory = stored_in_memory;
      task->pin = pin;
      task->admission = admission.split(weight(*task));
    }
    if (runs_inline() || (is_short() && std::ranges::all_of(window, needs_only_a_core))) {
      turn = {};
      for (Task* task : order) execute(*task, false);
      return;
    }
    const Nanos start = clock_.now();
    const Nanos before = clock_.work_done();
    for (Task* task : order) hand_off(*task);
    engine_.placer_.handed_off(order.size(), clock_.now() - start, clock_.work_done() - before);
  }

  // An operation of one part needs no other thread.
  bool runs_inline() const {
    return !next_ && windows_.size() == 1 && windows_.front().size() == 1;
  }

  bool is_short() const {
    const double work_ns = static_cast<double>(work_.bytes) * work_.assumed.host_ns;
    return !clock_.simulated() && work_ns > 0 && work_ns < kShortWorkNs;
  }

  // Such parts queue for a thread, which goes from one to the next without sleeping, and copies
  // each into a buffer that is still in its CPU's cache.
  static bool needs_only_a_core(const Task& task) {
    return task.decision.side == Side::kHost && task.cached.device_bytes == 0 &&
           (task.cached.storage_bytes == 0 || task.stored_in_memory);
  }

  void hand_off(Task& task) {
    clock_.charge(static_cast<Nanos>(engine_.options_.calibration.handoff_ns));
    task.running = true;
    try {
      (needs_only_a_core(task) ? engine_.core_workers_ : engine_.workers_).start([this, &task] {
        execute(task, true);
      });
    } catch (...) {
      task.running = false;
      throw;
    }
  }

  // Each side is given its own cached parts first, so that only what is left over crosses the link.
  std::vector<Task*> place_each(Window& window) {
    placement::Placer& placer = engine_.placer_;
    std::vector<Task*> order = by_tier(window, Tier::kHost);
    const auto is_in = [&](auto task, Tier tier) {
      return task != order.end() && main_tier((*task)->cached) == tier;
    };
    auto on_device = order.begin();
    while (is_in(on_device, Tier::kHost)) ++on_device;
    for (auto next = order.begin(); next != order.end(); ++next) {
      if (is_in(next, Tier::kHost) && is_in(on_device, Tier::kDevice) &&
          placer.sooner_in_place(*history_, (*next)->cached, (*on_device)->cached) ==
              Side::kDevice) {
        std::rotate(next, on_device, on_device + 1);
        ++on_device;
      }
      const unsigned handoffs = runs_inline() ? 0 : next - order.begin() + 1;
      (*next)->decision =
          placer.decide_part(*history_, (*next)->cached, handoffs, (*next)->booking);
    }
    return order;
  }

  // Returns the tasks in the order in which they should start.
  std::vector<Task*> place(Window& window) {
    placement::Placer& placer = engine_.placer_;
    Device* device = engine_.device_;
    const bool usable = device != nullptr && !device->stalled();
    const Nanos now = clock_.now();
    for (Task& task : window) task.decided_at = now;
    if (options_.placement == Placement::kAuto && usable) return place_each(window);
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
    std::vector<Task*> order =
        by_tier(window, decision.side == Side::kHost ? Tier::kHost : Tier::kDevice);
    for (Task* task : order) {
      task->decision = decision;
      placer.book(decision.side, *history_, task->cached, task->booking);
    }
    return order;
  }

  void execute(Task& task, bool on_helper) {
    Nanos core_ns = 0;
    try {
      const bool timing = timed() || on_helper;  // it costs a system call
      const Nanos before = timing ? clock_.work_done() : 0;
      if (!cancelled_) compute(task);
      const Nanos used_ns = timing ? clock_.work_done() - before : 0;
      if (on_helper) task.helper_ns = used_ns;
      if (timed() && !cancelled_ && task.ran_on == task.decision.side) core_ns = used_ns;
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

  void compute(Task& task) {
    if (task.decision.side == Side::kDevice) {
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
    if (task.stored_in_memory && engine_.sides_.run_in_place(*task.part, *task.pin, task.booking)) {
      return;
    }
    engine_.sides_.run_on_host(*task.part, *task.pin, task.booking);
    task.part->crossed_link(task.cached.device_bytes +
                            (task.stored_in_memory ? 0 : task.cached.storage_bytes));
  }

  void wait_for(const Task& task) {
    const std::lock_guard lock(*mutex_);
    awaited_ = &task;
    while (task.running) finished_->wait_until(*mutex_, kNever);
  }

  void retire(Window& window) {
    const bool timing = timed() && !runs_inline();
    const Nanos before = timing ? clock_.work_done() : 0;
    // Parts that only copy and compute end about in order, so this thread need wake only once.
    if (!clock_.simulated() && needs_only_a_core(window.back())) wait_for(window.back());
    for (Task& task : window) {
      wait_for(task);
      if (task.error) std::rethrow_exception(task.error);
      task.part->commit();
      (task.ran_on == Side::kHost ? report_.host_bytes : report_.device_bytes) +=
          task.part->bytes();
      report_.host_cpu_ns += task.helper_ns;
      report_.link_bytes += task.part->link_bytes();
      if (!task.note.empty()) report_.note(task.note);
    }
    if (timing)
      engine_.placer_.merged(*history_, total_bytes(residency(window)),
                             clock_.work_done() - before);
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
      placer_(clock, has_flash(device), options.assumed, options.model_terms),
      sides_(clock, device, placer_, options.calibration, options.part_bytes),
      admission_(clock, std::max(options.in_flight_bytes,
                                 clock.cores() * options.part_bytes + kWindowBytes)),
      launching_(clock, 1),
      workers_(clock),
      core_workers_(clock, clock.cores()) {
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
