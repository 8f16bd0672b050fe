// Frames, both ways against the stock lz4 tool.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "driver/base/error.hpp"
#include "host/kernels/lz4_frame_decoder.hpp"
#include "host/kernels/lz4_frame_writer.hpp"
#include "tests/support/data.hpp"

namespace omniflash::lz4 {
namespace {

using Buffer = std::vector<std::byte>;
using testing::HasSubstr;

Buffer operator+(Buffer first, const Buffer& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Buffer bytes(std::initializer_list<int> values) {
  Buffer buffer;
  for (const int value : values) buffer.push_back(static_cast<std::byte>(value));
  return buffer;
}

// Phrases from one seeded stock, so that matches cross every block boundary.
Buffer phrases(std::size_t size) {
  const Buffer stock = test::random_bytes(5000, 1);
  std::minstd_rand random(size + 1);
  Buffer text;
  while (text.size() < size) {
    const auto start = stock.begin() + random() % 4900;
    text.insert(text.end(), start, start + 1 + random() % 60);
  }
  text.resize(size);
  return text;
}

ReadAt reader_of(const Buffer& file) {
  return [&file](std::uint64_t offset, MutableBytes into) {
    ASSERT_LE(offset + into.size(), file.size());
    std::copy_n(file.data() + offset, into.size(), into.data());
  };
}

Buffer decoded(const Buffer& file, Bytes dictionary = {}) {
  Buffer content;
  const auto write = [&](Bytes more) { content.insert(content.end(), more.begin(), more.end()); };
  decode_file("x.lz4", file.size(), reader_of(file), write, dictionary);
  return content;
}

std::string complaint(const Buffer& file) {
  try {
    decoded(file);
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

Buffer our_frame(const Buffer& content, const FrameOptions& options = {}) {
  Buffer frame;
  append_frame_header(frame, options);
  append_content(frame, content);
  append_frame_end(frame,
                   options.content_checksum ? std::optional(checksum(content)) : std::nullopt);
  return frame;
}

// A frame header with any descriptor, and the right checksum for it.
Buffer header(const Buffer& descriptor) {
  return bytes({4, 0x22, 0x4D, 0x18}) + descriptor +
         bytes({static_cast<int>(checksum(descriptor) >> 8U)});
}

class Lz4Frame : public testing::Test {
 protected:
  Lz4Frame() { std::filesystem::create_directories(folder_); }
  ~Lz4Frame() override { std::filesystem::remove_all(folder_); }

  std::string save(const std::string& name, const Buffer& content) {
    std::ofstream(folder_ / name, std::ios::binary)
        .write(reinterpret_cast<const char*>(content.data()), content.size());
    return "'" + (folder_ / name).string() + "'";
  }

  Buffer tool(const std::string& options, const Buffer& input) {
    const std::string command =
        "lz4 -q -c " + options + " " + save("in", input) + " > " + save("out", {});
    EXPECT_EQ(std::system(command.c_str()), 0) << command;  // NOLINT(bugprone-command-processor)
    return test::read_file(folder_ / "out");
  }

  std::string why_host_only(const std::string& options) {
    const Buffer file = tool(options, phrases(300'000));
    return FrameReader("x", file.size(), reader_of(file)).next_frame().value().why_host_only();
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("omniflash-lz4-" + std::to_string(getpid()));
};

TEST_F(Lz4Frame, every_size_goes_both_ways) {
  for (const std::size_t size :
       {0, 1, 12, 13, 47, 4095, 4096, 4097, 65535, 65536, 65537, 200'000}) {
    for (const Buffer& content : {phrases(size), test::random_bytes(size, size)}) {
      EXPECT_TRUE(tool("-d", our_frame(content)) == content) << size;
      EXPECT_TRUE(tool("-d", our_frame(content, {size, true})) == content) << size;
      EXPECT_TRUE(decoded(tool("-z", content)) == content) << size;
    }
  }
}

TEST_F(Lz4Frame, reads_what_the_tool_writes_with_any_options) {
  const Buffer content = phrases(300'000) + test::random_bytes(140'000, 2) + phrases(700'000);
  for (const char* options :
       {"-B4", "-B5", "-B6", "-B7", "-B4 -BD", "-B5 -BD -BX", "-B32", "-B1000 -BD", "-B70000 -BD",
        "-B4 -BX --content-size", "--no-frame-crc", "-9 -B4 -BD", "--fast=9", "-l"}) {
    EXPECT_TRUE(decoded(tool(options, content)) == content) << options;
  }
}

TEST_F(Lz4Frame, reads_legacy_frames_of_several_full_blocks) {
  const Buffer content = test::random_bytes(8 << 20, 3) + phrases(1000);
  EXPECT_TRUE(decoded(tool("-l", content)) == content);
}

TEST_F(Lz4Frame, reads_frames_of_all_kinds_joined) {
  const Buffer text = phrases(70'000);
  const Buffer skippable = bytes({0x5A, 0x2A, 0x4D, 0x18, 2, 0, 0, 0, 9, 9});
  const Buffer file = skippable + tool("-l", text) + tool("-l", text) + skippable + our_frame({}) +
                      tool("-l", text) + tool("-B4 -BD", text) + our_frame(text) + skippable;
  EXPECT_TRUE(decoded(file) == text + text + text + text + text);
  EXPECT_TRUE(tool("-d", file) == decoded(file));
  EXPECT_TRUE(decoded({}).empty());
}

TEST_F(Lz4Frame, an_empty_stored_block_is_not_the_end) {
  const Buffer file = header(bytes({0x60, 0x40})) + bytes({0, 0, 0, 0x80}) +
                      bytes({1, 0, 0, 0x80, 'a'}) + bytes({0, 0, 0, 0});
  EXPECT_EQ(decoded(file), bytes({'a'}));
}

TEST_F(Lz4Frame, reads_with_a_dictionary_and_asks_for_a_missing_one) {
  const Buffer dictionary = phrases(90'000);
  const Buffer content = phrases(150'000);
  for (const std::string options : {"-B4", "-B4 -BD", "-B500 -BD"}) {
    const Buffer file = tool(options + " -D " + save("dictionary", dictionary), content);
    EXPECT_TRUE(decoded(file, dictionary) == content) << options;
    EXPECT_THAT(complaint(file), HasSubstr("dictionary")) << options;
  }
}

TEST_F(Lz4Frame, stores_blocks_that_do_not_shrink) {
  EXPECT_EQ(our_frame(test::random_bytes(2 * kLz4BlockBytes, 4)).size(),
            7 + 2 * (4 + kLz4BlockBytes) + 4);
}

TEST_F(Lz4Frame, says_why_the_device_cannot_take_a_frame) {
  EXPECT_EQ(why_host_only("-B4 -BX --content-size"), "");
  EXPECT_EQ(why_host_only("-B7"), "");
  EXPECT_THAT(why_host_only("-B4 -BD"), HasSubstr("linked"));
  EXPECT_THAT(why_host_only("-l"), HasSubstr("legacy"));
}

TEST_F(Lz4Frame, notices_a_cut_or_a_flipped_bit_at_every_byte) {
  const Buffer file = tool("-B200 -BX -BD --content-size", phrases(700));
  for (std::size_t at = 0; at < file.size(); ++at) {
    Buffer damaged = file;
    damaged[at] ^= static_cast<std::byte>(1U << at % 8);
    EXPECT_THAT(complaint(damaged), HasSubstr("x.lz4: at byte ")) << at;
    if (at == 0) continue;
    EXPECT_THAT(complaint({file.data(), file.data() + at}), HasSubstr("cut short")) << at;
  }
}

TEST_F(Lz4Frame, names_the_offset_and_cause_of_each_fault) {
  const Buffer plain = header(bytes({0x60, 0x40}));
  const Buffer end = bytes({0, 0, 0, 0});
  const Buffer letter = bytes({2, 0, 0, 0, 0x10, 'a'});
  const std::pair<Buffer, const char*> faults[] = {
      {bytes({'t', 'e', 'x', 't'}), "byte 0: not an LZ4 file: a frame starts with 04 22 4d 18"},
      {bytes({0x1F, 0x8B, 8, 0}), "byte 0: not an LZ4 file: it looks like gzip"},
      {plain + end + end, "byte 11: what follows the last frame is not LZ4"},
      {header(bytes({0xA0, 0x40})), "byte 4: the frame has version 2"},
      {header(bytes({0x62, 0x40})), "byte 4: the frame header sets a reserved bit"},
      {header(bytes({0x60, 0x30})), "byte 5: the block size code is 3"},
      {plain + bytes({1, 0, 1, 0}), "byte 7: the block size is corrupt: 65537 bytes"},
      {plain + letter + bytes({1, 0, 0, 0, 0x10}) + end, "byte 17: the block is corrupt"},
      {plain + letter, "byte 13: the file is cut short"},
      {header(bytes({0x70, 0x40})) + letter + end + end,
       "byte 11: the block is corrupt: it does not match its checksum"},
      {header(bytes({0x64, 0x40})) + letter + end + end,
       "byte 13: the frame is corrupt: its content does not match"},
      {our_frame(bytes({1}), {.content_bytes = 2}), "it holds 1 bytes, and its header says 2"},
      {bytes({0x50, 0x2A, 0x4D, 0x18, 255, 255, 255, 255}), "byte 8: the file is cut short"},
  };
  for (const auto& [file, message] : faults) EXPECT_THAT(complaint(file), HasSubstr(message));
}

}  // namespace
}  // namespace omniflash::lz4
