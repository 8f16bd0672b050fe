// What a block front end serves: bytes at any offset and of any length, from any number of threads.
//
// A call that has returned is seen by every later one, and survives the death of the process.
// Calls in flight together take effect in any order, a page at a time, and never disturb bytes
// that they do not name. A write or trim that throws may have changed some of its own bytes.
// A failure throws Error. The open drive owns the device, and no call keeps a caller's buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>

#include "driver/abi/command.hpp"
#include "driver/base/error.hpp"

namespace omniflash::block {

class BlockDevice {
 public:
  virtual ~BlockDevice() = default;

  virtual std::uint64_t size_bytes() const = 0;
  virtual void read(std::uint64_t offset, std::span<std::byte> target) = 0;
  virtual void write(std::uint64_t offset, std::span<const std::byte> source) = 0;
  // Every byte of the range then reads as zero, so this serves for "write zeroes" too.
  virtual void trim(std::uint64_t offset, std::uint64_t bytes) = 0;
  // Makes every call that has returned as durable as the medium allows. Forced unit access is a
  // write or a trim, then this.
  virtual void flush() = 0;

  // A read that the device may refuse, if it would miss `deadline`. Returns how long it would have
  // taken if so, and `target` may then hold anything.
  virtual std::optional<Nanos> try_read(std::uint64_t offset, std::span<std::byte> target,
                                        Deadline /*deadline*/) {
    read(offset, target);
    return std::nullopt;
  }
  // How many placement handles a write at `offset` may name, with the default one. Zero if it has
  // none.
  virtual std::uint32_t placement_handles(std::uint64_t /*offset*/) { return 0; }
  // A write that names one. Any that the device does not have stands for the default.
  virtual void write_placed(std::uint64_t offset, std::span<const std::byte> source,
                            PlacementHandle /*handle*/) {
    write(offset, source);
  }
  // As Device's. One that collects no garbage returns 0.
  virtual std::uint32_t set_gc_window(const GcWindow& /*turns*/) { return 0; }
};

// A request that was refused before it reached the device.
class RequestError : public Error {
 public:
  RequestError(const std::string& message, int code) : Error(message), code_(code) {}

  int code() const { return code_; }

 private:
  int code_;
};

// The errno that a client should get for something that a BlockDevice threw.
int errno_of(const std::exception& error);

}  // namespace omniflash::block
