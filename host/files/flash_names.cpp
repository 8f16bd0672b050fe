#include "host/files/flash_names.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "host/files/path.hpp"
#include "host/files/timestamp.hpp"

namespace omniflash::files {
namespace {

// Of one inode's extended attributes together, as a snapshot holds them. A list of their names then
// always fits Linux's limit, and a value a record's 16-bit length.
constexpr std::uint64_t kMaxExtendedBytes = 64U << 10U;

std::uint64_t link_bytes(const std::string& name) {
  return encoded_bytes(LinkRecord{.name = name});
}

std::uint64_t bytes_of(const ExtendedAttributes& attributes) {
  std::uint64_t bytes = 0;
  for (const auto& [name, value] : attributes) bytes += attribute_bytes(name, value);
  return bytes;
}

[[noreturn]] void refuse_kind(const Inode& inode, std::string_view path) {
  if (inode.attributes.kind != FileKind::kSymlink) {
    throw InputError(std::string(path) + " is a pipe, a socket or a device, and holds no data");
  }
  throw InputError(std::string(path) + " is a symbolic link; name the file that it leads to: " +
                   inode.attributes.target);
}

}  // namespace

InodeRecord new_inode(FileId id, const NewFile& file, const Inode* directory) {
  const bool is_directory = file.kind == FileKind::kDirectory;
  const bool is_link = file.kind == FileKind::kSymlink;
  InodeRecord inode{id,
                    file.kind,
                    is_link ? 0777 : file.mode.value_or(is_directory ? 0755 : 0644) & ALLPERMS,
                    file.owner.value_or(geteuid()),
                    file.group.value_or(getegid()),
                    timestamp_ns()};
  if (is_link) inode.target = file.target;
  inode.size = file.kind >= FileKind::kCharacterDevice ? file.device : inode.target.size();
  if (directory != nullptr && (directory->attributes.mode & S_ISGID) != 0) {
    inode.group = directory->attributes.group;
    if (is_directory) inode.mode |= S_ISGID;
  }
  return inode;
}

FileInfo FlashNames::stat(FilePath path) {
  const auto lock = volume_.lock();
  return describe(*catalog().find(path).inode);
}

std::vector<DirectoryEntry> FlashNames::list(FilePath path) {
  const auto lock = volume_.lock();
  const Inode* directory = catalog().find(path).inode;
  if (!directory->is_directory()) throw FileError(ENOTDIR, path.text);
  std::vector<DirectoryEntry> entries;
  entries.reserve(directory->children.size());
  for (const auto& [name, id] : directory->children)
    entries.push_back({name, describe(catalog().at(id))});
  return entries;
}

FileInfo FlashNames::make(FilePath path, const NewFile& file) {
  if (file.kind == FileKind::kSymlink && file.target.empty()) throw FileError(ENOENT, path.text);
  if (file.target.size() >= PATH_MAX) throw FileError(ENAMETOOLONG, path.text);
  if (file.device > kMaxFileBytes) throw FileError(EINVAL, path.text);
  const auto lock = volume_.lock_for_change();
  return create(file, catalog().locate(path), path.text).info();
}

void FlashNames::link(FilePath existing, FilePath path) {
  const auto lock = volume_.lock_for_change();
  const Inode& inode = *catalog().find(existing).inode;
  const Location place = catalog().locate(path);
  if (place.inode != nullptr) throw FileError(EEXIST, path.text);
  if (inode.is_directory()) throw FileError(EPERM, existing.text);
  if (inode.names == 0) throw FileError(ENOENT, existing.text);
  volume_.require_name_bytes(link_bytes(place.name), path.text);
  add_name(place, inode.id());
  mark_changed(inode.id());
}

std::string FlashNames::read_symlink(FilePath path) {
  const auto lock = volume_.lock();
  const InodeRecord* inode = &catalog().find(path).inode->attributes;
  if (inode->kind != FileKind::kSymlink) throw FileError(EINVAL, path.text);
  return inode->target;
}

void FlashNames::set_attributes(FilePath path, const AttributeChange& change) {
  const auto lock = volume_.lock_for_change();
  const Inode& old = *catalog().find(path).inode;
  const TimesRecord times{old.id(), change.accessed_ns.value_or(old.times.accessed_ns),
                          timestamp_ns()};
  InodeRecord inode = old.attributes;
  inode.mode = change.mode.value_or(inode.mode) & ALLPERMS;
  inode.owner = change.owner.value_or(inode.owner);
  inode.group = change.group.value_or(inode.group);
  inode.modified_ns = change.modified_ns.value_or(inode.modified_ns);
  volume_.log(inode);
  volume_.log(times);
}

ExtendedAttributes FlashNames::extended_attributes(FilePath path) {
  const auto lock = volume_.lock();
  return catalog().find(path).inode->extended;
}

void FlashNames::set_extended_attribute(FilePath path, std::string_view name,
                                        std::optional<std::string_view> value) {
  if (name.empty() || name.size() > kMaxNameBytes || name.find('\0') != std::string_view::npos) {
    throw FileError(ERANGE, path.text);
  }
  // An access control list that was stored and not enforced would promise what it cannot keep.
  if (name.starts_with("system.")) throw FileError(ENOTSUP, path.text);
  const auto lock = volume_.lock_for_change();
  const Inode& inode = *catalog().find(path).inode;
  const auto old = inode.extended.find(name);
  if (!value && old == inode.extended.end()) throw FileError(ENODATA, path.text);
  const std::uint64_t before = old != inode.extended.end() ? attribute_bytes(name, old->second) : 0;
  if (const std::uint64_t after = value ? attribute_bytes(name, *value) : 0; after > before) {
    if (bytes_of(inode.extended) + after - before > kMaxExtendedBytes) {
      throw FileError(ENOSPC, path.text);
    }
    volume_.require_name_bytes(after - before, path.text);
  }
  volume_.log(AttributeRecord{inode.id(), value.has_value(), std::string(name),
                              std::string(value.value_or(""))});
  mark_changed(inode.id());
}

void FlashNames::rename(FilePath from, FilePath to) {
  const auto lock = volume_.lock_for_change();
  const Location source = catalog().find(from);
  const Location target = catalog().locate(to);
  if (source.directory == nullptr || target.directory == nullptr) throw FileError(EBUSY, "/");
  if (source.inode == target.inode) return;
  for (FileId above = target.directory->id(); above != 0; above = catalog().at(above).parent) {
    if (above == source.inode->id()) throw FileError(EINVAL, to.text);
  }
  if (target.inode != nullptr) {
    if (source.inode->is_directory() != target.inode->is_directory()) {
      throw FileError(target.inode->is_directory() ? EISDIR : ENOTDIR, to.text);
    }
    if (!target.inode->children.empty()) throw FileError(ENOTEMPTY, to.text);
    remove(target);
  } else if (target.name.size() > source.name.size()) {
    volume_.require_name_bytes(target.name.size() - source.name.size(), to.text);
  }
  remove_name(source);
  add_name(target, source.inode->id());
}

void FlashNames::unlink(FilePath path) {
  const auto lock = volume_.lock_for_change();
  const Location place = catalog().find(path);
  if (place.inode->is_directory()) throw FileError(EISDIR, path.text);
  if (place.directory == nullptr) throw FileError(EINVAL, "only a name can be removed");
  remove(place);
}

void FlashNames::remove_directory(FilePath path) {
  const auto lock = volume_.lock_for_change();
  const Location place = catalog().find(path);
  if (place.directory == nullptr) throw FileError(EBUSY, path.text);
  if (!place.inode->is_directory()) throw FileError(ENOTDIR, path.text);
  if (!place.inode->children.empty()) throw FileError(ENOTEMPTY, path.text);
  remove(place);
}

void FlashNames::note_access(FileId file) {
  const auto lock = volume_.lock();
  if (catalog().inodes().contains(file)) volume_.note_access(file, timestamp_ns());
}

Space FlashNames::space() {
  const auto lock = volume_.lock();
  return volume_.space();
}

FileInfo FlashNames::open(FilePath path, OpenMode mode) {
  const auto lock = mode == OpenMode::kRead ? volume_.lock() : volume_.lock_for_change();
  const bool must_exist = mode == OpenMode::kRead || mode == OpenMode::kUpdate;
  const Location place = must_exist ? catalog().find(path) : catalog().locate(path);
  const Inode* inode = place.inode;
  if (inode == nullptr ? mode != OpenMode::kDraft : mode == OpenMode::kCreateNew) {
    inode = &create({}, place, path.text);
  } else if (inode != nullptr && inode->is_directory()) {
    throw FileError(EISDIR, path.text);
  } else if (mode == OpenMode::kDraft) {
    if (place.directory == nullptr) throw FileError(EINVAL, "a draft needs a name to take");
    const InodeRecord fresh = new_inode(catalog().next_id(), {}, place.directory);
    volume_.require_name_bytes(encoded_bytes(fresh) + link_bytes(place.name), path.text);
    volume_.log(fresh);
    inode = &catalog().at(fresh.id);
  } else if (inode->attributes.kind != FileKind::kFile) {
    refuse_kind(*inode, path.text);
  }
  Open& file = open_[inode->id()];
  ++file.opens;
  if (!file.draft) {
    file.base = path.base;
    file.path = path.text;
    file.draft = mode == OpenMode::kDraft;
  }
  return inode->info();
}

void FlashNames::close(FileId file) {
  const auto lock = volume_.lock();
  if (--opened(file).opens > 0) return;
  volume_.withdraw(opened(file).reserved.count());
  open_.erase(file);
  if (catalog().at(file).names == 0) volume_.log(DropRecord{file});
}

FileInfo FlashNames::stat(FileId file) {
  const auto lock = volume_.lock();
  return describe(catalog().at(file));
}

bool FlashNames::has_name(FileId file) {
  const auto lock = volume_.lock();
  return catalog().at(file).names != 0;
}

void FlashNames::publish(FileId draft, const Readers& readers) {
  const auto lock = volume_.lock_for_change();
  Open& file = opened(draft);
  if (!file.draft) throw FileError(EINVAL, "only a draft can be published");
  const Location place = catalog().locate(FilePath(file.base, file.path));
  InodeRecord inode = catalog().at(draft).attributes;
  if (place.inode == nullptr) {
    volume_.require_name_bytes(link_bytes(place.name), file.path);
    inode.group = readers.group.value_or(inode.group);
  } else if (place.inode->is_directory()) {
    throw FileError(EISDIR, file.path);
  } else if (place.inode->attributes.kind == FileKind::kFile) {
    take_after(*place.inode, inode, file.path);
  }
  inode.mode = readers.limit(inode.mode, inode.group);
  restate(inode, timestamp_ns());
  if (place.inode != nullptr) remove(place);
  add_name(place, draft);
  file.draft = false;
}

// New contents keep all that the old had besides, except what a write takes away: privileges.
void FlashNames::take_after(const Inode& replaced, InodeRecord& draft, std::string_view path) {
  if (!replaced.extended.empty()) volume_.require_name_bytes(bytes_of(replaced.extended), path);
  draft.mode = replaced.attributes.mode & ~std::uint32_t{S_ISUID | S_ISGID};
  draft.owner = replaced.attributes.owner;
  draft.group = replaced.attributes.group;
  for (const auto& [name, value] : replaced.extended) {
    if (name != "security.capability") volume_.log(AttributeRecord{draft.id, 1, name, value});
  }
}

void FlashNames::restate(const InodeRecord& attributes, std::int64_t changed_ns) {
  const Inode& inode = catalog().at(attributes.id);
  const TimesRecord times{inode.id(), inode.times.accessed_ns,
                          std::max(inode.times.changed_ns, changed_ns)};
  volume_.log(attributes);
  volume_.log(times);
}

FileInfo FlashNames::describe(const Inode& inode) const {
  FileInfo info = inode.info();
  const auto file = open_.find(info.id);
  if (file != open_.end()) info.stored_bytes += file->second.reserved.count() * kPageBytes;
  return info;
}

const Inode& FlashNames::create(const NewFile& file, const Location& place, std::string_view path) {
  if (place.inode != nullptr) throw FileError(EEXIST, path);
  const InodeRecord inode = new_inode(catalog().next_id(), file, place.directory);
  volume_.require_name_bytes(encoded_bytes(inode) + link_bytes(place.name), path);
  volume_.log(inode);
  add_name(place, inode.id);
  return catalog().at(inode.id);
}

void FlashNames::add_name(const Location& place, FileId id) {
  volume_.log(LinkRecord{place.directory->id(), place.name, id});
  mark_modified(*place.directory);
}

void FlashNames::remove_name(const Location& place) {
  volume_.log(UnlinkRecord{place.directory->id(), place.name});
  mark_modified(*place.directory);
  mark_changed(place.inode->id());
}

void FlashNames::remove(const Location& place) {
  remove_name(place);
  const FileId id = place.inode->id();
  if (place.inode->names == 0 && !open_.contains(id)) volume_.log(DropRecord{id});
}

void FlashNames::mark_changed(FileId id) {
  volume_.log(TimesRecord{id, catalog().at(id).times.accessed_ns, timestamp_ns()});
}

void FlashNames::mark_modified(const Inode& directory) {
  InodeRecord inode = directory.attributes;
  inode.modified_ns = timestamp_ns();
  restate(inode, inode.modified_ns);
}

}  // namespace omniflash::files
