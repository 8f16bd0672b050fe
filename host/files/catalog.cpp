#include "host/files/catalog.hpp"

#include "host/files/path.hpp"

namespace omniflash::files {
namespace {

constexpr std::uint64_t kMaxFilePages = kMaxFileBytes / kPageBytes;

bool is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameBytes && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

}  // namespace

FileInfo Inode::info() const {
  return {.id = attributes.id,
          .kind = attributes.kind,
          .size = attributes.size,
          .stored_bytes = extents.pages() * kPageBytes,
          .mode = attributes.mode,
          .owner = attributes.owner,
          .group = attributes.group,
          .modified_ns = attributes.modified_ns};
}

void Catalog::apply(const Record& record, std::vector<PageRange>& freed) {
  std::visit([this](const auto& held) { apply_one(held); }, record);
  freed.insert(freed.end(), freed_.begin(), freed_.end());
  freed_.clear();
}

void Catalog::apply_one(const InodeRecord& record) {
  if (record.id < kRootId || record.id >= kMaxFileBytes || record.size > kMaxFileBytes ||
      record.kind < FileKind::kFile || record.kind > FileKind::kSymlink) {
    throw_damaged("an inode has an impossible field");
  }
  const auto [entry, added] = inodes_.try_emplace(record.id);
  if (!added) name_bytes_ -= encoded_bytes(change(record.id, record.kind).attributes);
  entry->second.attributes = record;
  name_bytes_ += encoded_bytes(record);
  next_id_ = std::max(next_id_, record.id + 1);
}

void Catalog::apply_one(const LinkRecord& record) {
  Inode& directory = change(record.directory, FileKind::kDirectory);
  Inode& inode = change(record.id, at(record.id).attributes.kind);
  if (inode.parent != 0 || record.id == kRootId || !is_valid_name(record.name) ||
      !directory.children.emplace(record.name, record.id).second) {
    throw_damaged("a name is invalid or given twice");
  }
  inode.parent = record.directory;
  name_bytes_ += encoded_bytes(record);
}

void Catalog::apply_one(const UnlinkRecord& record) {
  const auto entry = change(record.directory, FileKind::kDirectory).children.extract(record.name);
  if (!entry) throw_damaged("a name is removed that does not exist");
  inodes_.at(entry.mapped()).parent = 0;
  name_bytes_ -= encoded_bytes(LinkRecord{.name = record.name});
}

void Catalog::apply_one(const ExtentRecord& record) {
  ExtentMap& extents = change(record.id, FileKind::kFile).extents;
  if (record.pages == 0 || record.pages > kMaxFilePages || record.flash_page > kMaxFilePages ||
      record.first_page > kMaxFilePages - record.pages) {
    throw_damaged("an extent has an impossible field");
  }
  const ExtentMap::Stretch there = extents.at(record.first_page, record.pages);
  if (there.flash_page || there.pages < record.pages)
    throw_damaged("two extents of a file overlap");
  extents.insert(record.first_page, {record.flash_page, record.pages});
}

void Catalog::apply_one(const CutRecord& record) {
  change(record.id, FileKind::kFile).extents.cut(record.first_page, freed_);
}

void Catalog::apply_one(const DropRecord& record) {
  Inode& inode = change(record.id, at(record.id).attributes.kind);
  if (inode.parent != 0 || record.id == kRootId || !inode.children.empty()) {
    throw_damaged("an inode is freed while it is in use");
  }
  inode.extents.cut(0, freed_);
  name_bytes_ -= encoded_bytes(inode.attributes);
  inodes_.erase(record.id);
}

void Catalog::apply_one(const UseRecord& record) { in_use_ = record.in_use != 0; }

std::vector<std::byte> Catalog::snapshot() const {
  std::vector<std::byte> out;
  encode(UseRecord{in_use_}, out);
  for (const auto& [id, inode] : inodes_) encode(inode.attributes, out);
  for (const auto& [id, inode] : inodes_) {
    for (const auto& [name, child] : inode.children) encode(LinkRecord{id, name, child}, out);
    for (const auto& [page, flash] : inode.extents.extents()) {
      encode(ExtentRecord{id, page, flash.pages, flash.first_page}, out);
    }
  }
  return out;
}

const Inode& Catalog::at(FileId id) const {
  const auto found = inodes_.find(id);
  if (found == inodes_.end()) throw_damaged("a record names an inode that does not exist");
  return found->second;
}

Inode& Catalog::change(FileId id, FileKind kind) {
  if (at(id).attributes.kind != kind) throw_damaged("a record names the wrong kind of inode");
  return inodes_.at(id);
}

Location Catalog::locate(std::string_view path) const {
  Location place{.inode = &at(kRootId)};
  for (const std::string_view name : split_path(path)) {
    if (place.inode == nullptr) throw FileError(ENOENT, path);
    if (!place.inode->is_directory()) throw FileError(ENOTDIR, path);
    const auto& children = place.inode->children;
    const auto child = children.find(name);
    place = {place.inode, std::string(name),
             child != children.end() ? &at(child->second) : nullptr};
  }
  return place;
}

Location Catalog::find(std::string_view path) const {
  Location place = locate(path);
  if (place.inode == nullptr) throw FileError(ENOENT, path);
  return place;
}

}  // namespace omniflash::files
