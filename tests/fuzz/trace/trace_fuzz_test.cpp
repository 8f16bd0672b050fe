// Seeded damage to a trace of each format. `make fuzz` runs many more cases, under sanitizers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>

#include "driver/base/error.hpp"
#include "host/replay/trace/parser.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::sim {
namespace {

// A format's opening, and a row from: 0 microseconds, 1 sector, 2 sectors, 3 offset, 4 bytes,
// 5 "read" or "write", 6 R or W, 7 one for a read, 8 seconds.
constexpr std::pair<const char*, const char*> kFormats[] = {
    {"", "{0}000 0 {1} {2} {7}"},
    {"", "12816637{0:09}0,web,2,{5},{3},{4},77"},
    {"", "0,{1},{4},{6},{8:.6f}"},
    {"", "7,{6},{3},{4},15778080{0:08}"},
    {"", "899{0:08}000 42 nfsd {1} {2} {6} 6 0 5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"},
    {"", "  8,16   1   9 {8:15.9f}  77  Q  {6}S {1} + {2} [a b]"},
    {"fio version 3 iolog\n3 /dev/x add\n9 /dev/x open\n", "{0} /dev/x {5} {3} {4}"},
    {"Length,Op,Byte Offset,Time (us)\n", "{4},{5},{3},{0}"},
};

constexpr std::string_view kTokens[] = {"-1",
                                        "18446744073709551615",
                                        "9223372036854775808",
                                        "1e308",
                                        "1e-320",
                                        "nan",
                                        "inf",
                                        "0x",
                                        ".",
                                        ",",
                                        ";",
                                        "\t",
                                        "\r",
                                        "\n",
                                        "\"",
                                        "#",
                                        " + ",
                                        "\xEF\xBB\xBF",
                                        "\xFF",
                                        {"\0", 1},
                                        "trim",
                                        "4KiB"};

std::string sound_trace(std::size_t format, std::mt19937_64& random) {
  std::string text = kFormats[format].first;
  std::uint64_t time_us = 10;
  for (int row = 0; row < 20; ++row, time_us += 20 + random() % 3000) {
    const std::uint64_t sector = random() % (1U << 24U);
    const std::uint64_t sectors = 8U << random() % 4;
    const bool reads = row % 3 != 1;
    text += fmt::format(fmt::runtime(kFormats[format].second), time_us, sector, sectors,
                        sector * 512, sectors * 512, reads ? "read" : "write", reads ? 'R' : 'W',
                        reads ? 1 : 0, static_cast<double>(time_us) / 1e6);
    text += '\n';
  }
  return text;
}

void mutate(std::string& text, std::mt19937_64& random) {
  const std::size_t at = random() % (text.size() + 1);
  const std::string_view token = kTokens[random() % std::size(kTokens)];
  switch (random() % 5) {
    case 0:
      text.insert(at, token);
      break;
    case 1:
      text.replace(at, text.find_first_of(" ,\n", at) - at, token);
      break;
    case 2:
      text.replace(at, 1, 1, static_cast<char>(random()));
      break;
    case 3:
      text.erase(at, random() % 4 == 0 ? std::string::npos : random() % 40);
      break;
    default:
      text.insert(at, text.substr(random() % (text.size() + 1), random() % 80));
  }
}

// Nothing if it is refused. Any other exception fails the test.
std::optional<Trace> parse_in_pieces(std::string_view text, std::size_t piece) {
  try {
    TraceParser parser({});
    for (; !text.empty(); text.remove_prefix(std::min(piece, text.size()))) {
      parser.feed(text.substr(0, piece));
    }
    return parser.finish();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

TEST(TraceFuzz, starts_from_traces_that_are_read) {
  std::mt19937_64 random(1);
  for (std::size_t format = 0; format < std::size(kFormats); ++format) {
    EXPECT_EQ(parse_trace(sound_trace(format, random)).requests.size(), 20U) << format;
  }
}

TEST(TraceFuzz, fuzzed_trace_is_refused_or_orderly_however_it_is_fed) {
  const std::uint64_t first = test::from_environment("FUZZ_SEED", 0);
  const std::uint64_t cases = test::from_environment("FUZZ_CASES", 2000);
  for (std::uint64_t seed = first; seed < first + cases && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay with FUZZ_CASES=1 FUZZ_SEED=" + std::to_string(seed));
    std::mt19937_64 random(seed);
    std::string text = sound_trace(seed % std::size(kFormats), random);
    for (std::uint64_t count = 1 + random() % 3; count != 0; --count) mutate(text, random);
    const std::optional<Trace> whole = parse_in_pieces(text, text.size());
    const std::optional<Trace> pieces = parse_in_pieces(text, 1 + random() % 50);
    ASSERT_EQ(whole.has_value(), pieces.has_value());
    if (!whole) continue;
    EXPECT_TRUE(whole->requests == pieces->requests);
    EXPECT_TRUE(std::ranges::is_sorted(whole->requests, {}, &TraceRequest::time));
    for (const TraceRequest& request : whole->requests) {
      EXPECT_GT(request.offset + request.bytes, request.offset);
    }
  }
}

}  // namespace
}  // namespace omniflash::sim
