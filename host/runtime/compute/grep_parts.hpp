// The parts of a search through text: plain, or in the blocks of an LZ4 frame.
#pragma once

#include <memory>
#include <vector>

#include "host/kernels/grep/search.hpp"
#include "host/runtime/compute/lz4_blocks.hpp"
#include "host/runtime/compute/output.hpp"

namespace omniflash::compute {

// What the parts of one search share.
class Grepping {
 public:
  Grepping(const grep::Search& search, double host_gb_per_s, Engine& engine, const Sink& sink)
      : search_(search), host_gb_per_s_(host_gb_per_s), engine_(engine), output_(nullptr, sink) {}

  std::unique_ptr<Part> text_part(ByteRange range);
  std::unique_ptr<Part> blocks_part(std::vector<lz4::Block> blocks, OpenFrame& open);
  // For text that comes in order, on the operation's thread.
  void add_on_host(Bytes text);
  void finish(GrepResult& result);

 private:
  class TextPart;
  class PackedPart;

  Nanos search_on_host(Bytes text, std::vector<grep::Findings>& found) const;
  DeviceCall call_for(std::uint64_t text_bytes) const;
  bool take(const DeviceResult& result, std::vector<grep::Findings>& found) const;
  void join(const std::vector<grep::Findings>& found);

  const grep::Search& search_;
  double host_gb_per_s_;
  Engine& engine_;
  Output output_;
  grep::Joiner joiner_{search_};
};

}  // namespace omniflash::compute
