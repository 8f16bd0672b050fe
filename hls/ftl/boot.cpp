#include "hls/ftl/boot.hpp"

#include <cstddef>

#include "hls/ftl/ftl.hpp"

namespace omniflash {
namespace ftl {
namespace {

static_assert(offsetof(Config, suspend) == 60 && offsetof(Boot, first_table) == 104,
              "a new field needs its place below");

Config config_from(const Words<kLineWords>& first, const Words<12>& second) {
  const std::uint32_t flags = first.word[15];
  return {first.word[0],
          first.word[1],
          first.word[2],
          first.word[3],
          first.word[4],
          first.word[5],
          first.word[6],
          first.word[7],
          first.word[8],
          first.word[9],
          first.word[10],
          first.word[11],
          first.word[12],
          first.word[13],
          first.word[14],
          (flags & bit(0)) != 0,
          (flags & bit(8)) != 0,
          (flags & bit(16)) != 0,
          {second.word[0], second.word[1], second.word[2], second.word[3], second.word[4],
           second.word[5], second.word[6]},
          second.word[7],
          second.word[8]};
}

}  // namespace

void ask_for_record(Ftl& ftl, CardAddress address, std::uint32_t bytes) {
  ftl.recovery.reader.begin(address, bytes);
  ftl.recovery.reader.ask(ftl.memory, 0);
}

bool has_record(Ftl& ftl) {
  if (ftl.memory.responses.empty()) return false;
  const MemoryResponse& response = ftl.memory.take_response();
  ftl.recovery.reader.take(response.tag, response);
  return ftl.recovery.reader.has_arrived();
}

Boot boot_record(const Ftl& ftl) {
  const auto second = ftl.recovery.reader.record<12>(kLineBytes);
  return {config_from(ftl.recovery.reader.record<kLineWords>(0), second), second.pair(10)};
}

void ask_for_boot(Ftl& ftl, CardAddress address) { ask_for_record(ftl, address, sizeof(Boot)); }

bool continue_boot(Ftl& ftl) {
  if (!has_record(ftl)) return false;
  const Boot boot = boot_record(ftl);
  start(ftl, boot.config, lay_out(boot.config, boot.first_table));
  return true;
}

}  // namespace ftl
}  // namespace omniflash
