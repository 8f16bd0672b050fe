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
  const bool is_special = attributes.kind > FileKind::kSymlink;
  return {.id = attributes.id,
          .kind = attributes.kind,
          .size = is_special ? 0 : attributes.size,
          .stored_bytes = extents.pages() * kPageBytes,
          .mode = attributes.mode,
          .owner = attributes.owner,
          .group = attributes.group,
          .modified_ns = attributes.modified_ns,
          .accessed_ns = times.accessed_ns,
          .changed_ns = times.changed_ns,
          .links = is_directory() ? 2 + subdirectories : names,
          .device = is_special ? attributes.size : 0};
}

void Catalog::apply(const Record& record, std::vector<PageRange>& freed) {
  std::visit([this](const auto& held) { apply_one(held); }, record);
  freed.insert(freed.end(), freed_.begin(), freed_.end());
  freed_.clear();
}

void Catalog::apply_one(const InodeRecord& record) {
  if (record.id < kRootId || record.id >= kMaxFileBytes || record.size > kMaxFileBytes ||
      record.kind < FileKind::kFile || record.kind > FileKind::kBlockDevice) {
    throw_damaged("an inode has an impossible field");
  }
  const auto [entry, added] = inodes_.try_emplace(record.id);
  if (!added) name_bytes_ -= encoded_bytes(change(record.id, record.kind).attributes);
  entry->second.attributes = record;
  entry->second.times = {record.id, record.modified_ns, record.modified_ns};
  name_bytes_ += encoded_bytes(record);
  next_id_ = std::max(next_id_, record.id + 1);
}

void Catalog::apply_one(const LinkRecord& record) {
  Inode& directory = change(record.directory, FileKind::kDirectory);
  Inode& inode = change(record.id);
  if (inode.parent != 0 || record.id == kRootId || !is_valid_name(record.name) ||
      !directory.children.emplace(record.name, record.id).second) {
    throw_damaged("a name is invalid or given twice");
  }
  ++inode.names;
  if (inode.is_directory()) {
    inode.parent = record.directory;
    ++directory.subdirectories;
  }
  name_bytes_ += encoded_bytes(record);
}

void Catalog::apply_one(const UnlinkRecord& record) {
  Inode& directory = change(record.directory, FileKind::kDirectory);
  const auto entry = directory.children.extract(record.name);
  if (!entry) throw_damaged("a name is removed that does not exist");
  Inode& inode = change(entry.mapped());
  --inode.names;
  inode.parent = 0;
  if (inode.is_directory()) --directory.subdirectories;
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
  change(record.id, FileKind::kFile).extents.erase(record.first_page, kMaxFilePages, freed_);
}

void Catalog::apply_one(const DropRecord& record) {
  Inode& inode = change(record.id);
  if (inode.names != 0 || record.id == kRootId || !inode.children.empty()) {
    throw_damaged("an inode is freed while it is in use");
  }
  inode.extents.erase(0, kMaxFilePages, freed_);
  for (const auto& [name, value] : inode.extended) name_bytes_ -= attribute_bytes(name, value);
  name_bytes_ -= encoded_bytes(inode.attributes);
  inodes_.erase(record.id);
}

void Catalog::apply_one(const UseRecord& record) { in_use_ = record.in_use != 0; }

void Catalog::apply_one(const TimesRecord& record) { change(record.id).times = record; }

void Catalog::apply_one(const AttributeRecord& record) {
  ExtendedAttributes& extended = change(record.id).extended;
  if (const auto old = extended.extract(record.name)) {
    name_bytes_ -= attribute_bytes(old.key(), old.mapped());
  }
  if (record.present == 0) return;
  extended.emplace(record.name, record.value);
  name_bytes_ += encoded_bytes(record);
}

void Catalog::apply_one(const PunchRecord& record) {
  if (record.pages > kMaxFilePages || record.first_page > kMaxFilePages - record.pages) {
    throw_damaged("a hole has an impossible field");
  }
  change(record.id, FileKind::kFile)
      .extents.erase(record.first_page, record.first_page + record.pages, freed_);
}

std::vector<std::byte> Catalog::snapshot(std::uint64_t max_bytes) const {
  std::vector<std::byte> out;
  encode(UseRecord{in_use_}, out);
  for (const auto& [id, inode] : inodes_) encode(inode.attributes, out);
  for (const auto& [id, inode] : inodes_) {
    for (const auto& [name, child] : inode.children) encode(LinkRecord{id, name, child}, out);
    for (const auto& [name, value] : inode.extended)
      encode(AttributeRecord{id, 1, name, value}, out);
    for (const ExtentMap::Extent& extent : inode.extents.all()) {
      encode(ExtentRecord{id, extent.first_page, extent.flash.pages, extent.flash.first_page}, out);
    }
  }
  for (const auto& [id, inode] : inodes_) {
    const bool fits = out.size() + encoded_bytes(inode.times) <= max_bytes;
    if (fits && !inode.has_plain_times()) encode(inode.times, out);
  }
  return out;
}

const Inode& Catalog::at(FileId id) const {
  const auto found = inodes_.find(id);
  if (found == inodes_.end()) throw_damaged("a record names an inode that does not exist");
  return found->second;
}

Inode& Catalog::change(FileId id) { return change(id, at(id).attributes.kind); }

Inode& Catalog::change(FileId id, FileKind kind) {
  if (at(id).attributes.kind != kind) throw_damaged("a record names the wrong kind of inode");
  return inodes_.at(id);
}

Location Catalog::locate(FilePath path) const {
  const auto base = inodes_.find(path.base != 0 ? path.base : kRootId);
  if (base == inodes_.end()) throw FileError(ENOENT, path.text);
  Location place{.inode = &base->second};
  for (const std::string_view name : split_path(path.text)) {
    if (place.inode == nullptr) throw FileError(ENOENT, path.text);
    if (!place.inode->is_directory()) throw FileError(ENOTDIR, path.text);
    const auto& children = place.inode->children;
    const auto child = children.find(name);
    place = {place.inode, std::string(name),
             child != children.end() ? &at(child->second) : nullptr};
  }
  return place;
}

Location Catalog::find(FilePath path) const {
  Location place = locate(path);
  if (place.inode == nullptr) throw FileError(ENOENT, path.text);
  return place;
}

}  // namespace omniflash::files
