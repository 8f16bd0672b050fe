// The half of the directory store that deals in paths.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <set>
#include <string>

#include "driver/base/clock.hpp"
#include "host/files/store.hpp"

namespace omniflash {

class DirectoryNames : public Store {
 public:
  DirectoryNames(Clock& clock, std::string root);

  using Store::stat;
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

 protected:
  // Zero for a file that is not open.
  virtual FileId id_of(const struct stat& status) = 0;
  static FileInfo describe(const struct stat& status, FileId id);
  // The path that the system calls take.
  std::string locate(std::string_view path) const;
  // Remembers a file or directory for the next sync_changed.
  void note_changed(const std::string& located);
  void note_parent_changed(const std::string& located);
  void sync_changed();

 private:
  std::string root_;
  std::unique_ptr<Mutex> syncing_;
  std::unique_ptr<Mutex> mutex_;
  std::set<std::string> changed_;
};

}  // namespace omniflash
