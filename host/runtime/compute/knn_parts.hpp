// The two ways in which the card takes part in a search, and how a base is cut up for them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "host/runtime/compute/compute.hpp"
#include "host/runtime/compute/knn_searches.hpp"

namespace omniflash::compute {

// Whole rows that lie together.
struct KnnRun {
  ByteRange range;
  std::uint64_t first_row = 0;
  std::span<const std::uint32_t> queries;  // those that it is searched for; empty for all
};

// The card rules rows out, and the host ranks the rest.
std::unique_ptr<Part> screened_part(const std::vector<KnnRun>& runs, Searches& searches,
                                    Clock& clock);

// The lists of an index that some query probes, in the file's order.
class ProbedLists {
 public:
  // `probes` are the lists of each of `queries` queries in turn, or none if all search every list.
  // Throws InputError if the lists do not fit the rows.
  ProbedLists(const KnnBase& base, ByteRange rows, std::uint64_t stride,
              std::span<const std::int64_t> probes, std::size_t queries);

  // Of the lists together.
  std::uint64_t bytes() const { return bytes_; }
  // How many queries search a row, on average.
  std::uint32_t queries_per_row() const;
  // The runs of the next part, or none. With `gather`, short lists share one.
  std::vector<KnnRun> next(std::uint64_t part_bytes, bool gather);

 private:
  std::uint64_t stride_;
  std::vector<std::uint32_t> queries_;  // of each run in turn
  std::vector<KnnRun> runs_;
  std::size_t next_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t query_bytes_ = 0;
};

}  // namespace omniflash::compute
