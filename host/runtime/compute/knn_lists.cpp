// Which rows of an index a search reads, and for which queries.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/runtime/compute/knn_parts.hpp"

namespace omniflash::compute {

ProbedLists::ProbedLists(const KnnBase& base, ByteRange rows, std::uint64_t stride,
                         std::span<const std::int64_t> probes, std::size_t queries)
    : stride_(stride) {
  const std::span<const std::uint32_t> lists = base.list_rows;
  std::size_t passed = 0;
  std::uint64_t rows_before = 0;
  const auto pass_to = [&](std::size_t list) {
    rows_before = std::accumulate(lists.begin() + passed, lists.begin() + list, rows_before);
    passed = list;
  };
  const auto add = [&](std::size_t list, std::span<const std::uint32_t> asking) {
    pass_to(list);
    const std::uint64_t bytes = lists[list] * stride;
    if (bytes != 0) runs_.push_back({{rows.offset + rows_before * stride, bytes}, 0, asking});
    bytes_ += bytes;
    query_bytes_ += bytes * (asking.empty() ? queries : asking.size());
  };

  std::vector<std::pair<std::uint32_t, std::uint32_t>> asked(probes.size());  // a list, by a query
  for (std::size_t at = 0; at < probes.size(); ++at) {
    asked[at] = {probes[at], at / (probes.size() / queries)};
  }
  std::ranges::sort(asked);
  queries_.resize(asked.size());
  for (std::size_t first = 0, at = 0; at < asked.size(); ++at) {
    queries_[at] = asked[at].second;
    if (at + 1 < asked.size() && asked[at + 1].first == asked[at].first) continue;
    add(asked[at].first, std::span(queries_).subspan(first, at + 1 - first));
    first = at + 1;
  }
  for (std::size_t list = 0; probes.empty() && list < lists.size(); ++list) add(list, {});
  pass_to(lists.size());
  if (rows_before != rows.bytes / stride) {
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
