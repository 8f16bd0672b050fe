// All of a file store's metadata, in memory. It changes only by applying records, so replaying the
// journal runs the same code as the operations did. Not thread-safe.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/files/extent_map.hpp"
#include "host/files/records.hpp"

namespace omniflash::files {

constexpr FileId kRootId = 1;

struct Inode {
  InodeRecord attributes;
  TimesRecord times;
  ExtendedAttributes extended;
  std::uint32_t names = 0;  // none for the root, a draft and a file that was unlinked while open
  FileId parent = 0;        // of a directory
  std::uint32_t subdirectories = 0;
  ExtentMap extents;
  std::map<std::string, FileId, std::less<>> children;

  FileId id() const { return attributes.id; }
  bool is_directory() const { return attributes.kind == FileKind::kDirectory; }
  // Whether the inode's own record implies its other times.
  bool has_plain_times() const {
    return times.accessed_ns == attributes.modified_ns && times.changed_ns == times.accessed_ns;
  }
  FileInfo info() const;
};

// Where a path leads. One with no names in it has no directory.
struct Location {
  const Inode* directory = nullptr;
  std::string name;
  const Inode* inode = nullptr;  // null if nothing has that name
};

class Catalog {
 public:
  // Appends the flash pages that the record frees. Throws if it does not fit the catalog.
  void apply(const Record& record, std::vector<PageRange>& freed);
  // Records that rebuild the catalog from nothing. No room is kept for access and change times, so
  // those that would take it past `max_bytes` are left out.
  std::vector<std::byte> snapshot(std::uint64_t max_bytes) const;
  // What inodes, names and extended attributes take of a snapshot.
  std::uint64_t name_bytes() const { return name_bytes_; }

  const std::map<FileId, Inode>& inodes() const { return inodes_; }
  const Inode& at(FileId id) const;
  FileId next_id() const { return next_id_; }
  bool in_use() const { return in_use_; }

  // Throws unless the path's directory exists.
  Location locate(FilePath path) const;
  // Throws unless the path exists.
  Location find(FilePath path) const;

 private:
  Inode& change(FileId id);
  Inode& change(FileId id, FileKind kind);
  void apply_one(const InodeRecord& record);
  void apply_one(const LinkRecord& record);
  void apply_one(const UnlinkRecord& record);
  void apply_one(const ExtentRecord& record);
  void apply_one(const CutRecord& record);
  void apply_one(const DropRecord& record);
  void apply_one(const UseRecord& record);
  void apply_one(const TimesRecord& record);
  void apply_one(const AttributeRecord& record);
  void apply_one(const PunchRecord& record);

  std::map<FileId, Inode> inodes_;
  FileId next_id_ = kRootId;
  std::uint64_t name_bytes_ = 0;
  bool in_use_ = false;
  std::vector<PageRange> freed_;
};

}  // namespace omniflash::files
