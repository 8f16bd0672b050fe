#pragma once

#include <fuse.h>

namespace omniflash::mount {

// The kernel's requests, as calls on the FileSystem that is libfuse's private data.
const fuse_operations& operations();

}  // namespace omniflash::mount
