// The half of the flash store that deals in names and inodes.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "host/files/volume.hpp"

namespace omniflash::files {

// `directory` is where it will be named, and null for the root.
InodeRecord new_inode(FileId id, const NewFile& file, const Inode* directory);

class FlashNames : public Store {
 public:
  FlashNames(Clock& clock, Device& device) : volume_(clock, device) {}

  FileInfo stat(FilePath path) override;
  std::vector<DirectoryEntry> list(FilePath path) override;
  FileInfo make(FilePath path, const NewFile& file) override;
  void link(FilePath existing, FilePath path) override;
  std::string read_symlink(FilePath path) override;
  void set_attributes(FilePath path, const AttributeChange& change) override;
  ExtendedAttributes extended_attributes(FilePath path) override;
  void set_extended_attribute(FilePath path, std::string_view name,
                              std::optional<std::string_view> value) override;
  void rename(FilePath from, FilePath to) override;
  void unlink(FilePath path) override;
  void remove_directory(FilePath path) override;
  void note_access(FileId file) override;
  Space space() override;

  FileInfo open(FilePath path, OpenMode mode) override;
  void close(FileId file) override;
  FileInfo stat(FileId file) override;
  bool has_name(FileId file) override;
  std::size_t max_idle_files() const override { return 16384; }
  void publish(FileId draft, const Readers& readers) override;

 protected:
  struct Open {
    unsigned opens = 0;
    FileId base = 0;  // with the path, as it was last opened
    std::string path;
    bool draft = false;
    RangeSet reserved;  // holes that have been promised a page
  };

  Volume& volume() { return volume_; }
  // With the volume's lock held.
  const Catalog& catalog() const { return volume_.catalog(); }
  Open& opened(FileId file) { return open_.at(file); }
  // Logs new attributes of an inode that exists, which keeps its access time.
  void restate(const InodeRecord& attributes, std::int64_t changed_ns);

 private:
  FileInfo describe(const Inode& inode) const;
  const Inode& create(const NewFile& file, const Location& place, std::string_view path);
  void take_after(const Inode& replaced, InodeRecord& draft, std::string_view path);
  void add_name(const Location& place, FileId id);
  void remove_name(const Location& place);
  void remove(const Location& place);
  void mark_changed(FileId id);
  void mark_modified(const Inode& directory);

  Volume volume_;
  std::unordered_map<FileId, Open> open_;
};

}  // namespace omniflash::files
