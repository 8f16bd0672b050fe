// read-search. The card returns only the lines that may match, and the ends of each part.
#include <fmt/core.h>

#include <algorithm>
#include <array>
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

bool starts_with_frame(const Lz4Source& source, Report& report) {
  std::uint32_t magic = 0;
  if (source.file.size() < sizeof magic) return false;
  report.link_bytes +=
      read_counting(source.file, 0, std::as_writable_bytes(std::span(&magic, 1)), source.name);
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

// A guess at the share of the text that the card returns, with lines of 80 bytes.
double returned_share(const grep::Search& search, const GrepRequest& request) {
  if (!search.why_host_only().empty()) return 1;
  if (request.count && search.filter().exact) return 0;
  const double matching = std::min(1.0, 80 * search.filter().chance);
  return request.invert_match ? 1 - matching : matching;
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
  const double returned = returned_share(search, request);
  placement::AssumedCost assumed{1 / host_gb_per_s, 1.0 / kBeatBytes, returned};
  placement::WorkKind kind{KernelId::kGrep,
                           {search.skims(), flags, static_cast<std::uint32_t>(4 * returned)}};
  const std::uint64_t part_bytes = engine_->options().part_bytes;
  Grepping grepping(search, host_gb_per_s, *engine_, sink);
  if (starts_with_frame(source, result)) {
    const std::shared_ptr<void> keeps_card = source.file.delay_closing();
    const placement::AssumedCost decoding = assumed_decompress(calibration);
    assumed = {decoding.host_ns + kAssumedLz4Ratio * assumed.host_ns,
               decoding.kernel_clocks + kAssumedLz4Ratio * assumed.kernel_clocks,
               kAssumedLz4Ratio * returned};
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
