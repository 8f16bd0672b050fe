// The half of the directory store that deals in paths.
#pragma once

#include <sys/stat.h>

#include <string>

#include "driver/base/clock.hpp"
#include "host/files/disk_syncs.hpp"
#include "host/files/store.hpp"

namespace omniflash {

class DirectoryNames : public Store {
 public:
  DirectoryNames(Clock& clock, std::string root);

  using Store::stat;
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
  Space space() override;

 protected:
  // Zero for a file that is not open, or that another program has changed since.
  virtual FileId id_of(const struct stat& status) = 0;
  // What has happened to this file since id_of knew it was our own doing.
  virtual void accept_changes(FileId id) = 0;
  static FileInfo describe(const struct stat& status, FileId id);
  // The path that the system calls take.
  std::string locate(FilePath path) const;
  DiskSyncs& syncs() { return syncs_; }

 private:
  template <typename Change>
  void keeping_cache(const std::string& located, const Change& change);
  void owe_attributes(const std::string& located);

  std::string root_;
  DiskSyncs syncs_;
};

}  // namespace omniflash
