// Runs the log layout's placement, sizing, GC and swaps with no NAND and no time. A page gets its
// unit at once, where the controller would keep it in the buffer until its stripe is full, and a
// swap ends before the next write.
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
  using Tenant = ftl::log::Tenant;

  struct Filling {
    ftl::log::Stripe stripe{};
    std::uint32_t next = 0;  // an offset in it
    std::uint32_t left = 0;  // zero if there is none
  };

  // Whether the controller would still have it in the buffer.
  bool is_filling(const Tenant& tenant, ftl::log::Location where) const;
  void drop(ftl::log::Location where);
  void end_filling(Tenant& tenant, Filling& filling);
  // These two return whether there was anything to do.
  bool end_fillings(Tenant& tenant);
  bool collect(Tenant& tenant);
  void append(Tenant& tenant, std::uint32_t group, std::uint32_t page, std::uint32_t heat);
  void collect_row(Tenant& tenant);
  void finish_moves();
  void keep_up(Tenant& tenant);
  void land_records();

  Card& card_;
  ftl::log::Log& ftl_;
  LogTables tables_;
  std::array<Filling, kMaxTenants * ftl::log::kMaxGroups> filling_;
  bool has_erased_ = false;  // since moves were last looked for
  std::uint64_t programs_ = 0;
};

}  // namespace omniflash::sim
