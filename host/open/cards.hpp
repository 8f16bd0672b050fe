// Finds real cards through the XRT module, and starts a new drive on one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/base/error.hpp"
#include "driver/xrt/module.hpp"
#include "host/open/options.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

// The profile has flash, and the xclbin has only the kernels.
class NoFlashError : public InputError {
 public:
  using InputError::InputError;
};

// The profile has the fixed layout, and the xclbin the log layout.
class NoFixedLayoutError : public InputError {
 public:
  using InputError::InputError;
};

// Never empty: with no card it throws an Error that names the cause.
std::vector<CardInfo> list_cards();

// The one that the module was built against. Throws Error if there is no module.
std::string xrt_version();

struct OpenCard {
  CardInfo info;
  std::string xclbin;
  std::unique_ptr<CardTransport> transport;
};

// Loads the xclbin, unless the card has it. The card is then as its last user left it.
OpenCard take_card(const CardChoice& choice, Clock& clock);
// The same, and starts it.
OpenCard open_card(const CardChoice& choice, const sim::Profile& profile,
                   const CardOptions& options, Clock& clock);

}  // namespace omniflash
