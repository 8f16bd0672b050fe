// Which rows of an index a search reads, and for which queries.
#include <fmt/core.h>

#include <algorithm>

#include "host/runtime/compute/knn_parts.hpp"

namespace omniflash::compute {

ProbedLists::ProbedLists(const KnnBase& base, ByteRange rows, std::uint64_t stride,
                         std::span<const std::uint32_t> probes, std::size_t queries)
    : stride_(stride) {
  constexpr std::size_t kMostLists = 1U << 20U;
  if (base.list_rows.size() > kMostLists) {
    throw InputError(fmt::format("{}: an index has at most {} lists", base.name, kMostLists));
  }
  queries_.resize(base.list_rows.size());
  for (std::size_t at = 0; at < probes.size(); ++at) {
    if (probes[at] >= queries_.size()) {
      throw InputError(fmt::format("{}: has no list {}", base.name, probes[at]));
    }
    const auto query = static_cast<std::uint32_t>(at / (probes.size() / queries));
    std::vector<std::uint32_t>& asking = queries_[probes[at]];
    if (asking.empty() || asking.back() != query) asking.push_back(query);
  }
  std::uint64_t offset = rows.offset;
  for (std::size_t list = 0; list < queries_.size(); ++list) {
    const std::uint64_t bytes = base.list_rows[list] * stride;
    if (bytes != 0 && !queries_[list].empty()) {
      runs_.push_back({{offset, bytes}, 0, queries_[list]});
      bytes_ += bytes;
      query_bytes_ += bytes * queries_[list].size();
    }
    offset += bytes;
  }
  if (offset != rows.offset + rows.bytes) {
    throw InputError(fmt::format("{}: its lists do not add up to its rows", base.name));
  }
}

std::uint32_t ProbedLists::queries_per_row() const {
  return bytes_ == 0 ? 1 : (query_bytes_ + bytes_ / 2) / bytes_;
}

std::vector<KnnRun> ProbedLists::next(std::uint64_t part_bytes, bool gather) {
  if (next_ == runs_.size()) return {};
  // A long list is cut into parts of equal size.
  ByteRange& rest = runs_[next_].range;
  if (rest.bytes > part_bytes) {
    const std::uint64_t parts = (rest.bytes + part_bytes - 1) / part_bytes;
    KnnRun run = runs_[next_];
    run.range.bytes = (rest.bytes / stride_ + parts - 1) / parts * stride_;
    rest = {rest.offset + run.range.bytes, rest.bytes - run.range.bytes};
    return {run};
  }
  std::vector<KnnRun> runs{runs_[next_++]};
  std::uint64_t bytes = runs.front().range.bytes;
  while (gather && next_ < runs_.size() && runs.size() < Part::kMostRuns) {
    bytes += runs_[next_].range.bytes;
    if (bytes > std::min(part_bytes, Part::kMostBytesInRuns)) break;
    runs.push_back(runs_[next_++]);
  }
  return runs;
}

}  // namespace omniflash::compute
