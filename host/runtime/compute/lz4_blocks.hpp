// The blocks of an LZ4 file as parts, for the operations that read its content. The host walks the
// frames' headers, and either side decodes and checks the blocks.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "host/kernels/lz4_frame_decoder.hpp"
#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/engine.hpp"

namespace omniflash::compute {

// Checks a frame's content, in order and wherever it lies, and then passes it on.
class OpenFrame {
 public:
  using Checked = std::function<void(DeviceResult content)>;

  OpenFrame(const lz4::Frame& frame, Engine& engine, Report& report, Checked checked);

  const lz4::Frame& frame() const { return frame_; }
  Engine& engine() const { return engine_; }

  void add(DeviceResult content);
  void finish(const lz4::FrameEnd& end);

 private:
  // Content on the card, which one command sums.
  struct Batch {
    std::vector<DeviceResult> contents;
    std::uint64_t bytes = 0;
    CardBuffer buffer;  // the sum, and then the bytes that the last one left over
    Pending command;    // empty if the host has summed them
  };

  void start_sum();
  void finish_sum();
  void check_all();
  void send(Batch& batch);
  void receive(Batch& batch);
  void fall_back(Batch& batch, const DeviceError& error);
  void sum_on_host(Bytes content);

  const lz4::Frame& frame_;
  Engine& engine_;
  Report& report_;
  Checked checked_;
  lz4::ContentCheck check_;
  Batch held_;
  std::optional<Batch> summing_;  // meanwhile this thread reads headers and launches parts
};

// Its commit() gives the frame each block's content.
class BlocksPart : public Part {
 public:
  BlocksPart(std::vector<lz4::Block> blocks, OpenFrame& open, Wanted wanted);

  std::uint64_t footprint() const override;
  Nanos run_on_host(Bytes input) override;
  std::vector<DeviceCall> device_calls() const override;
  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>& input) override;
  void commit() override;

 protected:
  // Of the results of device_calls(). False leaves it to the host to say what is wrong.
  bool take_contents(std::span<DeviceResult> results);

  std::vector<DeviceResult> contents_;

 private:
  std::vector<lz4::Block> blocks_;
  OpenFrame& open_;
  Wanted wanted_;
};

struct ContentUse {
  const char* verb;  // for notes, as in "decompressed"
  placement::WorkKind kind;
  placement::AssumedCost assumed;
  std::uint64_t part_bytes;  // of content, unless one block holds more
  std::function<std::unique_ptr<Part>(std::vector<lz4::Block>, OpenFrame&)> make_part;
  OpenFrame::Checked checked;
  // Takes the content of a frame that only the host can decode.
  lz4::Write on_host;
  bool into_file = false;  // on the card's own drive
};

void read_frames(Engine& engine, const Lz4Source& source, const ContentUse& use,
                 const RequestOptions& options, Report& report);

}  // namespace omniflash::compute
