// Compound operations: reading a file, computing on it and writing the result in one request, on
// the host, on the device, or on both. Any thread of the clock may call any method.
//
// Files of any size stream through, and leave the caches as they were. The answer never depends on
// the placement. What the device fails, or does not finish in time, the host finishes. Against a
// concurrent write, an operation that only reads is atomic for each 2 MiB of its range.
//
// The open drive owns this object, and the caller each result. Bad input throws InputError, a
// file's failure FileError, and any other Error.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "host/kernels/knn.hpp"
#include "host/runtime/cache/file.hpp"
#include "host/runtime/compute/future.hpp"
#include "host/runtime/compute/options.hpp"
#include "host/runtime/compute/request.hpp"

namespace omniflash {

class Device;
namespace compute {
class Engine;
}

struct CrcResult : Report {
  std::uint32_t crc32c = 0;
  ByteRange range;  // what it covers
};

struct FrameResult : Report {
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
};

struct KnnResult : Report {
  KnnAnswer answer;
};

struct GrepResult : Report {
  std::uint64_t matches = 0;  // lines
};

struct KernelRun : Report {
  std::vector<std::uint32_t> values;  // each message's status value
};

// Writes to `file` from `offset` on. If the file is on the operation's own drive, output that the
// device makes does not cross the link.
Sink sink_to(File file, std::uint64_t offset = 0);

struct Lz4Source {
  File file;
  std::string name;                       // for messages
  std::span<const std::byte> dictionary;  // what `lz4 -D` was given, if anything
};

// The flags are grep's long options. With neither of the first two, the syntax is the basic one.
struct GrepRequest {
  std::vector<std::string> patterns;  // each line of each is one
  bool fixed_strings = false;
  bool extended_regexp = false;
  bool ignore_case = false;
  bool invert_match = false;
  bool count = false;  // there is then no output
  bool line_number = false;
};

struct KnnBase {
  File file;
  std::string name;  // for messages
  ByteRange rows;    // whole ones
  // A bit for each row, from the lowest of each byte. If any are given, only the set rows count.
  std::span<const std::uint8_t> mask;
  // For an index, whose rows have ids and lie list after list: how many each list has; where the
  // lists' centroids lie, as rows of float32; and how many of the nearest lists a query searches.
  std::span<const std::uint32_t> list_rows;
  std::uint64_t centroids_offset = 0;
  std::uint32_t probe = 0;
};

// Does what a kernel does for one message: fills `output`, and returns the status value. Several
// threads may call it at once.
using HostKernel = std::function<std::uint32_t(std::span<const std::byte> message,
                                               std::vector<std::byte>& output)>;

struct KernelStage {
  KernelId kernel;
  KernelParams params{};
};

// Any kernel. The range is cut into messages of `message_bytes`.
struct KernelRequest {
  KernelId kernel = KernelId::kFirstUser;
  KernelParams params{};
  std::uint32_t message_bytes = 64 << 10U;
  std::uint32_t output_capacity = 64 << 10U;  // for each message
  HostKernel on_host;                         // with one, the work is placed as any other is
  double host_gb_per_s = 1;                   // what `on_host` is charged in simulated time
  bool whole_lines = false;                   // each message but the last ends at a newline
  // Further kernels, each of which takes the output of the one before as it lies on the card. The
  // capacity is then each kernel's, and `on_host` stands for the whole chain.
  std::vector<KernelStage> then;
};

class Compute {
 public:
  // `device` is null when there is no card. It and the clock must outlive this object.
  Compute(Clock& clock, Device* device, const ComputeOptions& options = {});
  // No operation may be running.
  ~Compute();

  // read-CRC.
  CrcResult crc(const File& file, ByteRange range = {}, const RequestOptions& options = {});
  // read-CRC-write: atomically puts the range's CRC in the four bytes after it, little-endian.
  CrcResult crc_write(const File& file, ByteRange range, const RequestOptions& options = {});
  // append-CRC-write: atomically appends `data`, and then its CRC.
  CrcResult append_crc(const File& file, std::span<const std::byte> data,
                       const RequestOptions& options = {});

  // read-search: gives the lines that `LC_ALL=C grep -a` prints. A file of LZ4 frames is searched
  // as its content.
  GrepResult grep(const Lz4Source& source, const GrepRequest& request, const Sink& sink,
                  const RequestOptions& options = {});

  // read-compress-write: one standard LZ4 frame.
  FrameResult compress(const File& file, ByteRange range, const Sink& sink,
                       const RequestOptions& options = {});
  // read-decompress: any file of LZ4 frames. A fault throws InputError, perhaps after some output.
  FrameResult decompress(const Lz4Source& source, const Sink& sink,
                         const RequestOptions& options = {});

  // read-distance-nearestK. `queries` are dense rows of `shape.type`, or of float32 if
  // knn_ranks_floats(shape).
  KnnResult knn(const KnnBase& base, const KnnShape& shape, std::span<const std::byte> queries,
                const RequestOptions& options = {});

  // A kernel with no host version runs on the device, and throws Error if that fails. The
  // placement `host` is then refused.
  KernelRun run_kernel(const File& file, ByteRange range, const KernelRequest& request,
                       const Sink& sink, const RequestOptions& options = {});

  // What `auto` has measured, for recall() to give to a later Compute on the same drive and host.
  // There is nothing if `auto` has not been used. recall() passes over what makes no sense.
  std::vector<std::vector<double>> learned() const;
  void recall(const std::vector<std::vector<double>>& learned);

  // Runs any of the above without waiting for it, on copies of the arguments. What a span points
  // to must last until the operation ends.
  //
  //   Future<CrcResult> crc = compute.start(&Compute::crc, file, ByteRange{}, RequestOptions{});
  template <typename Result, typename... Parameters>
  Future<Result> start(Result (Compute::*operation)(Parameters...),
                       const std::decay_t<Parameters>&... arguments) {
    return {clock_, [this, operation, arguments...] { return (this->*operation)(arguments...); }};
  }

 private:
  Clock& clock_;
  std::unique_ptr<compute::Engine> engine_;
};

}  // namespace omniflash
