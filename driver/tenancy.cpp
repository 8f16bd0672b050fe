#include "driver/tenancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "driver/commands.hpp"

namespace omniflash {
namespace {

using Page = std::array<std::byte, kPageBytes>;

constexpr std::array<std::string_view, 4> kIsolations{"none", "shared", "die", "channel"};

void require_success(const Outcome& outcome, std::string_view what) {
  if (outcome.status == Status::kSuccess) return;
  throw DeviceError(
      fmt::format("the drive could not {} its tenants: {}", what, describe(outcome.status)),
      outcome.status);
}

}  // namespace

Refusal set_tenancy(Device& device, const Tenancy& tenancy) {
  Page page{};
  std::memcpy(page.data(), &tenancy, sizeof tenancy);
  const Outcome outcome = device.exchange(Opcode::kSetTenancy, page);
  if (outcome.result == 0) require_success(outcome, "change");
  return static_cast<Refusal>(outcome.result);
}

Refusal check_tenancy(Device& device, Tenancy tenancy) {
  tenancy.flags |= kOnlyCheck;
  return set_tenancy(device, tenancy);
}

TenancyReport report_tenancy(Device& device) {
  Page page{};
  require_success(device.exchange(Opcode::kTenancy, page), "report");
  TenancyReport report;
  std::memcpy(&report, page.data(), sizeof report);
  return report;
}

std::string_view describe(Refusal refusal) {
  switch (refusal) {
    case Refusal::kNone:
      return "it fits";
    case Refusal::kMalformed:
      return "the description of the tenants is malformed";
    case Refusal::kDies:
      return "too few whole sets of dies are free";
    case Refusal::kChannels:
      return "too few whole channels are free";
    case Refusal::kRoom:
      return "the dies that no tenant owns would not hold those who share them";
    case Refusal::kBuffer:
      return "the write buffer has no room for another tenant's stripes";
    case Refusal::kHoldsData:
      return "pages that are to change tenants still hold data";
    case Refusal::kRegrouping:
      return "the first tenant with its own channels must come while the drive holds no data";
  }
  return "for an unknown reason";
}

std::string_view name_of(Isolation isolation) {
  return kIsolations.at(static_cast<std::size_t>(isolation));
}

Isolation isolation_named(std::string_view name) {
  const auto* found = std::ranges::find(kIsolations, name);
  if (found != kIsolations.end()) return static_cast<Isolation>(found - kIsolations.begin());
  throw InputError(
      fmt::format("there is no isolation '{}'; use channel, die, shared or none", name));
}

}  // namespace omniflash
