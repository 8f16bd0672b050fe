// Finds real cards through the XRT module, and starts a new drive on one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/base/error.hpp"
#include "driver/xrt/module.hpp"
#include "sim/model/card.hpp"

namespace omniflash {

// An empty field is taken from OMNIFLASH_DEVICE or OMNIFLASH_XCLBIN.
struct CardChoice {
  std::string device;  // an index or a PCIe address; with one card, it need not be given
  std::string xclbin;
};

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
                   const sim::CardOptions& options, Clock& clock);

}  // namespace omniflash
