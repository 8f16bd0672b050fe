// Runs the log layout's placement, sizing and choice of victims with no NAND and no time. A page
// gets its unit at once, where the controller would keep it in the buffer until its stripe is full.
#pragma once

#include <array>

#include "hls/ftl/log/log_state.hpp"
#include "sim/model/log/ageing.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim {

class UntimedLog final : public LogPast {
 public:
  UntimedLog(Card& card, ftl::log::Log& ftl) : card_(card), ftl_(ftl), tables_(card) {}

  void write(std::uint32_t page, PlacementHandle handle) override;
  void trim(std::uint32_t page) override;
  std::uint64_t programs() const override { return programs_; }
  // Ends the stripes that are part filled. The controller goes on with any collection.
  void finish();

 private:
  struct Filling {
    ftl::log::Stripe stripe{};  // with no members, there is none
    std::uint32_t first = 0;
    std::uint32_t next = 0;
  };

  // Whether the controller would still have it in the buffer.
  bool is_filling(ftl::log::Location where) const;
  void drop(ftl::log::Location where);
  void append(std::uint32_t group, std::uint32_t page, std::uint32_t heat);
  void collect_row();
  void keep_up();
  void land_records();

  Card& card_;
  ftl::log::Log& ftl_;
  LogTables tables_;
  std::array<Filling, ftl::log::kMaxGroups> filling_;
  std::uint64_t programs_ = 0;
};

}  // namespace omniflash::sim
