// The records of the journal. docs/reference/file-store.md gives their layout, which is part of the
// format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "host/files/store.hpp"

namespace omniflash::files {

// Creates an inode, or replaces its attributes. Its other two times become `modified_ns`.
struct InodeRecord {
  FileId id = 0;
  FileKind kind = FileKind::kFile;
  std::uint32_t mode = 0;
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
  std::int64_t modified_ns = 0;
  std::uint64_t size = 0;  // or a device's number
  std::string target;      // of a symbolic link

  static auto fields(auto& r) {
    return std::tie(r.id, r.kind, r.mode, r.owner, r.group, r.modified_ns, r.size, r.target);
  }
};

struct LinkRecord {
  FileId directory = 0;
  std::string name;
  FileId id = 0;

  static auto fields(auto& r) { return std::tie(r.directory, r.name, r.id); }
};

struct UnlinkRecord {
  FileId directory = 0;
  std::string name;

  static auto fields(auto& r) { return std::tie(r.directory, r.name); }
};

// Fills a hole with pages that are already written, or trimmed.
struct ExtentRecord {
  FileId id = 0;
  std::uint64_t first_page = 0;
  std::uint64_t pages = 0;
  std::uint64_t flash_page = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.first_page, r.pages, r.flash_page); }
};

// Frees a file's pages from `first_page` on.
struct CutRecord {
  FileId id = 0;
  std::uint64_t first_page = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.first_page); }
};

// Frees an inode that has no name.
struct DropRecord {
  FileId id = 0;

  static auto fields(auto& r) { return std::tie(r.id); }
};

// While the store is in use, free pages may hold data that is yet to be trimmed.
struct UseRecord {
  std::uint8_t in_use = 0;

  static auto fields(auto& r) { return std::tie(r.in_use); }
};

// The rest came with version 2.
struct TimesRecord {
  FileId id = 0;
  std::int64_t accessed_ns = 0;
  std::int64_t changed_ns = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.accessed_ns, r.changed_ns); }
};

// Sets an extended attribute, or removes it.
struct AttributeRecord {
  FileId id = 0;
  std::uint8_t present = 1;
  std::string name;
  std::string value;

  static auto fields(auto& r) { return std::tie(r.id, r.present, r.name, r.value); }
};

// Frees pages anywhere in a file.
struct PunchRecord {
  FileId id = 0;
  std::uint64_t first_page = 0;
  std::uint64_t pages = 0;

  static auto fields(auto& r) { return std::tie(r.id, r.first_page, r.pages); }
};

// A record's type on flash is its position here, from 1.
using Record = std::variant<InodeRecord, LinkRecord, UnlinkRecord, ExtentRecord, CutRecord,
                            DropRecord, UseRecord, TimesRecord, AttributeRecord, PunchRecord>;

void encode(const Record& record, std::vector<std::byte>& out);
std::size_t encoded_bytes(const Record& record);
inline std::size_t attribute_bytes(std::string_view name, std::string_view value) {
  return encoded_bytes(AttributeRecord{}) + name.size() + value.size();
}
// Takes one record off the front of `in`.
Record decode(std::span<const std::byte>& in);

// Throws the InputError that every inconsistency on flash ends in.
[[noreturn]] void throw_damaged(std::string_view what);

}  // namespace omniflash::files
