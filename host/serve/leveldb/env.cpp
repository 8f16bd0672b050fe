#include "host/serve/leveldb/env.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <mutex>
#include <set>

namespace omniflash {
namespace {

using leveldb::Slice;
using leveldb::Status;

// LevelDB is built without exceptions.
template <typename Call>
Status guarded(const Call& call) {
  try {
    call();
    return Status::OK();
  } catch (const FileError& error) {
    return error.code() == ENOENT ? Status::NotFound(error.what()) : Status::IOError(error.what());
  } catch (const std::exception& error) {
    return Status::IOError(error.what());
  }
}

Status read_at(const File& file, std::uint64_t offset, std::span<char> scratch, Slice* result) {
  *result = {};
  return guarded(
      [&] { *result = {scratch.data(), file.read(offset, std::as_writable_bytes(scratch))}; });
}

Status append_to(const File& file, std::span<const char> data) {
  return guarded([&] { file.append(std::as_bytes(data)); });
}

class Sequential final : public leveldb::SequentialFile {
 public:
  explicit Sequential(File file) : file_(std::move(file)) {}

  Status Read(std::size_t bytes, Slice* result, char* scratch) override {
    Status status = read_at(file_, position_, {scratch, bytes}, result);
    position_ += result->size();
    return status;
  }

  Status Skip(std::uint64_t bytes) override {
    position_ += bytes;
    return Status::OK();
  }

 private:
  File file_;
  std::uint64_t position_ = 0;
};

class RandomAccess final : public leveldb::RandomAccessFile {
 public:
  explicit RandomAccess(File file) : file_(std::move(file)) {}

  Status Read(std::uint64_t offset, std::size_t bytes, Slice* result,
              char* scratch) const override {
    return read_at(file_, offset, {scratch, bytes}, result);
  }

 private:
  File file_;
};

class Writable final : public leveldb::WritableFile {
 public:
  Writable(File file, const std::string& name)
      : file_(std::move(file)), is_table_(name.ends_with(".ldb")) {}

  Status Append(const Slice& data) override { return append_to(file_, {data.data(), data.size()}); }
  // A table is flushed after every block, and counts for nothing until it has been synced.
  Status Flush() override {
    return is_table_ ? Status::OK() : guarded([this] { file_.commit(); });
  }
  Status Sync() override {
    return guarded([this] { file_.fsync(); });
  }
  Status Close() override {
    return guarded([this] { file_.commit(); });
  }

 private:
  File file_;
  bool is_table_;
};

class Log final : public leveldb::Logger {
 public:
  explicit Log(File file) : file_(std::move(file)) {}

  void Logv(const char* format, std::va_list arguments) override {
    std::array<char, 1024> line{};
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    const std::size_t stamp =
        std::strftime(line.data(), line.size(), "%F %T ", localtime_r(&now, &parts));
    std::vsnprintf(&line[stamp], line.size() - stamp, format, arguments);
    std::string text = line.data();
    if (!text.ends_with('\n')) text += '\n';
    append_to(file_, text);
  }

 private:
  File file_;
};

// Keeps out every Env of this process. Other processes are kept out by the image's own lock, and on
// a directory drive by the lock that comes with a file that is open for writing.
class Lock final : public leveldb::FileLock {
 public:
  Lock(FileSystem& files, const std::string& name)
      : file_(files.open(name, OpenMode::kCreate)), key_(&files, file_.info().id) {
    const std::lock_guard guard(mutex_);
    if (!held_.insert(key_).second) throw Error(name + ": the database is already open");
  }
  ~Lock() override {
    const std::lock_guard guard(mutex_);
    held_.erase(key_);
  }

 private:
  using Key = std::pair<const FileSystem*, FileId>;

  inline static std::mutex mutex_;
  inline static std::set<Key> held_;
  File file_;
  Key key_;
};

// Threads, sleeping and the time come from the default Env.
class DriveEnv final : public leveldb::EnvWrapper {
 public:
  explicit DriveEnv(FileSystem& files) : EnvWrapper(Env::Default()), files_(files) {}

  Status NewSequentialFile(const std::string& name, leveldb::SequentialFile** result) override {
    return open<Sequential>(name, OpenMode::kRead, result);
  }
  Status NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** result) override {
    return open<RandomAccess>(name, OpenMode::kRead, result);
  }
  Status NewWritableFile(const std::string& name, leveldb::WritableFile** result) override {
    return open<Writable>(name, OpenMode::kCreate, result, true);
  }
  Status NewAppendableFile(const std::string& name, leveldb::WritableFile** result) override {
    return open<Writable>(name, OpenMode::kCreate, result);
  }
  Status NewLogger(const std::string& name, leveldb::Logger** result) override {
    return open<Log>(name, OpenMode::kCreate, result, true);
  }

  bool FileExists(const std::string& name) override {
    return guarded([&] { files_.stat(name); }).ok();
  }
  Status GetFileSize(const std::string& name, std::uint64_t* size) override {
    *size = 0;
    return guarded([&] { *size = files_.stat(name).size; });
  }
  Status GetChildren(const std::string& name, std::vector<std::string>* result) override {
    result->clear();
    return guarded([&] {
      for (const DirectoryEntry& entry : files_.list(name)) result->push_back(entry.name);
    });
  }
  Status RemoveFile(const std::string& name) override {
    return guarded([&] { files_.unlink(name); });
  }
  Status CreateDir(const std::string& name) override {
    return guarded([&] { files_.make_directory(name); });
  }
  Status RemoveDir(const std::string& name) override {
    return guarded([&] { files_.remove_directory(name); });
  }
  // LevelDB renames CURRENT into place, and then deletes what the old one needed.
  Status RenameFile(const std::string& from, const std::string& to) override {
    return guarded([&] {
      files_.rename(from, to);
      files_.sync_names();
    });
  }
  Status GetTestDirectory(std::string* path) override {
    *path = "leveldb-test";
    return FileExists(*path) ? Status::OK() : CreateDir(*path);
  }

  Status LockFile(const std::string& name, leveldb::FileLock** result) override {
    *result = nullptr;
    return guarded([&] { *result = new Lock(files_, name); });
  }
  Status UnlockFile(leveldb::FileLock* held) override {
    delete held;
    return Status::OK();
  }

 private:
  template <typename Wrapper, typename Base>
  Status open(const std::string& name, OpenMode mode, Base** result, bool empty = false) {
    *result = nullptr;
    return guarded([&] {
      File file = files_.open(name, mode);
      if (empty) file.truncate(0);
      if constexpr (std::is_same_v<Wrapper, Writable>) {
        *result = new Writable(std::move(file), name);
      } else {
        *result = new Wrapper(std::move(file));
      }
    });
  }

  FileSystem& files_;
};

}  // namespace

std::unique_ptr<leveldb::Env> make_leveldb_env(FileSystem& files) {
  return std::make_unique<DriveEnv>(files);
}

}  // namespace omniflash
