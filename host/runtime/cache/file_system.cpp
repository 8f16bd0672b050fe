#include "host/runtime/cache/file_system.hpp"

#include "host/runtime/cache/open_files.hpp"

namespace omniflash {
namespace {

using cache::Gate;

FileInfo with_cached_changes(const cache::OpenFiles& files, const FileInfo& info) {
  const auto file = files.find(info.id);
  return file ? file->update(info) : info;
}

void flush_path(cache::OpenFiles& files, std::string_view path) {
  if (const auto file = files.find(files.store().stat(path).id)) file->flush();
}

}  // namespace

FileSystem::FileSystem(Clock& clock, Device* device, std::unique_ptr<Store> store,
                       const CacheOptions& options)
    : files_(std::make_shared<cache::OpenFiles>(clock, device, std::move(store), options)) {}

FileSystem::~FileSystem() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): call close() to learn of it
  }
}

File FileSystem::open(std::string_view path, OpenMode mode) {
  const Gate::Entry entry(files_->gate());
  return File(std::make_shared<cache::Handle>(files_, path, mode));
}

FileInfo FileSystem::stat(std::string_view path) {
  const Gate::Entry entry(files_->gate());
  return with_cached_changes(*files_, files_->store().stat(path));
}

std::vector<DirectoryEntry> FileSystem::list(std::string_view path) {
  const Gate::Entry entry(files_->gate());
  std::vector<DirectoryEntry> entries = files_->store().list(path);
  for (DirectoryEntry& listed : entries) listed.info = with_cached_changes(*files_, listed.info);
  return entries;
}

void FileSystem::make_directory(std::string_view path) {
  const Gate::Entry entry(files_->gate());
  files_->store().make_directory(path);
}

void FileSystem::make_symlink(std::string_view target, std::string_view path) {
  const Gate::Entry entry(files_->gate());
  files_->store().make_symlink(target, path);
}

std::string FileSystem::read_symlink(std::string_view path) {
  const Gate::Entry entry(files_->gate());
  return files_->store().read_symlink(path);
}

void FileSystem::set_attributes(std::string_view path, const AttributeChange& change) {
  const Gate::Entry entry(files_->gate());
  if (change.modified_ns) flush_path(*files_, path);  // or a later flush would undo it
  files_->store().set_attributes(path, change);
}

// The data goes first, so that a crash cannot put an empty file in the place of a good one.
void FileSystem::rename(std::string_view from, std::string_view to) {
  const Gate::Entry entry(files_->gate());
  flush_path(*files_, from);
  files_->displace(to, [&] { files_->store().rename(from, to); });
}

void FileSystem::unlink(std::string_view path) {
  const Gate::Entry entry(files_->gate());
  files_->displace(path, [&] { files_->store().unlink(path); });
}

void FileSystem::remove_directory(std::string_view path) {
  const Gate::Entry entry(files_->gate());
  files_->store().remove_directory(path);
}

Space FileSystem::space() {
  const Gate::Entry entry(files_->gate());
  return files_->store().space();
}

CacheStats FileSystem::stats() {
  const Gate::Entry entry(files_->gate());
  return files_->stats();
}

void FileSystem::sync_names() {
  const Gate::Entry entry(files_->gate());
  files_->store().sync();
}

void FileSystem::sync() {
  const Gate::Entry entry(files_->gate());
  files_->flush_all();
  files_->store().sync();
}

void FileSystem::close() { files_->close(); }

}  // namespace omniflash
