// Carries out the commands of I/O queues on one namespace. Thread-safe.
#pragma once

#include <atomic>
#include <string>

#include "host/nvme/target/handles.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

class Window;
struct Request;

// The most that one checksum command covers.
constexpr std::uint32_t kMaxChecksumBytes = 256 << 20U;

// Since the target started.
struct Tally {
  std::atomic<std::uint64_t> reads;
  std::atomic<std::uint64_t> writes;
  std::atomic<std::uint64_t> read_pages;
  std::atomic<std::uint64_t> written_pages;
};

class Namespace {
 public:
  // `served` must outlive it.
  Namespace(const Served& served, block::Namespace space)
      : served_(served), space_(std::move(space)), handles_(served, space_) {}

  std::uint32_t id() const { return space_.id; }
  std::uint32_t tenant() const { return space_.tenant; }
  const std::string& name() const { return space_.name; }
  std::uint64_t pages() const { return space_.pages; }
  Uuid uuid() const;
  const Tally& tally() const { return tally_; }
  Handles& handles() { return handles_; }
  const Handles& handles() const { return handles_; }

  // Sets the request's status and result, and may block. `window` is the host's, if it has one.
  // Returns what to log if the drive failed, and nothing if the command was done or was at fault.
  std::string execute(Request& request, Window* window);
  // The same for an admin command that has only to wait for a flush.
  std::string flush(Request& request);
  static bool ends_with_flush(const Request& request);

 private:
  void run(Request& request, Window* window, block::BlockDevice& blocks);
  void transfer(Request& request, block::BlockDevice& blocks);
  void deallocate(const Request& request, block::BlockDevice& blocks);
  std::uint32_t checksum(const Request& request, block::BlockDevice& blocks);
  void run_kernel(Request& request);
  void run_in_window(Request& request, Window& window);
  void admit(const Request& request, Work work) const;
  void require_inside(std::uint64_t first_page, std::uint64_t count) const;
  Device& device() const;

  const Served& served_;
  block::Namespace space_;
  Handles handles_;
  Tally tally_;
};

}  // namespace omniflash::nvme
