// One drive as the replay loop's target. Any number of transfers are on the link at once.
#pragma once

#include <deque>

#include "driver/tenancy.hpp"
#include "host/replay/drive_under_test.hpp"

namespace omniflash {

// As through the driver, a write's data crosses before its command, and a read's after its
// completion.
class LoneDrive final : public ReplayTarget {
 public:
  // The first two must outlive this. Each tenant of `tenancy` gets a part of the device's slots.
  LoneDrive(DriveUnderTest& drive, Clock& clock, const Tenancy& tenancy = {});

  std::uint32_t slots() const override { return drive_.queue().slots; }
  std::uint32_t most_pages(sim::TraceOp op) const override {
    return op == sim::TraceOp::kTrim ? kMaxTransferPages : drive_.queue().pages_each;
  }
  std::byte* data(std::uint32_t slot, std::uint32_t /*pages*/) override {
    return drive_.data_of(slot);
  }
  void send(std::uint32_t slot, const Part& part) override;
  std::optional<Ended> next_end(Nanos due) override;
  void start() override { drive_.start(); }
  void begin_measuring() override { drive_.begin_measuring(); }
  void finish(ReplayResult& result) override { drive_.finish(0, result); }

 private:
  struct Transfer {
    Nanos arrives;
    std::uint32_t slot;
    bool is_data;
  };
  struct Slot {
    Part part{};
    std::uint32_t result = 0;
    Nanos link_ns = 0;
  };

  struct Line {
    std::uint32_t sent = 0;
    std::deque<std::uint32_t> waiting;
  };

  Line& line_of(std::uint32_t slot);
  void send_from(Line& line);
  void set_off(std::uint32_t slot);
  void cross(sim::Link& link, std::deque<Transfer>& transfers, std::uint32_t slot, bool is_data,
             Nanos now);
  void deliver_outbound(Nanos now);
  std::optional<Ended> deliver_inbound(Nanos now);

  DriveUnderTest& drive_;
  Clock& clock_;
  std::vector<Slot> slots_;
  Tenancy tenancy_;
  std::uint32_t most_sent_ = 0;  // by one tenant; zero on an undivided drive
  std::array<Line, kMaxTenants> lines_;
  std::deque<Transfer> outbound_;
  std::deque<Transfer> inbound_;
  std::uint32_t changes_before_command_ = 0;
};

}  // namespace omniflash
