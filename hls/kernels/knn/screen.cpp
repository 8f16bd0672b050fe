#include "hls/kernels/knn/screen.hpp"

#include "hls/kernels/knn/fixed_point.hpp"

namespace omniflash {
namespace kernels {
namespace {

using Step = std::int16_t[kKnnScreenLanes];

constexpr unsigned kRowsPerBeat = 8 * kBeatBytes;

constexpr KnnType type_of(const KernelParams& params) {
  return static_cast<KnnType>(params.word[3] & kKnnScreenTypeMask);
}

template <unsigned Bytes>
std::uint64_t unsigned_at(const KnnPiece& piece, unsigned first) {
#pragma HLS INLINE
  std::uint64_t value = 0;
  for (unsigned byte = 0; byte < Bytes; ++byte) {
#pragma HLS UNROLL
    value |= std::uint64_t{piece[first + byte]} << (8 * byte);
  }
  return value;
}

template <unsigned Bytes>
std::int64_t signed_at(const KnnPiece& piece, unsigned first) {
#pragma HLS INLINE
  constexpr std::uint64_t kSign = std::uint64_t{1} << (8 * Bytes - 1);
  return static_cast<std::int64_t>((unsigned_at<Bytes>(piece, first) ^ kSign) - kSign);
}

std::uint32_t element(const KnnPiece& piece, unsigned bytes, unsigned lane) {
#pragma HLS INLINE
  if (bytes == 1) return piece[lane];
  return bytes == 2 ? unsigned_at<2>(piece, 2 * lane) : unsigned_at<4>(piece, 4 * lane);
}

// No value of a row is -32768, so two products fit 32 bits.
std::int64_t dot(const Step& row, const Step& other) {
#pragma HLS INLINE
  std::int64_t sum = 0;
  for (unsigned lane = 0; lane < kKnnScreenLanes; lane += 2) {
#pragma HLS UNROLL
    sum += row[lane] * other[lane] + row[lane + 1] * other[lane + 1];
  }
  return sum;
}

}  // namespace

void KnnScreen::run(KernelPorts& ports) {
  const KernelParams params = ports.params.read();
  KnnRowReader reader;
  Beat bits = {};
  std::uint32_t rows = 0;
  bool ok = knn_screen_can_start(params) && load(params, ports.in, reader);
  while (ok && !reader.at_end(ports.in)) {
#pragma HLS LOOP_TRIPCOUNT avg = 2048
    ok = add_row(params, ports.in, reader);
    if (!ok) break;
    bits.data[rows % kRowsPerBeat / 8] |= (passes(params) ? 1U : 0U) << (rows % 8);
    if (++rows % kRowsPerBeat == 0) {
      bits.keep = keep_first(kBeatBytes);
      ports.out.write(bits);
      bits = {};
    }
  }
  reader.discard_rest(ports.in);
  bits.keep = keep_first((rows % kRowsPerBeat + 7) / 8);
  bits.last = true;
  ports.out.write(bits);
  ports.status.write({ok ? KernelCode::kOk : KernelCode::kBadParams, ok ? rows : 0});
}

bool KnnScreen::load(const KernelParams& params, BeatStream& in, KnnRowReader& reader) {
  KnnPiece piece;
  for (unsigned query = 0; query < kKnnScreenQueries && query < params.word[2]; ++query) {
#pragma HLS PIPELINE II = 1
    if (!reader.take(in, sizeof(KnnScreenBound), piece)) return false;
    offsets_[query] = signed_at<kKnnScreenOffsetBits / 8>(piece, 0);
    slopes_[query] = signed_at<kKnnScreenSlopeBits / 8>(piece, sizeof(std::int64_t));
  }
  for (unsigned query = 0; query < kKnnScreenQueries && query < params.word[2]; ++query) {
    for (unsigned step = 0; step < kMaxSteps && step < knn_screen_steps(params.word[0]); ++step) {
#pragma HLS PIPELINE II = 1
      if (!reader.take(in, kKnnScreenStepBytes, piece)) return false;
      for (unsigned lane = 0; lane < kKnnScreenLanes; ++lane) {
#pragma HLS UNROLL
        queries_[step][query][lane] = static_cast<std::int16_t>(signed_at<2>(piece, 2 * lane));
      }
    }
  }
  return true;
}

bool KnnScreen::add_row(const KernelParams& params, BeatStream& in, KnnRowReader& reader) {
  KnnPiece piece;
  wild_ = false;
  if ((params.word[3] & kKnnScreenRowHeaders) != 0) {
    if (!reader.take(in, kKnnRowHeaderBytes, piece)) return false;
    wild_ = (params.word[3] & kKnnScreenRowIds) == 0 &&
            unsigned_at<kKnnRowHeaderBytes>(piece, 0) != params.word[0];
  }
  for (unsigned step = 0; step < kMaxSteps && step * kKnnScreenLanes < params.word[0]; ++step) {
#pragma HLS PIPELINE II = 1
    const unsigned rest = params.word[0] - step * kKnnScreenLanes;
    const unsigned values = rest < kKnnScreenLanes ? rest : kKnnScreenLanes;
    if (!reader.take(in, values * knn_element_bytes(type_of(params)), piece)) return false;
    add_step(params, step, piece);
  }
  return true;
}

void KnnScreen::add_step(const KernelParams& params, unsigned step, const KnnPiece& piece) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable = queries_ complete dim = 2
#pragma HLS ARRAY_RESHAPE variable = queries_ complete dim = 3
#pragma HLS ARRAY_PARTITION variable = dots_ complete
  const KnnType type = type_of(params);
  Step row;
  for (unsigned lane = 0; lane < kKnnScreenLanes; ++lane) {
#pragma HLS UNROLL
    const KnnUnpacked value = knn_unpack(type, element(piece, knn_element_bytes(type), lane));
    wild_ = wild_ || value.exponent > params.word[1];
    row[lane] = knn_fixed(value, params.word[1]);
  }
  norm_ = (step == 0 ? 0 : norm_) + dot(row, row);
  for (unsigned query = 0; query < kKnnScreenQueries && query < params.word[2]; ++query) {
#pragma HLS UNROLL
    dots_[query] = (step == 0 ? 0 : dots_[query]) + dot(row, queries_[step][query]);
  }
}

bool KnnScreen::passes(const KernelParams& params) const {
  const std::int64_t root = knn_whole_root(norm_);
  const std::int64_t half = (params.word[3] & kKnnScreenL2) != 0 ? norm_ >> 1U : 0;
  bool any = wild_;
  for (unsigned query = 0; query < kKnnScreenQueries && query < params.word[2]; ++query) {
#pragma HLS UNROLL factor = 8
    any = any || dots_[query] >= slopes_[query] * root + offsets_[query] + half;
  }
  return any;
}

}  // namespace kernels
}  // namespace omniflash
