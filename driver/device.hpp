// The driver: commands to one device, from any thread of the clock.
//
// It has no thread of its own. Whichever thread waits first collects every completion, and wakes
// the others. Commands in flight together may run in any order, as in NVMe.
// An open drive owns its Device. A command that fails or times out throws DeviceError, and a range
// that no command can carry throws std::invalid_argument.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "driver/abi/command.hpp"
#include "driver/base/clock.hpp"
#include "driver/base/error.hpp"
#include "driver/card_memory.hpp"
#include "driver/transport.hpp"

namespace omniflash {

// The device failed a command, or did not complete it in time.
class DeviceError : public Error {
 public:
  DeviceError(const std::string& message, Status status, bool timed_out = false)
      : Error(message), status_(status), timed_out_(timed_out) {}

  Status status() const { return status_; }
  bool timed_out() const { return timed_out_; }

 private:
  Status status_;
  bool timed_out_;
};

struct DeviceOptions {
  unsigned queue_pairs = kQueuePairs;
  unsigned ring_entries = 128;
  Nanos timeout_ns = 30'000'000'000;  // from when a thread starts to wait; kNever for none
  Nanos command_work_ns = 0;          // host work charged for each command
};

struct PageRange {
  std::uint64_t first_page = 0;
  std::uint64_t pages = 0;
};

// One compound operation: see ComputeFields. The driver copies `segments` to the card.
struct Compound {
  KernelId kernel = KernelId::kCopy;
  KernelParams params{};
  std::span<const Segment> segments;
  CardRange output;
  bool checksum_output = false;
  bool verify_output = false;
  PlacementHandle handle = 0;  // of what it stores
};

struct Outcome {
  // The read was refused, since it would have missed its deadline.
  bool busy() const { return status == Status::kBusy; }
  // How long a read with a deadline was predicted to take.
  Nanos remaining_ns() const { return remaining_ns_of(result); }

  Status status = Status::kSuccess;
  std::uint32_t result = 0;  // the completion's
  ResultRecord record{};     // a compound operation's, unless the device refused the command
  Nanos submitted_at = 0;
  Nanos completed_at = 0;  // when the driver collected the completion
};

// "the kernel found its input corrupt" and so on, for messages.
const char* describe(KernelCode code);

class CommandQueues;
struct CommandState;
struct PlacementStatus;

// A command in flight, for one thread at a time. The card memory that it names must stay allocated
// until it has been waited for. The destructor waits if nobody has, and drops any error.
class Pending {
 public:
  Pending();
  Pending(Pending&& other) noexcept;
  Pending& operator=(Pending&& other) noexcept;
  ~Pending();

  explicit operator bool() const { return state_ != nullptr; }
  // Whether wait() would return or throw at once.
  bool ready();
  // Throws a DeviceError unless the command succeeded. Every wait empties this object.
  Outcome wait();
  // The same, but a read may also be busy, which costs no exception.
  Outcome wait_unless_busy();
  // The same, but a kernel's verdict on its parameters or its input is left to the caller.
  Outcome wait_for_kernel();
  // Throws a DeviceError only on a time-out, and leaves the status to the caller.
  Outcome wait_for_status();

 private:
  friend class Device;
  Pending(CommandQueues& queues, std::unique_ptr<CommandState> state);

  CommandQueues* queues_ = nullptr;
  std::unique_ptr<CommandState> state_;
};

class Device {
 public:
  // Resets and starts the device. The transport and the clock must outlive this object.
  Device(Transport& transport, Clock& clock, const DeviceOptions& options = {});
  ~Device();

  Transport& transport() const { return transport_; }
  Clock& clock() const { return clock_; }
  CardMemory& memory() { return memory_; }
  const Identity& identity() const { return identity_; }
  Counters counters();
  // Returns the length of the window in microseconds, which the drive may have chosen.
  std::uint32_t set_gc_window(const GcWindow& turns);
  // Both are for the tenant of `page`, and fail on a drive that has no placement handles.
  PlacementStatus placement(std::uint64_t page = 0);
  // The handle's next pages go to reclaim units that hold nothing yet.
  void update_handle(PlacementHandle handle, std::uint64_t page = 0);

  // A vendor command that reads or writes one page of records, as those of driver/tenancy.hpp do.
  // It leaves the status to the caller.
  Outcome exchange(Opcode opcode, std::span<std::byte, kPageBytes> page);

  // Commands submitted and not yet seen to complete.
  unsigned queue_length() const;
  // Whether a command that timed out has still not completed.
  bool stalled();

  // Between flash and card memory, at most kMaxTransferPages at a 64-byte boundary. Nothing crosses
  // the link. Like every start_, these wait only while all rings are full.
  Pending start_read(PageRange range, CardAddress data, Deadline deadline = {});
  Pending start_write(PageRange range, CardAddress data, PlacementHandle handle = 0);
  Pending start_flush();
  // At most 256 ranges, each of fewer than 2^32 pages.
  Pending start_trim(std::span<const PageRange> ranges);
  Pending start(const Compound& compound);

  // Between flash and host memory, through a buffer on the card: any number of whole pages.
  void read(std::uint64_t first_page, std::span<std::byte> target);
  void write(std::uint64_t first_page, std::span<const std::byte> source,
             PlacementHandle handle = 0);
  void flush() { start_flush().wait(); }
  // Any number of ranges, of any length.
  void trim(std::span<const PageRange> ranges);
  Outcome run(const Compound& compound) { return start(compound).wait(); }

 private:
  Pending start_transfer(const Command& command, std::uint64_t pages);
  Pending submit(const Command& command, std::unique_ptr<CommandState> state);
  template <typename Record>
  Record query(Opcode opcode, std::uint64_t page = 0);

  Transport& transport_;
  Clock& clock_;
  DeviceOptions options_;
  CardMemory memory_;
  std::unique_ptr<CommandQueues> queues_;
  Identity identity_{};
};

}  // namespace omniflash
