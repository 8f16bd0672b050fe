#include "host/replay/trace/columns.hpp"

#include <algorithm>
#include <string>

namespace omniflash::sim {
namespace {

// Where two columns claim one role, the name that comes first here has it.
constexpr std::string_view kTimeNames =
    " arrival arrivaltime timestamp time ts tsrecord issuetime issue submittime submit tssubmit"
    " starttime inittime start reltime relativetime datetime filetime t ";
constexpr std::string_view kOffsetNames =
    " offset byteoffset minoffset lba slba lbn lsn sector startsector sectornumber startlba "
    "address addr"
    " startaddress blkno blockno blocknumber block position pos off ";
constexpr std::string_view kSizeNames =
    " size sz length len bytes nbytes sectors nsectors nrsector nrsectors numsectors sectorcount"
    " transfersize blocksize bs bcount blocks count ";
constexpr std::string_view kOpNames =
    " op opcode scsihex scsidecimal operation optype rw rwbs readwrite rwflag isread iswrite type"
    " direction dir ddir commandtype command cmd action mode read write flags ";
constexpr std::string_view kStageNames = " stage action act event eventtype eventname phase ";
constexpr std::string_view kDeviceNames =
    " device deviceid devicenumber deviceno dev devid devno disk diskid disknumber disknum diskno"
    " devicename diskname drive volume volumeid vol lun asu host hostname nsid namespace major "
    "minor ";

// "IO Size (bytes)" and "ioSizeBytes" both give io, size, bytes.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  char last = ' ';
  for (const char c : name) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool letter = upper || (c >= 'a' && c <= 'z') || is_digit(c);
    const bool boundary = !letter || (upper && last >= 'a' && last <= 'z');
    if (boundary && !words.back().empty()) words.emplace_back();
    // The last byte of a micro sign or of a Greek mu.
    if (c == '\xb5' || (last == '\xce' && c == '\xbc')) words.back() += 'u';
    if (letter) words.back() += to_lower(c);
    last = c;
  }
  std::erase_if(words,
                [](const std::string& word) { return word.empty() || listed(" in of ", word); });
  return words;
}

struct Name {
  std::string stem;
  std::optional<Unit> time_unit;
  std::optional<Unit> address_unit;
};

Name read_name(std::string_view text) {
  auto words = words_of(text);
  Name name;
  if (words.size() > 1) {
    name.time_unit = time_unit_named(words.back());
    name.address_unit = address_unit_named(words.back());
    if (name.time_unit || name.address_unit) words.pop_back();
  }
  for (const std::string& word : words) name.stem += word;
  for (const std::string_view prefix : {"io", "request", "req"}) {
    if (name.stem.starts_with(prefix)) name.stem.erase(0, prefix.size());
  }
  // "start_sector" and "nr_sectors": the unit was part of the name.
  if (name.address_unit && listed(" start starting first ", name.stem)) name.stem = "offset";
  if (name.address_unit && listed(" n nr num number ", name.stem)) name.stem = "size";
  if (!name.address_unit) {
    const auto has = [&](const char* part) { return name.stem.find(part) != std::string::npos; };
    if (has("byte")) name.address_unit = kBytes;
    if (has("sector") || has("lba") || has("lbn") || has("lsn")) name.address_unit = kSectors;
  }
  if (name.stem == "filetime") name.time_unit = kFileTime;
  return name;
}

std::size_t best_column(const std::vector<Name>& names, std::string_view list) {
  const auto rank = [list](const Name& name) { return rank_in(list, name.stem); };
  const auto best = std::ranges::min_element(names, {}, rank);
  return best != names.end() && listed(list, best->stem) ? best - names.begin() : Columns::kAbsent;
}

}  // namespace

std::optional<Unit> time_unit_named(std::string_view name) {
  if (listed(" ns nsec nanos nanoseconds ", name)) return kNanoseconds;
  if (is_word(name, kFileTime.name)) return kFileTime;
  if (listed(" us usec micros microseconds ", name)) return kMicroseconds;
  if (listed(" ms msec millis milliseconds ", name)) return kMilliseconds;
  if (listed(" s sec secs seconds ", name)) return kSeconds;
  return std::nullopt;
}

std::optional<Unit> address_unit_named(std::string_view name) {
  if (listed(" b byte bytes ", name)) return kBytes;
  if (listed(" sector sectors ", name)) return kSectors;
  if (listed(" kb kib ", name)) return Unit{"KiB", 1024};
  if (listed(" page pages ", name)) return Unit{"4 KiB pages", 4096};
  return std::nullopt;
}

std::string_view Columns::missing() const {
  if (time == kAbsent) return "time";
  if (offset == kAbsent) return "offset";
  if (size == kAbsent) return "size";
  return op == kAbsent ? "op" : "";
}

std::size_t Columns::needed() const {
  return std::max({time, offset, size, op, stage == kAbsent ? 0 : stage,
                   device.empty() ? 0 : device.back()}) +
         1;
}

bool Columns::same_places(const Columns& other) const {
  return time == other.time && offset == other.offset && size == other.size && op == other.op;
}

Columns name_columns(const Fields& names) {
  std::vector<Name> read;
  read.reserve(names.size());
  for (const auto name : names) read.push_back(read_name(name));
  Columns columns{.time = best_column(read, kTimeNames),
                  .offset = best_column(read, kOffsetNames),
                  .size = best_column(read, kSizeNames),
                  .op = best_column(read, kOpNames),
                  .count = names.size()};
  for (std::size_t index = 0; index < read.size(); ++index) {
    const Name& name = read[index];
    if (index == columns.time) {
      columns.time_unit = name.time_unit;
    } else if (index == columns.offset) {
      columns.offset_unit = name.address_unit;
    } else if (index == columns.size) {
      columns.size_unit = name.address_unit;
    } else if (index == columns.op) {
      if (listed(" isread read ", name.stem)) columns.coding = &kOneIsRead;
      if (listed(" iswrite write ddir ", name.stem)) columns.coding = &kOneIsWrite;
      if (name.stem == "scsihex") columns.coding = &kScsiHex;
      if (name.stem == "scsidecimal") columns.coding = &kScsiDecimal;
    } else if (columns.stage == Columns::kAbsent && listed(kStageNames, name.stem)) {
      columns.stage = index;
    } else if (listed(kDeviceNames, name.stem)) {
      columns.device.push_back(index);
    } else if (!name.stem.empty()) {
      columns.unknown.push_back(index);
    }
  }
  return columns;
}

Columns name_columns(std::string_view list) { return name_columns(Fields(list, ',')); }

std::size_t column_called(const Fields& names, std::string_view name) {
  const auto stem = [](std::string_view text) { return read_name(text).stem; };
  const auto found = std::ranges::find(names, stem(name), stem);
  return found != names.end() ? found - names.begin() : Columns::kAbsent;
}

Columns name_columns(const Fields& names, const Fields& expected, const Fields& roles) {
  Fields renamed;
  renamed.resize(names.size());
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const std::size_t column = column_called(names, expected[index]);
    if (column != Columns::kAbsent) {
      renamed[column] = roles[index];
    } else if (!expected[index].ends_with('?')) {
      return {};
    }
  }
  return name_columns(renamed);
}

void take_units(const Fields& names, const Columns& places, Columns& named) {
  named.time_unit = read_name(names[places.time]).time_unit;
  named.offset_unit = read_name(names[places.offset]).address_unit;
  named.size_unit = read_name(names[places.size]).address_unit;
}

}  // namespace omniflash::sim
