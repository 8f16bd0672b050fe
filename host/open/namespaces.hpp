// Making, listing and deleting the namespaces of an image.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/block/namespaces.hpp"

namespace omniflash {

struct NamespaceList {
  std::vector<block::Namespace> namespaces;
  std::uint64_t free_bytes = 0;  // the most that a new one could have
};

// Each returns the drive's state afterwards.
NamespaceList list_namespaces(const std::filesystem::path& image);
NamespaceList create_namespace(const std::filesystem::path& image, const std::string& name,
                               std::uint64_t bytes);
NamespaceList delete_namespace(const std::filesystem::path& image, const std::string& name);

}  // namespace omniflash
