// How far the fixed layout has moved its stripes, for those who look at a card from outside.
#pragma once

#include "hls/ftl/laps.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

inline ftl::LapRecord& lap_record(const Card& card) {
  return reinterpret_cast<ftl::LapRecord&>(
      card.memory()[card.layout().ftl.header + ftl::kLapRecordAt]);
}

inline ftl::Striping striping_of(const Card& card) {
  ftl::Striping striping(card.config());
  striping.set_lap(lap_record(card).lap, lap_record(card).moved);
  return striping;
}

}  // namespace omniflash::sim
