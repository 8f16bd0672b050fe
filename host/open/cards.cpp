#include "host/open/cards.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "sim/model/flash_plan.hpp"

namespace omniflash {
namespace {

namespace fs = std::filesystem;

constexpr const char* kModuleName = "libomniflash_xrt.so";

std::string or_environment(const std::string& given, const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return !given.empty() || value == nullptr ? given : value;
}

// Beside the file that holds this code, or else wherever the loader finds it.
std::string module_path() {
  Dl_info self{};
  if (dladdr(kModuleName, &self) != 0) {
    std::error_code ignored;
    const fs::path beside = fs::absolute(self.dli_fname, ignored).replace_filename(kModuleName);
    if (fs::exists(beside, ignored)) return beside;
  }
  return kModuleName;
}

// It is never unloaded: XRT has threads of its own.
const XrtModule& load_module() {
  std::string path = or_environment("", "OMNIFLASH_XRT_MODULE");
  if (path.empty()) path = module_path();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe)
    if (path == kModuleName && reason.starts_with(path)) {
      throw Error(
          "this omniflash was built without XRT; install XRT 2022.1 or later with its headers "
          "(Debian: "
          "libxrt-dev), and build omniflash again");
    }
    throw Error(fmt::format("cannot load XRT ({}); install it, and source its setup.sh", reason));
  }
  const void* module = dlsym(library, kXrtModuleSymbol);
  if (module == nullptr) throw Error(path + ": is not this version's XRT module; build it again");
  return *static_cast<const XrtModule*>(module);
}

bool xilinx_on_bus() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/sys/bus/pci/devices", ignored)) {
    std::string vendor;
    if (std::ifstream(entry.path() / "vendor") >> vendor && vendor == "0x10ee") return true;
  }
  return false;
}

const CardInfo& choose(const std::vector<CardInfo>& cards, const std::string& wanted) {
  if (wanted.empty() && cards.size() == 1) return cards[0];
  std::string listed;
  for (const CardInfo& card : cards) {
    if (wanted == std::to_string(card.index) || wanted == card.address ||
        "0000:" + wanted == card.address) {
      return card;
    }
    listed += fmt::format("{}{} ({}, {})", listed.empty() ? "" : ", ", card.index, card.address,
                          card.platform);
  }
  if (wanted.empty()) throw InputError("there are several cards; give --device one of " + listed);
  throw InputError(fmt::format("there is no card '{}'; give --device one of {}", wanted, listed));
}

void check_xclbin(const std::string& path) {
  if (path.empty()) {
    throw InputError("--backend xrt needs --xclbin FILE, which `make bitstream` builds");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("{}: {}", path, std::strerror(errno)));
  std::string magic(7, ' ');
  if (!file.read(magic.data(), std::ssize(magic)) || magic != "xclbin2") {
    throw InputError(path + ": is not an xclbin; `make bitstream` builds one");
  }
}

void check_layout(const OpenCard& card, const sim::Profile& profile) {
  if (profile.is_log() == card.transport->has_log_layout()) return;
  if (profile.is_log()) {
    throw InputError(
        fmt::format("{}: has the fixed layout, and profile {} the log layout; use --profile card, "
                    "or an xclbin from `make bitstream LAYOUT=log`",
                    card.xclbin, profile.name));
  }
  throw NoFixedLayoutError(
      fmt::format("{}: has the log layout, and profile {} the fixed layout; use --profile "
                  "tlc-small, or an xclbin from `make bitstream LAYOUT=fixed`",
                  card.xclbin, profile.name));
}

}  // namespace

std::vector<CardInfo> list_cards() {
  const XrtModule& module = load_module();
  std::string trouble;
  try {
    std::vector<CardInfo> cards = module.list_cards();
    if (!cards.empty()) return cards;
  } catch (const Error& error) {
    trouble = error.what();
  }
  if (!xilinx_on_bus()) {
    throw Error("there is no card: this machine's PCIe bus has no Alveo or SmartSSD" +
                (trouble.empty() ? "" : ", and " + trouble));
  }
  if (!trouble.empty()) throw Error(trouble + "; source XRT's setup.sh");
  throw Error(
      "XRT finds no card, though the PCIe bus has an AMD FPGA; load the xocl driver and install "
      "the card's shell, until `xrt-smi examine` or `xbutil examine` lists it as ready");
}

std::string xrt_version() { return load_module().built_against; }

OpenCard take_card(const CardChoice& choice, Clock& clock) {
  OpenCard card{choose(list_cards(), or_environment(choice.device, "OMNIFLASH_DEVICE"))};
  card.xclbin = or_environment(choice.xclbin, "OMNIFLASH_XCLBIN");
  check_xclbin(card.xclbin);
  card.transport = load_module().open_card(card.info.index, card.xclbin, clock);
  return card;
}

OpenCard open_card(const CardChoice& choice, const sim::Profile& profile,
                   const CardOptions& options, Clock& clock) {
  OpenCard card = take_card(choice, clock);
  CardPlan plan{options.shared_bytes};
  if (profile.has_flash() && !card.transport->has_flash()) {
    throw NoFlashError(fmt::format(
        "{}: has only the kernels, as a SmartSSD's build or one with FLASH=0 does; it works on "
        "ordinary files and directories",
        card.xclbin));
  }
  if (profile.has_flash()) {
    check_layout(card, profile);
    plan.flash = sim::plan_flash(profile, options);
  }
  card.transport->start(plan);
  return card;
}

}  // namespace omniflash
