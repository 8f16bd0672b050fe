#include "hls/kernels/knn/knn.hpp"

#include <cstring>

namespace omniflash {
namespace kernels {
namespace {

constexpr unsigned kMaxRowBeats = kKnnMaxDimension * sizeof(float) / kBeatBytes;
constexpr unsigned kEntriesPerBeat = kBeatBytes / sizeof(KnnEntry);

constexpr unsigned piece_bytes(unsigned vector_bytes, unsigned beat) {
  const unsigned rest = vector_bytes - beat * kBeatBytes;
  return rest < kBeatBytes ? rest : kBeatBytes;
}

void put_entry(Beat& beat, unsigned place, const KnnEntry& entry) {
#pragma HLS INLINE
  const std::uint64_t rest = entry.row | std::uint64_t{entry.query} << 32U;
  for (unsigned byte = 0; byte < 8; ++byte) {
#pragma HLS UNROLL
    const unsigned at = place * sizeof entry + byte;
    beat.data[at] = static_cast<std::uint8_t>(static_cast<std::uint64_t>(entry.key) >> (8 * byte));
    beat.data[at + 8] = static_cast<std::uint8_t>(rest >> (8 * byte));
  }
}

}  // namespace

template <typename Scorer>
void Knn<Scorer>::run(KernelPorts& ports) {
  const KernelParams params = ports.params.read();
  KnnRowReader reader;
  bool ok = (params.word[3] & kKnnResume) != 0 ? suspended_ : start(params, ports.in, reader);
  activity_ = {shape_, queries_, rows_, 0, {}};
  while (ok && !reader.at_end(ports.in)) {
#pragma HLS LOOP_TRIPCOUNT avg = 16384
    ok = scan_row(ports.in, reader);
  }
  reader.discard_rest(ports.in);
  activity_.rows = rows_ - activity_.rows_before;
  suspended_ = ok && (params.word[3] & kKnnSuspend) != 0;

  KernelStatus status = {KernelCode::kOk, rows_};
  if (!ok) {
    status = {KernelCode::kBadParams, 0};
  } else if (!suspended_ && has_bad_row_) {
    status = {KernelCode::kCorruptInput, bad_row_};
  }
  if (status.code == KernelCode::kOk && !suspended_ && rows_ != 0) {
    write_lists(ports.out);
  } else {
    ports.out.write(Beat{{}, 0, true});
  }
  ports.status.write(status);
}

template <typename Scorer>
bool Knn<Scorer>::start(const KernelParams& params, BeatStream& in, KnnRowReader& reader) {
  if (!knn_can_start(params)) return false;
  shape_ = knn_shape(Scorer::kKernel, params);
  queries_ = params.word[2];
  rows_ = 0;
  has_bad_row_ = false;
  const unsigned bytes = knn_vector_bytes(shape_);
  for (unsigned query = 0; query < kKnnMaxQueries && query < queries_; ++query) {
    for (unsigned beat = 0; beat < kMaxRowBeats && beat * kBeatBytes < bytes; ++beat) {
#pragma HLS PIPELINE II = 1
      KnnPiece piece;
      if (!reader.take(in, piece_bytes(bytes, beat), piece)) return false;
      scorer_.load(shape_, query, beat, piece);
    }
  }
  return true;
}

template <typename Scorer>
bool Knn<Scorer>::scan_row(BeatStream& in, KnnRowReader& reader) {
  KnnPiece piece;
  if (shape_.row_headers) {
    if (!reader.take(in, kKnnRowHeaderBytes, piece)) return false;
    std::uint32_t dimension = 0;
    std::memcpy(&dimension, piece, sizeof dimension);
    if (dimension != shape_.dimension) note_bad_row();
  }
  const unsigned bytes = knn_vector_bytes(shape_);
  for (unsigned beat = 0; beat < kMaxRowBeats && beat * kBeatBytes < bytes; ++beat) {
#pragma HLS PIPELINE II = 1
    if (!reader.take(in, piece_bytes(bytes, beat), piece)) return false;
    scorer_.add(shape_, queries_, beat, (beat + 1) * kBeatBytes >= bytes, piece);
  }
  for (unsigned query = 0; query < kKnnMaxQueries && query < queries_; ++query) {
#pragma HLS UNROLL
    if (!scorer_.is_finite(query)) note_bad_row();
    offer(query, scorer_.key(shape_.metric, query));
  }
  ++rows_;
  return true;
}

// Rows come in order, so passing only strictly worse keys leaves a tie to the lower row.
template <typename Scorer>
void Knn<Scorer>::offer(unsigned query, std::int64_t key) {
#pragma HLS ARRAY_PARTITION variable = lists_ complete dim = 1
  Neighbour(&list)[kKnnMaxK] = lists_[query];
  unsigned place = listed();
  if (place == shape_.k) {
    if (key >= list[place - 1].key) return;
    --place;
  }
  for (; place > 0 && key < list[place - 1].key; --place) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = 127
    list[place] = list[place - 1];
  }
  list[place] = {key, rows_};
  ++activity_.insertions[query];
}

template <typename Scorer>
void Knn<Scorer>::note_bad_row() {
  if (!has_bad_row_) bad_row_ = rows_;
  has_bad_row_ = true;
}

template <typename Scorer>
void Knn<Scorer>::write_lists(BeatStream& out) const {
  Beat beat = {};
  unsigned filled = 0;
  for (unsigned query = 0; query < kKnnMaxQueries && query < queries_; ++query) {
    for (unsigned place = 0; place < kKnnMaxK && place < listed(); ++place) {
#pragma HLS PIPELINE II = 1
      const KnnEntry entry = {lists_[query][place].key, lists_[query][place].row, query};
      put_entry(beat, filled, entry);
      beat.keep = keep_first(++filled * sizeof entry);
      beat.last = query + 1 == queries_ && place + 1 == listed();
      if (filled == kEntriesPerBeat || beat.last) {
        out.write(beat);
        filled = 0;
      }
    }
  }
}

template class Knn<KnnIntScorer>;
template class Knn<KnnFloatScorer>;

}  // namespace kernels
}  // namespace omniflash
