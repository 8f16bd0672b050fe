#include "host/bench/selftest.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "driver/registers.hpp"
#include "host/bench/known_answers.hpp"
#include "host/files/disk_file.hpp"
#include "host/open/block_drive.hpp"

namespace omniflash {
namespace {

using known_answers::Data;
using known_answers::expect_same;
using known_answers::noise;

constexpr std::uint64_t kSharedBytes = std::uint64_t{4} << 20U;
constexpr std::size_t kBatchBytes = 1U << 20U;

void check_registers(Transport& transport) {
  const auto expect = [&](std::uint32_t offset, std::uint32_t wanted) {
    const std::uint32_t found = transport.read_register(offset);
    if (found == wanted) return;
    throw Error(fmt::format("register {:#x} reads {:#x}, not {:#x}", offset, found, wanted));
  };
  expect(reg::kIdentity, reg::kMagic);
  for (const std::uint32_t pattern : {0xA5A5'5A5AU, 0x5A5A'A5A5U, 0U}) {
    transport.write_register(reg::submission_base(0), pattern);
    expect(reg::submission_base(0), pattern);
  }
}

void check_memory(Transport& transport) {
  const std::span<std::byte> memory = transport.memory();
  const Data pattern = noise(memory.size(), 6);
  std::ranges::copy(pattern, memory.begin());
  transport.to_device(0, memory.size());
  std::ranges::fill(memory, std::byte{0});
  transport.from_device(0, memory.size());
  expect_same(memory, pattern, "card memory");
}

// Unlike the directory store, this does not fall back on the page cache, which would hide a fault.
void check_peer_to_peer(Device& device, const std::filesystem::path& directory) {
  const auto require = [&](bool done, const char* step) {
    if (!done)
      throw Error(fmt::format("{}: {}: {}", directory.string(), step, std::strerror(errno)));
  };
  const FileDescriptor file(
      ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600));
  require(static_cast<bool>(file), "making a file with O_DIRECT");
  const CardBuffer source = device.memory().allocate(kBatchBytes);
  const CardBuffer target = device.memory().allocate(kBatchBytes);
  const Data data = noise(kBatchBytes, 7);
  std::ranges::copy(data, source.bytes().begin());
  source.to_device(0, kBatchBytes);
  const std::span<std::byte> window = device.transport().peer_memory();
  require(pwrite(file.get(), &window[source.address()], kBatchBytes, 0) == kBatchBytes,
          "writing from card memory");
  require(pread(file.get(), &window[target.address()], kBatchBytes, 0) == kBatchBytes,
          "reading into card memory");
  target.from_device(0, kBatchBytes);
  expect_same(target.bytes(), data, "the file");
}

class Selftest {
 public:
  explicit Selftest(const SelftestOptions& options) : options_(options) {
    BlockDriveOptions untouched{.backend = options.backend, .device = std::nullopt};
    untouched.backend.card.shared_bytes = kSharedBytes;
    try {
      drive_.emplace(options.profile, untouched);
    } catch (const NoFlashError&) {
      drive_.emplace(DriveProfile("smartssd"), untouched);
    } catch (const NoFixedLayoutError&) {
      // 180 MiB, since all of a card's NAND is cleared first.
      drive_.emplace(sim::load_profile("tlc-small", {"blocks_per_plane=24", "export_share=0.4"}),
                     untouched);
    }
  }

  SelftestReport run() {
    Transport& transport = drive_->backend().transport();
    check("registers", [&] { check_registers(transport); }, true);
    check("card memory", [&] { check_memory(transport); }, true);
    const DeviceOptions patience{.timeout_ns = options_.timeout_ns};
    check("queues", [&] { drive_->start_driver(patience); }, true);
    for (const auto& [name, function] : {std::pair{"copy", &known_answers::copy},
                                         {"crc32c", known_answers::crc32c},
                                         {"rain", known_answers::rain},
                                         {"lz4_compress", known_answers::lz4_compress},
                                         {"lz4_decompress", known_answers::lz4_decompress},
                                         {"xxh32", known_answers::xxh32},
                                         {"grep", known_answers::grep},
                                         {"knn_u8", known_answers::knn_u8},
                                         {"knn_f32", known_answers::knn_f32},
                                         {"knn_screen", known_answers::knn_screen}}) {
      check(name, [this, function = function] { function(drive_->device()); });
    }
    check_storage();
    const OpenCard* card = drive_->backend().real_card();
    return {card == nullptr ? "simulated" : card->info.address + ", " + card->info.platform,
            drive_->backend().profile().name, std::move(results_)};
  }

 private:
  void check_storage() {
    const sim::Profile& profile = drive_->backend().profile();
    const OpenCard* card = drive_->backend().real_card();
    if (profile.has_flash()) {
      check("flash",
            [&] { known_answers::flash(drive_->device(), profile.buffer_bytes / kPageBytes); });
    } else if (card != nullptr && !card->transport->peer_failure().empty()) {
      results_.push_back(
          {"peer-to-peer", "failed",
           fmt::format("XRT gave no such buffer ({}); enable it with `xrt-smi configure --p2p "
                       "enable`, or before XRT 2024.2 with `xbutil`",
                       card->transport->peer_failure())});
    } else if (drive_->backend().transport().peer_memory().empty()) {
      results_.push_back({"peer-to-peer", "skipped", "it is only in a SmartSSD's build"});
    } else if (options_.directory.empty()) {
      results_.push_back({"peer-to-peer", "skipped", "give a --directory on the card's own drive"});
    } else {
      check("peer-to-peer", [&] { check_peer_to_peer(drive_->device(), options_.directory); });
    }
  }

  void check(const char* name, const std::function<void()>& body, bool others_need_it = false) {
    if (!blocked_by_.empty()) {
      results_.push_back({name, "skipped", blocked_by_ + " failed"});
      return;
    }
    try {
      body();
      results_.push_back({name, "passed"});
    } catch (const Error& error) {
      results_.push_back({name, "failed", error.what()});
      if (const OpenCard* card = drive_->backend().real_card()) {
        results_.back().registers = card->transport->registers();
      }
      const auto* of_device = dynamic_cast<const DeviceError*>(&error);
      if (others_need_it || (of_device != nullptr && of_device->timed_out())) blocked_by_ = name;
    }
  }

  const SelftestOptions& options_;
  std::optional<BlockDrive> drive_;
  std::vector<CheckResult> results_;
  std::string blocked_by_;
};

}  // namespace

SelftestReport selftest(const SelftestOptions& options) { return Selftest(options).run(); }

}  // namespace omniflash
