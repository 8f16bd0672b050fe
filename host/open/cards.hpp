// Finds real cards through the XRT module, and starts a new drive on one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/base/error.hpp"
#include "driver/xrt/module.hpp"
#include "host/open/options.hpp"
#include "sim/model/card.hpp"

namespace omniflash {

// The profile has flash, and the xclbin is a SmartSSD's.
class NoFlashError : public InputError {
 public:
  using InputError::InputError;
};

// Never empty: with no card it throws an Error that names the cause.
std::vector<CardInfo> list_cards();

struct OpenCard {
  CardInfo info;
  std::unique_ptr<CardTransport> transport;
};

OpenCard open_card(const CardChoice& choice, const sim::Profile& profile,
                   const CardOptions& options, Clock& clock);

}  // namespace omniflash
