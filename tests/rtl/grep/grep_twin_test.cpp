#include <deque>
#include <random>
#include <string>

#include "hls/kernels/grep/grep.hpp"
#include "host/kernels/grep/filter.hpp"
#include "tests/support/twin.hpp"

namespace omniflash {
namespace {

class GrepTwin : public testing::Test {
 protected:
  // From so few letters that short strings are often found.
  std::string letters(std::size_t bytes, unsigned line_bytes = 0) {
    std::string text(bytes, ' ');
    for (char& byte : text) {
      byte = line_bytes != 0 && random() % line_bytes == 0 ? '\n' : "abA\xE2"[random() % 4];
    }
    return text;
  }

  void add(const std::vector<std::string>& strings, std::uint32_t flags, const std::string& text) {
    const auto filter = grep::make_filter(grep::parse(strings, grep::Syntax::kFixed, false));
    ASSERT_TRUE(filter);
    const std::string table(reinterpret_cast<const char*>(&filter->table), sizeof(GrepTable));
    add(grep_params(filter->continuing, filter->ending, flags), table + text);
  }

  void add(const KernelParams& params, std::string input) {
    messages.push_back({params, std::as_bytes(std::span(inputs_.emplace_back(std::move(input))))});
  }

  void expect_twin_matches() {
    test::expect_twin_matches<kernels::Grep>("grep", messages, test::OnError::kSameCode);
  }

  std::mt19937 random{1};
  std::vector<sim::Message> messages;

 private:
  std::deque<std::string> inputs_;
};

TEST_F(GrepTwin, matches_the_hls_kernel_on_seeded_strings_and_lines) {
  for (std::uint32_t turn = 0; turn < 96; ++turn) {
    const std::size_t count = 1 + random() % kGrepSlots;
    std::vector<std::string> strings(count);
    std::string text = letters(random() % 1500, std::array{3, 40, 300}[turn % 3]);
    for (std::string& string : strings) {
      string = letters(3 + random() % (kGrepSlots / count * kGrepSlotCells - 2));
      text.insert(random() % (text.size() + 1), string);
      text.insert(random() % (text.size() + 1), string.substr(1));
    }
    add(strings, turn % 8, text);
  }
  expect_twin_matches();
}

TEST_F(GrepTwin, matches_the_hls_kernel_at_every_length_and_on_a_table_cut_short) {
  for (std::uint32_t bytes = 0; bytes <= 130; ++bytes) add({"ab"}, bytes % 8, letters(bytes, 6));
  for (const std::size_t bytes : {0, 1, 64, 448, 511}) {
    add(grep_params(0, 1), letters(bytes));
    add({"ab"}, kGrepNumber | kGrepInvert, std::string(128, '\n'));
  }
  expect_twin_matches();
}

TEST_F(GrepTwin, keeps_the_longest_line_while_the_output_stalls) {
  const std::string longest = letters(kGrepLongestLine - 2) + "x\n";
  add({"x"}, kGrepNumber, "-\n" + longest + longest + letters(40'000) + "\n" + longest + "-");
  add({"x"}, 0, "-\n-" + longest);
  add({"x"}, kGrepCount, "-\n-" + longest);
  add({"x"}, 0, letters(kGrepLongestLine + 1));
  expect_twin_matches();
  const sim::TwinRun run = sim::Twin("grep").run(messages);
  EXPECT_EQ(run.results[0].output.size(), 3 * longest.size() + 3 + 5 * kGrepNumberBytes);
  EXPECT_EQ(run.results[1].status.code, KernelCode::kOutputTooLarge);
  EXPECT_EQ(run.results[2].status.value, 1U);
}

TEST_F(GrepTwin, is_charged_what_it_takes) {
  for (const std::uint32_t flags : {0U, kGrepInvert, kGrepInvert | kGrepNumber, kGrepCount}) {
    for (const unsigned line_bytes : {20, 100}) add({"abAAbab"}, flags, letters(65536, line_bytes));
  }
  test::expect_charge_within_a_tenth("grep", KernelId::kGrep, messages);
}

}  // namespace
}  // namespace omniflash
