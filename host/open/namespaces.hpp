// Making, listing, renaming and deleting the namespaces of an image.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/block/tenants.hpp"

namespace omniflash {

struct ListedNamespace : block::Namespace, block::Resources {};

struct NamespaceList {
  std::vector<ListedNamespace> namespaces;
  // The most that a new one could have: with no isolation, and by name with each that the drive
  // has.
  std::uint64_t free_bytes = 0;
  std::map<std::string, std::uint64_t> free_bytes_with;
  std::uint32_t swaps = 0;
};

// Each returns the drive's state afterwards.
NamespaceList list_namespaces(const std::filesystem::path& image);
NamespaceList create_namespace(const std::filesystem::path& image, const std::string& name,
                               std::uint64_t bytes, Isolation isolation = Isolation::kNone);
NamespaceList delete_namespace(const std::filesystem::path& image, const std::string& name);
NamespaceList rename_namespace(const std::filesystem::path& image, const std::string& name,
                               const std::string& new_name);

}  // namespace omniflash
