#include "host/runtime/compute/grep_parts.hpp"

#include <algorithm>
#include <utility>

namespace omniflash::compute {

class Grepping::TextPart final : public Part {
 public:
  TextPart(ByteRange range, Grepping& whole) : Part(range), whole_(whole) {}

  bool reads_in_place() const override { return true; }

  Nanos run_on_host(Bytes input) override {
    found_.clear();
    return whole_.search_on_host(input, found_);
  }

  std::vector<DeviceCall> device_calls() const override {
    DeviceCall call = whole_.call_for(bytes());
    call.input = {0, bytes()};
    return {call};
  }

  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) override {
    return whole_.take(results[0], found_);
  }

  void commit() override { whole_.join(std::exchange(found_, {})); }

 private:
  Grepping& whole_;
  std::vector<grep::Findings> found_;
};

// On the card its blocks are decoded in one round, and searched where they lie in the next.
class Grepping::PackedPart final : public BlocksPart {
 public:
  PackedPart(std::vector<lz4::Block> blocks, OpenFrame& open, Grepping& whole)
      : BlocksPart(std::move(blocks), open, Wanted::kOnCard), whole_(whole) {}

  Nanos run_on_host(Bytes input) override {
    const Nanos decoding = BlocksPart::run_on_host(input);
    return decoding + search_contents();
  }

  std::vector<DeviceCall> next_calls(std::span<DeviceResult> results) override {
    if (std::exchange(decoded_, true) || !take_contents(results)) return {};
    std::vector<CardRange> texts;
    std::uint64_t text_bytes = 0;
    for (const DeviceResult& content : contents_) {
      if (!content.kept) return {};
      if (content.bytes != 0) texts.push_back({content.kept.address(), content.bytes});
      text_bytes += content.bytes;
    }
    DeviceCall call = whole_.call_for(text_bytes);
    call.resident = std::move(texts);
    searched_ = true;
    return {call};
  }

  // If card memory was short, some of the content has come to the host.
  bool take_results(std::span<DeviceResult> results, const std::function<Bytes()>&) override {
    if (searched_) return whole_.take(results[0], found_);
    if (contents_.empty()) return false;
    whole_.engine_.clock().charge(search_contents());
    return true;
  }

  void commit() override {
    BlocksPart::commit();
    whole_.join(std::exchange(found_, {}));
  }

 private:
  Nanos search_contents() {
    Nanos work = 0;
    for (const DeviceResult& content : contents_) {
      Bytes text = content.output;
      if (content.kept) {
        content.kept.from_device(0, content.bytes);
        crossed_link(content.bytes);
        text = content.kept.bytes().first(content.bytes);
      }
      work += whole_.search_on_host(text, found_);
    }
    return work;
  }

  Grepping& whole_;
  bool decoded_ = false;
  bool searched_ = false;
  std::vector<grep::Findings> found_;
};

std::unique_ptr<Part> Grepping::text_part(ByteRange range) {
  return std::make_unique<TextPart>(range, *this);
}

std::unique_ptr<Part> Grepping::blocks_part(std::vector<lz4::Block> blocks, OpenFrame& open) {
  return std::make_unique<PackedPart>(std::move(blocks), open, *this);
}

void Grepping::add_on_host(Bytes text) {
  std::vector<grep::Findings> found;
  engine_.clock().charge(search_on_host(text, found));
  join(found);
}

void Grepping::finish(GrepResult& result) {
  output_.add(joiner_.finish());
  result.matches = joiner_.selected();
  result.link_bytes += output_.link_bytes();
}

Nanos Grepping::search_on_host(Bytes text, std::vector<grep::Findings>& found) const {
  const grep::Findings& findings = found.emplace_back(search_.on_host(text));
  const Calibration& calibration = engine_.options().calibration;
  return work_for(text.size(), host_gb_per_s_) +
         static_cast<Nanos>(static_cast<double>(findings.selected) * calibration.grep_line_ns);
}

DeviceCall Grepping::call_for(std::uint64_t text_bytes) const {
  return {.kernel = KernelId::kGrep,
          .params = search_.params(),
          .input = {0, 0},
          .prefix = std::as_bytes(std::span(&search_.filter().table, 1)),
          .output_capacity = search_.output_capacity(text_bytes)};
}

bool Grepping::take(const DeviceResult& result, std::vector<grep::Findings>& found) const {
  if (result.status.code != KernelCode::kOk) return false;
  std::optional<grep::Findings> findings = search_.from_card(result.output, result.status.value);
  if (!findings) return false;
  const Calibration& calibration = engine_.options().calibration;
  const double confirming_ns = static_cast<double>(result.output.size()) / host_gb_per_s_ +
                               static_cast<double>(findings->selected) * calibration.grep_line_ns;
  engine_.clock().charge(search_.filter().exact ? work_for(result.output.size(), calibration.copy)
                                                : static_cast<Nanos>(confirming_ns));
  found.push_back(std::move(*findings));
  return true;
}

void Grepping::join(const std::vector<grep::Findings>& found) {
  for (const grep::Findings& findings : found) {
    const Bytes printed = joiner_.add(findings);
    engine_.clock().charge(work_for(printed.size(), engine_.options().calibration.copy));
    output_.add(printed);
  }
}

}  // namespace omniflash::compute
