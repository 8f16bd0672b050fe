// YCSB's core workloads on LevelDB, in wall time. Every value that is read is checked.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "host/runtime/cache/file_system.hpp"

namespace omniflash {

struct YcsbOptions {
  std::uint64_t records = 0;
  std::uint64_t operations = 0;  // of each workload
  std::uint32_t value_bytes = 1000;
  unsigned threads = 1;
  std::uint64_t seed = 0;
};

struct YcsbResult {
  std::uint64_t reads = 0;
  std::uint64_t updates = 0;
  std::uint64_t inserts = 0;
  std::uint64_t scans = 0;
  std::uint64_t read_modify_writes = 0;
  Nanos elapsed_ns = 0;
  Nanos p50_ns = 0;
  Nanos p99_ns = 0;
};

class Ycsb {
 public:
  // Makes a database in the directory `name` of `files`, or with null of the host's file system.
  Ycsb(FileSystem* files, const std::string& name, const YcsbOptions& options);
  ~Ycsb();

  YcsbResult load();
  // 'A' to 'F'. Throws Error on a missing record or a wrong value.
  YcsbResult run(char workload);
  // Closes the database, which must happen before `files` closes.
  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace omniflash
