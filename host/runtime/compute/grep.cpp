// read-search. The card returns only the lines that may match, and the ends of each part.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <string_view>

#include "host/kernels/lz4_frame_format.hpp"
#include "host/runtime/compute/assumed_costs.hpp"
#include "host/runtime/compute/grep_parts.hpp"
#include "host/runtime/compute/small_read.hpp"

namespace omniflash {
namespace compute {
namespace {

// What people often take for text, or for a file that is searched as its content.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kNotText{{
    {"\x1F\x8B\x08", "gzip"},
    {"\x28\xB5\x2F\xFD", "Zstandard"},
    {"\xFD\x37\x7A\x58", "xz"},
    {"BZh9", "bzip2"},
    {"\xFF\xFE", "UTF-16"},
    {"\xFE\xFF", "UTF-16"},
}};

bool is_frame(const Lz4Source& source, Bytes head, Report& report) {
  std::uint32_t magic = 0;
  if (head.size() < sizeof magic) return false;
  std::memcpy(&magic, head.data(), sizeof magic);
  for (const auto& [start, format] : kNotText) {
    if (!std::string_view(reinterpret_cast<const char*>(&magic), sizeof magic).starts_with(start)) {
      continue;
    }
    report.note(fmt::format("{}: it looks like {} data, and its bytes were searched as they are",
                            source.name, format));
  }
  return magic == lz4::format::kFrameMagic || magic == lz4::format::kLegacyMagic ||
         (magic & ~0xFU) == lz4::format::kSkippableMagic;
}

grep::Syntax syntax_of(const GrepRequest& request) {
  if (request.fixed_strings && request.extended_regexp) {
    throw InputError("patterns are fixed strings or extended expressions, not both");
  }
  if (request.fixed_strings) return grep::Syntax::kFixed;
  return request.extended_regexp ? grep::Syntax::kExtended : grep::Syntax::kBasic;
}

// How much of a text is selected.
struct Density {
  double share = 0;  // of its lines
  double line_bytes = 80;
};

// From a sample of the text if that has lines enough, and otherwise from the patterns alone.
Density density_of(const grep::Search& search, const GrepRequest& request, Bytes sample) {
  constexpr std::size_t kFewestLines = 8;
  if (!search.why_host_only().empty()) return {1};
  const auto newlines = static_cast<double>(std::ranges::count(sample, std::byte{'\n'}));
  if (newlines > kFewestLines && search.filter().exact) {
    return {static_cast<double>(search.on_host(sample).selected) / (newlines - 1),
            static_cast<double>(sample.size()) / newlines};
  }
  const double matching = std::min(1.0, Density{}.line_bytes * search.filter().chance);
  return {request.invert_match ? 1 - matching : matching};
}

// The kernel takes a beat a clock, or about six clocks for each line that it returns.
placement::AssumedCost assumed_search(const Calibration& host, double host_gb_per_s,
                                      Density density, bool returns_lines) {
  constexpr double kClocksPerLine = 6;
  const double lines = density.share / density.line_bytes;
  const double returned = returns_lines ? density.share : 0;
  return {1 / host_gb_per_s + lines * host.grep_line_ns,
          std::max(1.0 / kBeatBytes, returns_lines ? lines * kClocksPerLine : 0), returned,
          2 * returned / host.copy};
}

}  // namespace
}  // namespace compute

GrepResult Compute::grep(const Lz4Source& source, const GrepRequest& request, const Sink& sink,
                         const RequestOptions& options) {
  using namespace compute;
  const Meter meter(clock_);
  const std::uint32_t flags = (request.invert_match ? kGrepInvert : 0) |
                              (request.line_number ? kGrepNumber : 0) |
                              (request.count ? kGrepCount : 0);
  const grep::Search search(grep::parse(request.patterns, syntax_of(request), request.ignore_case),
                            request.ignore_case, flags);
  GrepResult result;
  RequestOptions placed = options;
  const std::string_view why = search.why_host_only();
  if (!why.empty()) placed.placement = Placement::kHost;
  if (!why.empty() && options.placement == Placement::kDevice) {
    result.note(fmt::format("the host did the search: {}", why));
  }

  const Calibration& calibration = engine_->options().calibration;
  const double host_gb_per_s =
      search.skims() ? calibration.grep_strings : calibration.grep_expression;
  // The file's first page must be read in any case, and `auto` takes it for a sample.
  const bool samples = placed.placement == Placement::kAuto && engine_->device() != nullptr;
  std::vector<std::byte> head(std::min<std::uint64_t>(
      samples ? kPageBytes : sizeof lz4::format::kFrameMagic, source.file.size()));
  result.link_bytes += read_counting(source.file, 0, head, source.name);
  const bool packed = is_frame(source, head, result);
  const Density density = density_of(search, request, packed ? Bytes() : head);
  const bool returns_lines = !request.count || !why.empty() || !search.filter().exact;
  placement::AssumedCost assumed =
      assumed_search(calibration, host_gb_per_s, density, returns_lines);
  placement::WorkKind kind{KernelId::kGrep,
                           {search.skims(), flags, static_cast<std::uint32_t>(4 * density.share)}};
  const std::uint64_t part_bytes = engine_->options().part_bytes;
  Grepping grepping(search, host_gb_per_s, *engine_, sink);
  if (packed) {
    const std::shared_ptr<void> keeps_card = source.file.delay_closing();
    const placement::AssumedCost decoding = assumed_decompress(calibration);
    assumed = {decoding.host_ns + kAssumedLz4Ratio * assumed.host_ns,
               decoding.kernel_clocks + kAssumedLz4Ratio * assumed.kernel_clocks,
               kAssumedLz4Ratio * assumed.output_bytes, kAssumedLz4Ratio * assumed.host_share_ns};
    kind.shape[3] = 1;
    const ContentUse use{"searched",
                         kind,
                         assumed,
                         part_bytes,
                         std::bind_front(&Grepping::blocks_part, &grepping),
                         [](DeviceResult) {},  // NOLINT(performance-unnecessary-value-param)
                         std::bind_front(&Grepping::add_on_host, &grepping)};
    read_frames(*engine_, source, use, placed, result);
  } else {
    const ByteRange range = clip({}, source.file);
    const auto make = std::bind_front(&Grepping::text_part, &grepping);
    engine_->run({source.file, nullptr, range, kind, even_parts(range, part_bytes, make), assumed},
                 placed, result);
  }
  grepping.finish(result);
  meter.read_into(result);
  return result;
}

}  // namespace omniflash
