// One file of a cache that threads and processes share. Whoever opens it first fills it, while the
// others wait. It ends with a checksum, so one that was left unfinished or is damaged counts as
// empty.
#pragma once

#include <xxhash.h>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace omniflash {

// Each method throws Error if the file cannot be written or read.
class CacheEntry {
 public:
  // Calls `waiting` now and then while another holds the entry. With no folder, or one that cannot
  // be written, the entry is a temporary file.
  CacheEntry(const std::filesystem::path& folder, const std::string& key,
             const std::function<void()>& waiting);

  bool is_whole() const { return whole_; }
  // Until it is whole.
  void write(std::span<const std::byte> bytes);
  void seal();
  // Once it is whole, in the order written.
  void read(std::span<std::byte> bytes);

 private:
  bool check();
  void open_for_reading();
  void require(bool holds) const;

  std::string name_ = "a temporary file";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> sum_{XXH3_createState(),
                                                                       &XXH3_freeState};
  bool whole_ = false;
};

}  // namespace omniflash
