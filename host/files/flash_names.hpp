// The half of the flash store that deals in names and inodes.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "host/files/volume.hpp"

namespace omniflash::files {

// The attributes of a new inode, which belongs to this process's user.
InodeRecord new_inode(FileId id, FileKind kind);

class FlashNames : public Store {
 public:
  FlashNames(Clock& clock, Device& device) : volume_(clock, device) {}

  FileInfo stat(std::string_view path) override;
  std::vector<DirectoryEntry> list(std::string_view path) override;
  void make_directory(std::string_view path) override;
  void make_symlink(std::string_view target, std::string_view path) override;
  std::string read_symlink(std::string_view path) override;
  void set_attributes(std::string_view path, const AttributeChange& change) override;
  void rename(std::string_view from, std::string_view to) override;
  void unlink(std::string_view path) override;
  void remove_directory(std::string_view path) override;
  Space space() override;

  FileInfo open(std::string_view path, OpenMode mode) override;
  void close(FileId file) override;
  FileInfo stat(FileId file) override;
  bool has_name(FileId file) override;
  std::size_t max_idle_files() const override { return 16384; }
  void publish(FileId draft, const Readers& readers) override;

 protected:
  struct Open {
    unsigned opens = 0;
    std::string path;  // as it was last opened
    bool draft = false;
    RangeSet reserved;  // holes that have been promised a page
  };

  Volume& volume() { return volume_; }
  // With the volume's lock held.
  const Catalog& catalog() const { return volume_.catalog(); }
  Open& opened(FileId file) { return open_.at(file); }

 private:
  FileInfo describe(const Inode& inode) const;
  const Inode& create(const InodeRecord& inode, const Location& place, std::string_view path);
  void link(const Location& place, FileId id);
  void remove_name(const Location& place);
  void remove(const Location& place);
  void touch(const Inode& directory);

  Volume volume_;
  std::unordered_map<FileId, Open> open_;
};

}  // namespace omniflash::files
