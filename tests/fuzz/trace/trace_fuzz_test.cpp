// Seeded damage to a trace of each format. `make fuzz` runs many more cases, under sanitizers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <set>

#include "driver/base/error.hpp"
#include "host/replay/trace/format.hpp"
#include "host/replay/trace/parser.hpp"
#include "tests/support/environment.hpp"

namespace omniflash::sim {
namespace {

struct Sample {
  const char* format;
  const char* opening;
  // From: 0 microseconds, 1 sector, 2 sectors, 3 offset, 4 bytes, 5 "read" or "write", 6 R or W,
  // 7 one for a read, 8 seconds, 9 the row's number.
  const char* row;
};

constexpr Sample kFormats[] = {
    {"ssdsim", "", "{0}000 0 {1} {2} {7}"},
    {"disksim", "", "{0}.5 0 {1} {2} {7}"},
    {"heimdall", "", "{0}.5 0 {3} {4} {7}"},
    {"msr", "", "12816637{0:09}0,web,2,{5},{3},{4},77"},
    {"spc", "", "0,{1},{4},{6},{8:.6f}"},
    {"alibaba", "", "7,{6},{3},{4},15778080{0:08}"},
    {"tencent", "", "15383232{9:02},{1},{2},{7},1063"},
    {"flashnet", "", "{0}.5,104,{7},{4},{3},0.1,{4}"},
    {"fiolog", "", "{0}, 17996, {7}, {4}, {3}, 0"},
    {"vscsi", "version,time,op,size,lbn\n", "1,{0},28,{4},{1}"},
    {"vscsistats", "#Serial Number,IO Data Length,Num SG Entries,Command Type,LBN,Time Stamp\n",
     "21,{4},2,{5},{1},{0}"},
    {"iotrace", "header.timestamp,io.lba,io.len,io.operation\n", "{0},{1},{2},{5}"},
    {"systor", "", "1456300800.{0:06},0.01,{6},2,{3},{4}"},
    {"tectonic", "", "4{9} {3} {4} 1679100000.{0:06} 2 6 4 10 1 5"},
    {"wpa", "IO Type;Init Time (s);Size (B);Min Offset;Count\n", "{5};2,{0:06};4.096;{3:#x};1"},
    {"fiu", "", "899{0:08}000 42 nfsd {1} {2} {6} 6 0 5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"},
    {"blkparse", "",
     "8,16 1 9 {8:.9f} 77 D {6}S {1} + {2} [a]\n8,16 1 9 {8:.9f} 77 R {6}S {1} + {2} [0]\n8,16 1 9 "
     "{8:.9f} 77 D {6}S {1} + {2} [a b]"},
    {"ftrace", "# tracer: nop\n",
     "a-7 [001] .... {8:.6f}: block_rq_issue: 8,0 {6} {4} () {1} + {2} [a]"},
    {"perf", "", "a 7 [001] {8:.6f}: block:block_rq_issue: 8,0 {6} {4} () {1} + {2} [a]"},
    {"biosnoop", "TIME(s) COMM PID DISK T SECTOR BYTES LAT(ms)\n",
     "{8:.6f} a b 7 sda {6} {1} {4} 0.25"},
    {"etw",
     "BeginHeader\nDiskRead, TimeStamp, ByteOffset, IOSize, ElapsedTime, DiskNum\nEndHeader\n",
     "Disk{5}, {0}, {3:#x}, {4:#x}, 5, 0, \"C:\\a, b\""},
    {"fio3", "fio version 3 iolog\n3 /dev/x add\n9 /dev/x open\n", "{0} /dev/x {5} {3} {4}"},
    {"fio2", "fio version 2 iolog\nx add\n", "x wait {0} 0\nx {5} {3} {4}"},
    {"fio2-manual", "fio version 2 iolog\nx add\n", "x wait 7 0\nx {5} {3} {4}"},
    {"csv", "Length,Op,Byte Offset,Time (us)\n", "{4},{5},{3},{0}"},
    {"csv", "time;action;op;lba;sectors\n", "2024-02-29T23:59:{8:09.6f}+01:00;D;\"{6}\";{1};{2}"},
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
                                        "4KiB",
                                        "1.234",
                                        "1,234",
                                        "12:00:00",
                                        "1e400",
                                        "fio version 3 iolog\n",
                                        "Skips: 0\n",
                                        "1266874889.709"};

std::string sound_trace(std::size_t format, std::mt19937_64& random) {
  std::string text = kFormats[format].opening;
  std::uint64_t time_us = 10;
  for (int row = 0; row < 20; ++row, time_us += 20 + random() % 3000) {
    const std::uint64_t sector = random() % (1U << 24U);
    const std::uint64_t sectors = 8U << random() % 4;
    const bool reads = row % 3 != 1;
    text += fmt::format(fmt::runtime(kFormats[format].row), time_us, sector, sectors, sector * 512,
                        sectors * 512, reads ? "read" : "write", reads ? 'R' : 'W', reads ? 1 : 0,
                        static_cast<double>(time_us) / 1e6, row);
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
std::optional<Trace> parse_in_pieces(std::string_view text, std::size_t piece,
                                     const TraceOptions& options) {
  try {
    TraceParser parser(options);
    for (; !text.empty(); text.remove_prefix(std::min(piece, text.size()))) {
      parser.feed(text.substr(0, piece));
    }
    return parser.finish();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

TEST(TraceFuzz, starts_from_a_trace_that_is_read_in_every_format) {
  std::mt19937_64 random(1);
  std::set<std::string> seen;
  for (std::size_t format = 0; format < std::size(kFormats); ++format) {
    const std::string name = kFormats[format].format;
    const Trace trace =
        parse_trace(sound_trace(format, random), {.format = name == "fio2-manual" ? name : ""});
    EXPECT_EQ(trace.requests.size(), 20U) << name;
    EXPECT_EQ(trace.format, name);
    seen.insert(trace.format);
  }
  EXPECT_EQ(seen.size(), trace_formats().size());
}

TEST(TraceFuzz, fuzzed_trace_is_refused_or_orderly_however_it_is_fed) {
  const std::uint64_t first = test::from_environment("FUZZ_SEED", 0);
  const std::uint64_t cases = test::from_environment("FUZZ_CASES", 2000);
  for (std::uint64_t seed = first; seed < first + cases && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay with FUZZ_CASES=1 FUZZ_SEED=" + std::to_string(seed));
    std::mt19937_64 random(seed);
    std::string text = sound_trace(seed % std::size(kFormats), random);
    for (std::uint64_t count = 1 + random() % 3; count != 0; --count) mutate(text, random);
    // A named format's reader also gets what detection would keep from it.
    TraceOptions options;
    if (random() % 2 == 0) {
      options.format = kFormats[(random() % 2 == 0 ? seed : random()) % std::size(kFormats)].format;
    }
    const std::optional<Trace> whole = parse_in_pieces(text, text.size(), options);
    const std::optional<Trace> pieces = parse_in_pieces(text, 1 + random() % 50, options);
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
