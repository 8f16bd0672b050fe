#include <array>

#include "driver/base/error.hpp"
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kAlibaba, kBiosnoop, kBlkparse, kDiskSim, kEtw, kFio2, kFio2Manual, kFio3,
    kFioLog, kFiu, kFlashNet, kFtrace, kHeimdall, kIoTrace, kMsr, kPerf, kSpc, kSsdSim, kSystor,
    kTectonic, kTencent, kVscsi, kVscsiStats, kWpa;

std::span<const Format* const> trace_formats() {
  static constexpr std::array kFormats{
      &kBlkparse,   &kFtrace,   &kPerf,     &kBiosnoop, &kIoTrace,    &kFio3,     &kFio2,
      &kFio2Manual, &kFioLog,   &kEtw,      &kWpa,      &kVscsiStats, &kMsr,      &kFiu,
      &kSystor,     &kTectonic, &kSpc,      &kAlibaba,  &kVscsi,      &kHeimdall, &kDiskSim,
      &kSsdSim,     &kTencent,  &kFlashNet, &kCsv};
  return kFormats;
}

const Format& format_named(std::string_view name) {
  std::string names;
  for (const Format* format : trace_formats()) {
    if (is_word(name, format->name) || (!name.empty() && is_word(name, format->alias))) {
      return *format;
    }
    names.append(format == &kCsv ? "or " : "").append(format->name).append(", ");
  }
  names.resize(names.size() - 2);
  throw InputError("--format " + quoted_text(name) + " is not a format: use " + names);
}

}  // namespace omniflash::sim
