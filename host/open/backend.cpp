#include "host/open/backend.hpp"

#include <fmt/format.h>

#include "driver/base/error.hpp"
#include "host/nvme/initiator/remote_transport.hpp"
#include "host/open/profiles.hpp"
#include "host/open/tenant_repair.hpp"
#include "sim/model/cxl_transport.hpp"
#include "sim/model/model_device.hpp"

namespace omniflash {
namespace {

RtlFactory& rtl_factory() {
  static RtlFactory factory;
  return factory;
}

// That there is no card comes first, if it is so.
[[noreturn]] void refuse_on_card(const char* reason) {
  list_cards();
  throw InputError(fmt::format("--backend xrt: {}", reason));
}

}  // namespace

void check_backend(const BackendOptions& options) {
  if (options.backend != "model" && options.backend != "rtl" && options.backend != "xrt") {
    throw InputError(
        fmt::format("no backend is called '{}'; use model, rtl or xrt", options.backend));
  }
  if (options.backend == "rtl" && !rtl_factory()) {
    throw Error(
        "--backend rtl: this omniflash was built without Verilator; run `make` in a checkout");
  }
  if (options.backend != "rtl" && !options.waves.empty()) {
    throw InputError("--waves needs --backend rtl: no other has signals");
  }
}

void check_backend_for_image(const BackendOptions& options) {
  check_backend(options);
  if (options.backend != "xrt") return;
  refuse_on_card(
      "an image holds a simulated drive, and a card's emulated flash lasts only for one command; "
      "use model or rtl, ordinary files, or --scratch with serve and mount");
}

void install_rtl_backend(RtlFactory factory) { rtl_factory() = std::move(factory); }

Backend::Backend(const sim::Profile& profile, const BackendOptions& options, Clock& clock,
                 const Preparation& prepare)
    : profile_(profile) {
  check_backend(options);
  if (options.backend == "xrt") {
    if (prepare) refuse_on_card("the host cannot build a card's tables; use model or rtl");
    if (clock.simulated()) refuse_on_card("a card runs only in wall time");
    real_ = open_card(options.xrt, profile, options.card, clock);
    return;
  }
  CardOptions card = options.card;
  if (options.backend == "rtl") card.stand_ins_from.reset();
  card_ = std::make_unique<sim::Card>(profile, card);
  start(options, clock, prepare);
}

Backend::Backend(const std::filesystem::path& image, const BackendOptions& options, Clock& clock) {
  if (nvme::is_remote(image.native())) {
    if (clock.simulated()) throw InputError(image.string() + ": a remote drive runs in wall time");
    if (options.image_use == ImageUse::kRead)
      throw InputError("only an image can be opened read-only");
    remote_ = std::make_unique<nvme::RemoteTransport>(image, options.card.shared_bytes, clock);
    return;
  }
  check_backend_for_image(options);
  auto file = std::make_unique<sim::Image>(image, options.image_use);
  CardOptions card = options.card;
  if (card.policy == profiles::kSuitablePolicy) card.policy = sim::plainest_policy(file->profile());
  card_ = std::make_unique<sim::Card>(std::move(file), card);
  profile_ = card_->profile();
  if (options.image_use == ImageUse::kRepair) restore_listed_tenants(*card_);
  start(options, clock, {});
}

Backend::~Backend() = default;

void Backend::start(const BackendOptions& options, Clock& clock, const Preparation& prepare) {
  controller_ = std::make_unique<sim::Controller>(*card_);
  if (prepare) prepare(*card_, controller_->ftl());
  if (options.backend == "rtl") {
    device_ = rtl_factory()(*card_, *controller_, options.waves);
  } else {
    device_ = std::make_unique<sim::ModelDevice>(*card_, *controller_);
  }
  while (!controller_->ready()) device_->run_until(device_->next_event(), 0);
  transport_ = std::make_unique<sim::SimTransport>(*device_, *card_, clock, options.realtime);
}

void Backend::use_cxl(bool cxl, Clock& clock) {
  cxl_.reset();
  if (!cxl) return;
  if (dynamic_cast<sim::ModelDevice*>(device_.get()) == nullptr) {
    throw InputError("only the model backend offers CXL");
  }
  cxl_ = std::make_unique<sim::CxlTransport>(*transport_, clock, profile_);
}

Transport& Backend::transport() {
  if (cxl_) return *cxl_;
  if (real_.transport) return *real_.transport;
  if (remote_) return *remote_;
  return *transport_;
}

sim::LinkTraffic Backend::traffic() {
  if (remote_) throw InputError("a remote drive's traffic is not counted");
  if (cxl_) return cxl_->traffic();
  if (!real_.transport) return transport_->traffic();
  const CardTransport& link = *real_.transport;
  return {link.bytes_to_device(), link.bytes_from_device(), link.transfers()};
}

bool Backend::raw() const {
  if (remote_) return !remote_->holds_files();
  return card_ && card_->image() != nullptr && card_->image()->raw();
}

// A remote drive's target does this as a part of every flush.
void Backend::sync_image() const {
  if (transport_) transport_->sync_image(controller_->ftl());
}

void Backend::set_device_clock_mhz(double clock_mhz) {
  auto* model = dynamic_cast<sim::ModelDevice*>(device_.get());
  if (model == nullptr) throw InputError("only the model's clock can change while it runs");
  model->set_clock_mhz(clock_mhz);
}

}  // namespace omniflash
