// Decides which drives to read for one band of a RAID-5 array, which is the same pages on every
// drive. It does no I/O, so the served array and a replay share it.
//
// Send what take_sends() names, report each answer, and ask again, until finished().
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "driver/abi/units.hpp"
#include "host/block/array/layout.hpp"

namespace omniflash::array {

struct Tactics {
  bool fast_fail = true;      // a drive may refuse a read, which is then rebuilt from the others
  bool shortest_wait = true;  // of those that refuse, the one with the longest wait is left out
};

class BandRead {
 public:
  struct Sends {
    DriveSet fast;     // with the deadline kFastFail
    DriveSet patient;  // with none
  };

  BandRead() = default;
  BandRead(unsigned drives, DriveSet wanted, DriveSet absent, Tactics tactics = {})
      : all_(all_of(drives)), wanted_(wanted), absent_(absent), tactics_(tactics) {}

  // With a drive absent there is no parity to spare, so every read waits.
  Sends take_sends() {
    const DriveSet sends = needed() & ~arrived_ & ~in_flight_;
    in_flight_ |= sends;
    const DriveSet fast = tactics_.fast_fail && absent_ == 0 ? sends & ~refused_ : 0;
    return {fast, sends & ~fast};
  }

  void succeeded(unsigned drive) {
    in_flight_ &= ~only(drive);
    arrived_ |= only(drive);
  }

  void busy(unsigned drive, Nanos remaining_ns) {
    in_flight_ &= ~only(drive);
    if (refused_ == 0 || (tactics_.shortest_wait && remaining_ns > longest_wait_ns_)) {
      slowest_ = only(drive);
      longest_wait_ns_ = remaining_ns;
    }
    refused_ |= only(drive);
  }

  void failed(unsigned drive) {
    in_flight_ &= ~only(drive);
    absent_ |= only(drive);
  }

  // Whether the band cannot be read. Reads may still be in flight.
  bool lost() const { return (wanted_ & absent_) != 0 && !std::has_single_bit(absent_); }
  bool finished() const { return in_flight_ == 0 && (needed() & ~arrived_) == 0; }
  // The wanted drive whose pages are to be the XOR of all the others'.
  std::optional<unsigned> to_rebuild() const {
    if ((left_out() & wanted_) == 0 || lost()) return std::nullopt;
    return std::countr_zero(left_out());
  }
  // How many drives have said that they are busy.
  unsigned refusals() const { return std::popcount(refused_); }

 private:
  DriveSet left_out() const { return absent_ != 0 ? absent_ : slowest_; }
  DriveSet needed() const {
    if (lost()) return 0;
    return (left_out() & wanted_) != 0 ? all_ & ~left_out() : wanted_;
  }

  DriveSet all_ = 0;
  DriveSet wanted_ = 0;
  DriveSet absent_ = 0;
  Tactics tactics_;
  DriveSet in_flight_ = 0;
  DriveSet arrived_ = 0;
  DriveSet refused_ = 0;
  DriveSet slowest_ = 0;
  Nanos longest_wait_ns_ = 0;
};

}  // namespace omniflash::array
