// LZ4 on all of the drive's engines at once.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "driver/abi/lz4.hpp"
#include "driver/base/error.hpp"
#include "sim/model/model_device.hpp"
#include "sim/rtl/raw_pair.hpp"
#include "sim/rtl/rtl_device.hpp"
#include "sim/rtl/shell_bench.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint32_t kEntries = 256;
constexpr std::size_t kInFlight = 16;
constexpr CardAddress kFirstRoom = RawPair<Board>::kAllPairsBytes;
// A command's room holds its result and its segment, and then these.
constexpr std::uint64_t kInputAt = kPageBytes;
constexpr std::uint64_t kOutputAt = kInputAt + kLz4BlockBytes + kPageBytes;
constexpr std::uint32_t kCapacity = 2 * kLz4BlockBytes + kPageBytes;
constexpr std::uint64_t kRoomBytes = kOutputAt + kCapacity;

template <typename Device>
Lz4Run run_on(bool compresses, bool verifies, const std::vector<std::string>& messages,
              const Overrides& overrides) {
  Card card(load_profile("smartssd", overrides),
            {.shared_bytes = pages_for(kFirstRoom + messages.size() * kRoomBytes) * kPageBytes});
  Controller controller(card);
  Device device(card, controller);
  const std::span<std::byte> memory = card.shared_memory();
  RawPair pair(device, memory, 0, kEntries);
  const auto add = [&](std::size_t index) {
    const CardAddress room = kFirstRoom + index * kRoomBytes;
    const std::string& input = messages[index];
    if (input.size() > kOutputAt - kInputAt) throw InputError("a block is larger than 64 KiB");
    const Segment segment{SegmentKind::kInput, static_cast<std::uint32_t>(input.size()),
                          room + kInputAt};
    std::memcpy(&memory[room + sizeof(ResultRecord)], &segment, sizeof segment);
    std::memcpy(&memory[segment.address], input.data(), input.size());
    Command command{compute_opcode(compresses ? KernelId::kLz4Compress : KernelId::kLz4Decompress)};
    command.compute = {.result = room,
                       .segments = room + sizeof(ResultRecord),
                       .output = room + kOutputAt,
                       .output_capacity = kCapacity,
                       .segment_count = 1,
                       .flags = verifies ? kVerifyOutput : std::uint16_t{0},
                       .params = lz4_decompress_params()};
    pair.add(command);
  };

  const Nanos began = device.now();
  for (std::size_t sent = 0, taken = 0; taken < messages.size(); ++taken) {
    for (; sent < std::min(taken + kInFlight, messages.size()); ++sent) add(sent);
    pair.ring();
    device.run_until(kNever, pair.bit());
    const auto completion = pair.take();
    if (!completion || status_of(*completion) != Status::kSuccess) {
      throw Error("the design failed an LZ4 command");
    }
    pair.release();
  }
  Lz4Run run{static_cast<std::uint64_t>(
      std::llround(static_cast<double>(device.now() - began) * card.profile().clock_mhz / 1000))};
  for (CardAddress room = kFirstRoom; run.outputs.size() < messages.size(); room += kRoomBytes) {
    ResultRecord result{};
    std::memcpy(&result, &memory[room], sizeof result);
    run.outputs.emplace_back(reinterpret_cast<const char*>(&memory[room + kOutputAt]),
                             result.output_bytes);
  }
  return run;
}

}  // namespace

Lz4Run lz4_commands(bool compresses, bool verifies, const std::vector<std::string>& messages,
                    const Overrides& overrides, bool on_model) {
  return on_model ? run_on<ModelDevice>(compresses, verifies, messages, overrides)
                  : run_on<RtlDevice>(compresses, verifies, messages, overrides);
}

}  // namespace omniflash::sim
