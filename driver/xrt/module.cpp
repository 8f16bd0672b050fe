#include "driver/xrt/module.hpp"

#include "driver/xrt/api.hpp"
#include "driver/xrt/calling.hpp"
#include "driver/xrt/transport.hpp"

namespace omniflash {
namespace {

CardInfo describe_card(unsigned index) {
  const xrt::device device(index);
  return {index, device.get_info<xrt::info::device::bdf>(),
          device.get_info<xrt::info::device::name>()};
}

std::vector<CardInfo> list_cards() {
  std::vector<CardInfo> cards(calling_xrt("look for cards", xrt::system::enumerate_devices));
  for (unsigned index = 0; index < cards.size(); ++index) {
    try {
      cards[index] = describe_card(index);
    } catch (const std::exception& error) {  // it must not hide the others
      cards[index] = {index, "unknown", error.what()};
    }
  }
  return cards;
}

std::unique_ptr<CardTransport> open_card(unsigned index, const std::string& xclbin, Clock& clock) {
  return std::make_unique<XrtTransport>(index, xclbin, clock);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const XrtModule omniflash_xrt_module_4{
    OMNIFLASH_XRT_VERSION, list_cards, open_card};

}  // namespace omniflash
