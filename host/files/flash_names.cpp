#include "host/files/flash_names.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "host/files/timestamp.hpp"

namespace omniflash::files {
namespace {

std::uint64_t link_bytes(const std::string& name) {
  return encoded_bytes(LinkRecord{.name = name});
}

}  // namespace

InodeRecord new_inode(FileId id, FileKind kind) {
  const std::uint32_t mode = kind == FileKind::kFile        ? 0644
                             : kind == FileKind::kDirectory ? 0755
                                                            : 0777;
  return {id, kind, mode, geteuid(), getegid(), timestamp_ns()};
}

FileInfo FlashNames::stat(std::string_view path) {
  const auto lock = volume_.lock();
  return describe(*catalog().find(path).inode);
}

std::vector<DirectoryEntry> FlashNames::list(std::string_view path) {
  const auto lock = volume_.lock();
  const Inode* directory = catalog().find(path).inode;
  if (!directory->is_directory()) throw FileError(ENOTDIR, path);
  std::vector<DirectoryEntry> entries;
  entries.reserve(directory->children.size());
  for (const auto& [name, id] : directory->children)
    entries.push_back({name, describe(catalog().at(id))});
  return entries;
}

void FlashNames::make_directory(std::string_view path) {
  const auto lock = volume_.lock_for_change();
  create(new_inode(catalog().next_id(), FileKind::kDirectory), catalog().locate(path), path);
}

void FlashNames::make_symlink(std::string_view target, std::string_view path) {
  if (target.empty()) throw FileError(ENOENT, path);
  if (target.size() >= PATH_MAX) throw FileError(ENAMETOOLONG, path);
  const auto lock = volume_.lock_for_change();
  InodeRecord inode = new_inode(catalog().next_id(), FileKind::kSymlink);
  inode.target = target;
  inode.size = target.size();
  create(inode, catalog().locate(path), path);
}

std::string FlashNames::read_symlink(std::string_view path) {
  const auto lock = volume_.lock();
  const InodeRecord* inode = &catalog().find(path).inode->attributes;
  if (inode->kind != FileKind::kSymlink) throw FileError(EINVAL, path);
  return inode->target;
}

void FlashNames::set_attributes(std::string_view path, const AttributeChange& change) {
  const auto lock = volume_.lock_for_change();
  InodeRecord inode = catalog().find(path).inode->attributes;
  inode.mode = change.mode.value_or(inode.mode) & ALLPERMS;
  inode.owner = change.owner.value_or(inode.owner);
  inode.group = change.group.value_or(inode.group);
  inode.modified_ns = change.modified_ns.value_or(inode.modified_ns);
  volume_.log(inode);
}

void FlashNames::rename(std::string_view from, std::string_view to) {
  const auto lock = volume_.lock_for_change();
  const Location source = catalog().find(from);
  const Location target = catalog().locate(to);
  if (source.directory == nullptr || target.directory == nullptr) throw FileError(EBUSY, "/");
  if (source.inode == target.inode) return;
  for (FileId above = target.directory->id(); above != 0; above = catalog().at(above).parent) {
    if (above == source.inode->id()) throw FileError(EINVAL, to);
  }
  if (target.inode != nullptr) {
    if (source.inode->is_directory() != target.inode->is_directory()) {
      throw FileError(target.inode->is_directory() ? EISDIR : ENOTDIR, to);
    }
    if (!target.inode->children.empty()) throw FileError(ENOTEMPTY, to);
    remove(target);
  } else if (target.name.size() > source.name.size()) {
    volume_.require_name_bytes(target.name.size() - source.name.size(), to);
  }
  remove_name(source);
  link(target, source.inode->id());
}

void FlashNames::unlink(std::string_view path) {
  const auto lock = volume_.lock_for_change();
  const Location place = catalog().find(path);
  if (place.inode->is_directory()) throw FileError(EISDIR, path);
  remove(place);
}

void FlashNames::remove_directory(std::string_view path) {
  const auto lock = volume_.lock_for_change();
  const Location place = catalog().find(path);
  if (place.directory == nullptr) throw FileError(EBUSY, path);
  if (!place.inode->is_directory()) throw FileError(ENOTDIR, path);
  if (!place.inode->children.empty()) throw FileError(ENOTEMPTY, path);
  remove(place);
}

Space FlashNames::space() {
  const auto lock = volume_.lock();
  return volume_.space();
}

FileInfo FlashNames::open(std::string_view path, OpenMode mode) {
  const auto lock = mode == OpenMode::kRead ? volume_.lock() : volume_.lock_for_change();
  const bool must_exist = mode == OpenMode::kRead || mode == OpenMode::kUpdate;
  const Location place = must_exist ? catalog().find(path) : catalog().locate(path);
  const Inode* inode = place.inode;
  const InodeRecord fresh = new_inode(catalog().next_id(), FileKind::kFile);
  if (inode == nullptr ? mode != OpenMode::kDraft : mode == OpenMode::kCreateNew) {
    inode = &create(fresh, place, path);
  } else if (inode != nullptr && inode->is_directory()) {
    throw FileError(EISDIR, path);
  } else if (mode == OpenMode::kDraft) {
    volume_.require_name_bytes(encoded_bytes(fresh) + link_bytes(place.name), path);
    volume_.log(fresh);
    inode = &catalog().at(fresh.id);
  } else if (inode->attributes.kind == FileKind::kSymlink) {
    throw InputError(std::string(path) + " is a symbolic link; name the file that it leads to: " +
                     inode->attributes.target);
  }
  Open& file = open_[inode->id()];
  ++file.opens;
  file.path = path;
  file.draft = mode == OpenMode::kDraft;
  return inode->info();
}

void FlashNames::close(FileId file) {
  const auto lock = volume_.lock();
  if (--opened(file).opens > 0) return;
  volume_.withdraw(opened(file).reserved.count());
  open_.erase(file);
  if (catalog().at(file).parent == 0) volume_.log(DropRecord{file});
}

FileInfo FlashNames::stat(FileId file) {
  const auto lock = volume_.lock();
  return describe(catalog().at(file));
}

bool FlashNames::has_name(FileId file) {
  const auto lock = volume_.lock();
  return catalog().at(file).parent != 0;
}

void FlashNames::publish(FileId draft, const Readers& readers) {
  const auto lock = volume_.lock_for_change();
  Open& file = opened(draft);
  if (!file.draft) throw FileError(EINVAL, "only a draft can be published");
  const Location place = catalog().locate(file.path);
  InodeRecord inode = catalog().at(draft).attributes;
  if (place.inode == nullptr) {
    volume_.require_name_bytes(link_bytes(place.name), file.path);
    inode.group = readers.group.value_or(inode.group);
  } else if (place.inode->is_directory()) {
    throw FileError(EISDIR, file.path);
  } else if (const InodeRecord& old = place.inode->attributes; old.kind == FileKind::kFile) {
    inode.mode = old.mode;
    inode.owner = old.owner;
    inode.group = old.group;
  }
  inode.mode = readers.limit(inode.mode, inode.group);
  volume_.log(inode);
  if (place.inode != nullptr) remove(place);
  link(place, draft);
  file.draft = false;
}

FileInfo FlashNames::describe(const Inode& inode) const {
  FileInfo info = inode.info();
  const auto file = open_.find(info.id);
  if (file != open_.end()) info.stored_bytes += file->second.reserved.count() * kPageBytes;
  return info;
}

const Inode& FlashNames::create(const InodeRecord& inode, const Location& place,
                                std::string_view path) {
  if (place.inode != nullptr) throw FileError(EEXIST, path);
  volume_.require_name_bytes(encoded_bytes(inode) + link_bytes(place.name), path);
  volume_.log(inode);
  link(place, inode.id);
  return catalog().at(inode.id);
}

void FlashNames::link(const Location& place, FileId id) {
  volume_.log(LinkRecord{place.directory->id(), place.name, id});
  touch(*place.directory);
}

void FlashNames::remove_name(const Location& place) {
  volume_.log(UnlinkRecord{place.directory->id(), place.name});
  touch(*place.directory);
}

void FlashNames::remove(const Location& place) {
  remove_name(place);
  if (!open_.contains(place.inode->id())) volume_.log(DropRecord{place.inode->id()});
}

void FlashNames::touch(const Inode& directory) {
  InodeRecord inode = directory.attributes;
  inode.modified_ns = timestamp_ns();
  volume_.log(inode);
}

}  // namespace omniflash::files
