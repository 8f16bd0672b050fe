#include "hls/ftl/log/log_boot.hpp"

#include <cstddef>

#include "hls/ftl/log/log.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr unsigned kSettingsWords = 10;
static_assert(sizeof(Settings) == sizeof(Words<kSettingsWords>),
              "a new field needs its place below");

Settings settings_from(const Words<kSettingsWords>& record) {
  return {{record.word[0], record.word[1], record.word[2]},
          {record.word[3],
           record.word[4],
           {record.word[5], record.word[6]},
           {record.word[7], record.word[8]}},
          record.word[9]};
}

}  // namespace

void ask_for_boot(Log& ftl, CardAddress address) { ask_for_record(ftl, address, sizeof(LogBoot)); }

bool continue_boot(Log& ftl) {
  if (!has_record(ftl)) return false;
  const Boot boot = boot_record(ftl);
  const Settings settings =
      settings_from(ftl.recovery.reader.record<kSettingsWords>(offsetof(LogBoot, settings)));
  start(ftl, boot.config, settings, lay_out(boot.config, boot.first_table));
  return true;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
