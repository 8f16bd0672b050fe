// What `omniflash serve` runs for NVMe over Fabrics: a drive or an array, and the target for it.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "host/block/priority_queues.hpp"
#include "host/block/recorder.hpp"
#include "host/nvme/target/target.hpp"
#include "host/serve/export.hpp"

namespace omniflash {

class NvmeServer {
 public:
  // Opens the drives and listens. A lone image may hold files, or be an array's member.
  NvmeServer(ServeOptions options, const nvme::TargetSettings& settings,
             const std::filesystem::path& record, double background_share);

  const nvme::Target& target() const { return *target_; }
  // Serves until the descriptor `stop` is readable, and then syncs the images. Call it once.
  void run(int stop);

 private:
  nvme::Served describe();
  nvme::Wear wear();

  ServeOptions options_;
  PacerOptions pacing_;
  Export drive_;
  std::optional<block::Recorder> recorder_;
  std::optional<block::PriorityQueues> queues_;
  std::unique_ptr<nvme::Target> target_;
};

}  // namespace omniflash
