#include "host/open/cards.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "driver/abi/xclbin.hpp"
#include "hls/tops/ftl_arguments.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

namespace fs = std::filesystem;

constexpr const char* kModuleName = "libomniflash_xrt.so";
constexpr std::uint64_t kLargestBufferBytes = std::uint64_t{4} << 30U;  // XRT's limit
constexpr std::uint64_t kPageRegisterBytesPerPlane = std::uint64_t{4} * kPageBytes;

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
          "this omniflash was built without XRT; install XRT with its headers (Debian: "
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

FlashPlan plan_flash(const sim::Profile& profile, const CardOptions& options) {
  tops::FtlBoot boot{sim::ftl_config(profile, options.policy)};
  boot.layout = ftl::lay_out(boot.config, options.shared_bytes);
  const ftl::Striping striping(boot.config);
  CardAddress next = boot.layout.end;
  const CardAddress spares = ftl::take_table(next, profile.raw_pages() * sizeof(Spare));
  const CardAddress registers = ftl::take_table(next, striping.planes * kPageRegisterBytesPerPlane);
  const CardAddress boot_at = ftl::take_table(next, sizeof boot);
  const auto boot_bytes = std::as_bytes(std::span(&boot, 1));
  const tops::TableAddresses tables = tops::table_addresses(boot.layout);
  FlashPlan plan{.card_bytes = ftl::take_table(next, 0),
                 .nand_bytes = profile.raw_pages() * kPageBytes,
                 .capacity_pages = boot.config.capacity_pages,
                 .stripe_pages = striping.data,
                 .boot_at = boot_at,
                 .boot = {boot_bytes.begin(), boot_bytes.end()},
                 .tables = {std::begin(tables.at), std::end(tables.at)}};
  if (std::max(plan.nand_bytes, plan.card_bytes) > kLargestBufferBytes) {
    throw InputError(fmt::format(
        "profile {} needs {} MiB of card memory for its NAND and {} MiB for the rest, and each can "
        "have 4096; use --profile card",
        profile.name, plan.nand_bytes >> 20U, plan.card_bytes >> 20U));
  }
  plan.emulator = emulator_writes({.channels = profile.channels,
                                   .planes_per_channel = profile.planes_per_channel,
                                   .blocks_per_plane = profile.blocks_per_plane,
                                   .pages_per_block = profile.pages_per_block,
                                   .timing = boot.config.timing,
                                   .pages = xclbin::kNandWindow,
                                   .spares = spares,
                                   .page_registers = registers});
  return plan;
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
      "the card's shell, until `xbutil examine` lists it as ready");
}

OpenCard open_card(const CardChoice& choice, const sim::Profile& profile,
                   const CardOptions& options, Clock& clock) {
  OpenCard card{choose(list_cards(), or_environment(choice.device, "OMNIFLASH_DEVICE"))};
  const std::string xclbin = or_environment(choice.xclbin, "OMNIFLASH_XCLBIN");
  check_xclbin(xclbin);
  card.transport = load_module().open_card(card.info.index, xclbin, clock);
  CardPlan plan{options.shared_bytes};
  if (profile.has_flash() && !card.transport->has_flash()) {
    throw NoFlashError(fmt::format(
        "{}: is a SmartSSD's build, with none of our flash; it works on files and directories",
        xclbin));
  }
  if (profile.has_flash()) plan.flash = plan_flash(profile, options);
  card.transport->start(plan);
  return card;
}

}  // namespace omniflash
