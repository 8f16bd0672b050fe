// Where an operation's output goes, in order: to any sink, or to a file of the operation's own
// drive, in which case what the device made never crosses the link.
#pragma once

#include <memory>
#include <vector>

#include "host/runtime/cache/file.hpp"
#include "host/runtime/compute/operation.hpp"

namespace omniflash::compute {

// What sink_to returns.
struct FileSink {
  void operator()(Bytes bytes) const;

  File file;
  std::shared_ptr<std::uint64_t> next;  // offset
};

class Output {
 public:
  // `sink` must outlive this object.
  Output(Device* device, const Sink& sink);

  // Whether results should stay in card memory. Any thread may ask.
  bool on_card() const { return file_ != nullptr; }
  std::uint64_t bytes() const { return bytes_; }
  // What the host writes to a file counts at once, though it may wait in the cache.
  std::uint64_t link_bytes() const { return link_bytes_; }

  void add(Bytes bytes);
  void add(DeviceResult result);
  // Writes what has been held back to make a batch.
  void flush();

 private:
  // Bytes on the card, or with no buffer the next of `from_host_`.
  struct Held {
    CardBuffer buffer;
    std::uint64_t bytes;
  };

  void hold(Held held);
  bool write_on_card();
  void write_through_host();

  Device* device_;
  const Sink& sink_;
  const FileSink* file_;
  std::shared_ptr<void> keeps_card_;
  std::uint64_t bytes_ = 0;
  std::uint64_t link_bytes_ = 0;
  std::vector<Held> held_;
  std::uint64_t held_bytes_ = 0;
  std::vector<std::byte> from_host_;
};

}  // namespace omniflash::compute
