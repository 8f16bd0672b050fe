// Works out where a read's time in the drive went, by watching the controller's streams. It asks
// the controller nothing, so it serves any policy and both simulators.
//
// A read ends with its last page. That page waited for its plane, was sensed, waited for its
// channel and crossed it, and each wait is charged to whatever the plane or the channel was doing.
#pragma once

#include <utility>
#include <vector>

#include "host/replay/result.hpp"
#include "sim/model/watcher.hpp"

namespace omniflash {

// All times are the device's.
class CauseFinder final : public sim::Watcher {
 public:
  struct Buffers {
    CardAddress first;
    std::uint64_t bytes_each;
    std::uint32_t slots;
  };

  CauseFinder(std::uint32_t channels, std::uint32_t planes, bool gc_holds_channel,
              Nanos firmware_ns, const Buffers& buffers);

  // The device has taken up a read into this slot's buffer.
  void begin_read(std::uint32_t slot, Nanos now);
  // The causes add up to the time since then.
  ByCause<Nanos> end_read(std::uint32_t slot, Nanos now);

  // Keeps the operations that overlap these times.
  void record(Nanos from, Nanos until);
  const std::vector<FlashSpan>& recorded() const { return recorded_; }

  void started(const FlashOp& op, Nanos now) override;
  void ended(const FlashDone& done, Nanos now) override;
  void queued(const Job& job) override;

 private:
  // What a plane or a channel has been doing. While it idles, a wait is the controller's.
  struct History {
    struct Change {
      Nanos at;
      Cause doing;
    };
    std::vector<Change> changes{{0, Cause::kController}};
    std::size_t prune_at = 0;
  };
  struct Journey {
    Nanos sense_began = 0;
    Nanos sense_ended = 0;
    Nanos unload_began = 0;
    Nanos unload_ended = 0;
    std::uint32_t plane = 0;
  };
  struct Activity {
    Cause doing = Cause::kController;
    FlashSpan::Kind kind{};
    Nanos since = 0;
  };
  struct Plane {
    History history;
    std::uint32_t channel = 0;
    Activity array;
    Activity paused;
    Cause registers[2] = {Cause::kController, Cause::kController};
    Journey pages[2];
  };
  struct Channel {
    History history;
    Activity transfer;
    CardAddress target = 0;
    bool held_by_gc = false;
  };
  struct Read {
    Nanos began = kNever;
    Journey last;
    bool last_is_helper = false;  // it was read only to rebuild another page
    bool ends_rebuilt = false;
  };

  Read* read_into(CardAddress address);
  Journey& scratch_page(CardAddress address);
  void end_activity(Activity& activity, std::uint32_t plane, Nanos now);
  void page_arrived(CardAddress address, const Journey& journey);
  void hold(std::uint32_t channel, bool held, Nanos now);
  void note(History& history, Cause doing, Nanos now);
  void note(Plane& plane, Nanos now);
  void note(Channel& channel, Nanos now);
  static void charge(const History& history, Nanos from, Nanos until, ByCause<Nanos>& causes);

  bool gc_holds_channel_;
  Nanos firmware_ns_;  // that every read waits first, whatever its plane is doing
  Buffers buffers_;
  std::vector<Plane> planes_;
  std::vector<Channel> channels_;
  std::vector<Read> reads_;
  std::vector<Journey> scratch_;  // how each of the FTL's own pages last came from flash
  std::pair<Nanos, Nanos> window_;
  std::vector<FlashSpan> recorded_;
};

}  // namespace omniflash
