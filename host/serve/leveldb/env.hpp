// Runs an unmodified LevelDB on a drive's files:
//
//   const auto env = omniflash::make_leveldb_env(drive.files());
//   options.env = env.get();
//
// A write with WriteOptions::sync is durable. Any other outlasts the death of this process, as on
// LevelDB's own Env, but perhaps not a crash of the host.
#pragma once

#include <leveldb/env.h>

#include <memory>

#include "host/runtime/cache/file_system.hpp"

namespace omniflash {

// `files` must run in wall time, since LevelDB has threads of its own, and must outlive the result.
std::unique_ptr<leveldb::Env> make_leveldb_env(FileSystem& files);

}  // namespace omniflash
