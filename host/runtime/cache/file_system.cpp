#include "host/runtime/cache/file_system.hpp"

#include "driver/base/messages.hpp"
#include "host/runtime/cache/open_files.hpp"

namespace omniflash {
namespace {

using cache::CloseBarrier;

FileInfo with_cached_changes(const cache::OpenFiles& files, const FileInfo& info) {
  const auto file = files.find(info.id);
  return file ? file->update(info) : info;
}

void flush_path(cache::OpenFiles& files, FilePath path) {
  if (const auto file = files.find(files.store().stat(path).id)) file->flush();
}

}  // namespace

FileSystem::FileSystem(Clock& clock, Device* device, std::unique_ptr<Store> store,
                       const CacheOptions& options)
    : files_(std::make_shared<cache::OpenFiles>(clock, device, std::move(store), options)) {}

FileSystem::~FileSystem() {
  try {
    close();
  } catch (const std::exception& error) {
    print_error(std::string("closing the drive failed, so changes may be lost: ") + error.what());
  }
}

File FileSystem::open(FilePath path, OpenMode mode) {
  const CloseBarrier::Entry entry(files_->barrier());
  return File(std::make_shared<cache::Handle>(files_, path, mode));
}

int FileSystem::share_host_cache() {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->caches().share_host_frames();
}

FileInfo FileSystem::stat(FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  return with_cached_changes(*files_, files_->store().stat(path));
}

std::vector<DirectoryEntry> FileSystem::list(FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  std::vector<DirectoryEntry> entries = files_->store().list(path);
  for (DirectoryEntry& listed : entries) listed.info = with_cached_changes(*files_, listed.info);
  return entries;
}

FileInfo FileSystem::make(FilePath path, const NewFile& file) {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->store().make(path, file);
}

void FileSystem::make_directory(FilePath path) { make(path, {FileKind::kDirectory}); }

void FileSystem::make_symlink(std::string_view target, FilePath path) {
  make(path, {.kind = FileKind::kSymlink, .target = std::string(target)});
}

void FileSystem::link(FilePath existing, FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  flush_path(*files_, existing);  // as for a rename
  files_->store().link(existing, path);
}

std::string FileSystem::read_symlink(FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->store().read_symlink(path);
}

void FileSystem::set_attributes(FilePath path, const AttributeChange& change) {
  const CloseBarrier::Entry entry(files_->barrier());
  if (change.modified_ns) flush_path(*files_, path);  // or a later flush would undo it
  files_->store().set_attributes(path, change);
}

ExtendedAttributes FileSystem::extended_attributes(FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->store().extended_attributes(path);
}

void FileSystem::set_extended_attribute(FilePath path, std::string_view name,
                                        std::optional<std::string_view> value) {
  const CloseBarrier::Entry entry(files_->barrier());
  files_->store().set_extended_attribute(path, name, value);
}

void FileSystem::note_access(FileId file) {
  const CloseBarrier::Entry entry(files_->barrier());
  files_->store().note_access(file);
}

// The data goes first, so that a crash cannot put an empty file in the place of a good one.
void FileSystem::rename(FilePath from, FilePath to) {
  const CloseBarrier::Entry entry(files_->barrier());
  flush_path(*files_, from);
  files_->displace(to, [&] { files_->store().rename(from, to); });
}

void FileSystem::unlink(FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  files_->displace(path, [&] { files_->store().unlink(path); });
}

void FileSystem::remove_directory(FilePath path) {
  const CloseBarrier::Entry entry(files_->barrier());
  files_->store().remove_directory(path);
}

Space FileSystem::space() {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->store().space();
}

CacheStats FileSystem::stats() {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->stats();
}

std::map<Nanos, std::uint64_t> FileSystem::read_times() {
  const CloseBarrier::Entry entry(files_->barrier());
  return files_->read_times().counts();
}

void FileSystem::sync_names() {
  const CloseBarrier::Entry entry(files_->barrier());
  files_->store().sync();
}

void FileSystem::sync() {
  const CloseBarrier::Entry entry(files_->barrier());
  files_->flush_all();
  files_->store().sync();
}

void FileSystem::close() { files_->close(); }

}  // namespace omniflash
