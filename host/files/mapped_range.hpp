// Some of a file's bytes where they lie in the kernel's page cache, which saves copying them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace omniflash {

using MappedUse = std::function<void(std::span<const std::byte> bytes)>;

// Calls `use` with the bytes, on this thread. Another process may change them meanwhile. If it cuts
// the file short, or the disk fails, they turn to zeros. The result is then false, as it is if they
// cannot be mapped, and the caller should read them instead.
//
// Such a loss arrives as SIGBUS. So this takes over that signal if it has its default action, and
// maps nothing in a program that handles or blocks it. Any other SIGBUS still ends the process.
bool use_mapped(int descriptor, std::uint64_t offset, std::uint64_t bytes, const MappedUse& use);

}  // namespace omniflash
