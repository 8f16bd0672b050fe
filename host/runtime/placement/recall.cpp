// What the placer has measured, as rows of numbers that outlast it.
//
// A row of the movers is a size class and a pace for each mover. A row of a kind of work is its
// kernel, its shape, a size class, its merging, and for each side its overhead and four paces. A
// pace is nanoseconds and bytes, which are zero if it was never measured.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "host/runtime/placement/placer.hpp"

namespace omniflash::placement {
namespace {

using Row = std::vector<double>;

constexpr std::size_t kMoversRow = 1 + 2 * kExecute;
constexpr std::size_t kKindRow = 1 + 4 + 1 + 2 + 2 * (1 + 2 * 4);
// All the rows then fit in the 4 KiB that a file system gives to a file's attributes.
constexpr std::size_t kMostRows = 16;

template <unsigned Memory>
void put(Row& row, const Pace<Memory>& pace) {
  row.insert(row.end(), {std::round(pace.mean_ns()), std::round(pace.mean_bytes())});
}

template <unsigned Memory>
void take(Row::const_iterator& next, Pace<Memory>& pace) {
  const auto time = static_cast<Nanos>(*next++);
  const auto bytes = static_cast<std::uint64_t>(*next++);
  if (bytes != 0) pace.add(time, bytes);
}

bool is_sound(const Row& row) {
  return std::ranges::all_of(row, [](double value) { return value >= 0 && value < 0x1p32; });
}

}  // namespace

std::vector<Row> Placer::learned() const {
  const std::lock_guard lock(*mutex_);
  std::vector<Row> rows;
  if (!has_decided_) return rows;
  for (unsigned size = 0; size < kSizeClasses; ++size) {
    const auto known = [&](const Mover& mover) { return mover.pace[size].known(); };
    if (std::ranges::none_of(movers_, known)) continue;
    Row& row = rows.emplace_back(Row{static_cast<double>(size)});
    for (const Mover& mover : movers_) put(row, mover.pace[size]);
  }
  std::vector<std::pair<WorkKind, std::shared_ptr<History>>> kinds(histories_.begin(),
                                                                   histories_.end());
  std::ranges::sort(kinds, std::greater(), [](const auto& it) { return it.second->last_asked; });
  for (const auto& [kind, history] : kinds) {
    for (unsigned size = 0; size < kSizeClasses && rows.size() < kMostRows; ++size) {
      const auto& sides = history->sizes[size];
      if (!sides[0].execute.known() && !sides[1].execute.known()) continue;
      Row& row = rows.emplace_back(Row{static_cast<double>(kind.kernel)});
      row.insert(row.end(), kind.shape.begin(), kind.shape.end());
      row.push_back(size);
      put(row, history->merging);
      for (const History::OnSide& side : sides) {
        row.push_back(std::round(side.overhead.value()));
        put(row, side.execute);
        for (const History::Route& route : side.from) put(row, route.core_time);
      }
    }
  }
  return rows;
}

void Placer::recall(const std::vector<Row>& rows) {
  // The oldest first, so that the kinds keep their order.
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (!is_sound(*row)) continue;
    auto next = row->begin();
    if (row->size() == kMoversRow && row->front() < kSizeClasses) {
      const auto size = static_cast<unsigned>(*next++);
      const std::lock_guard lock(*mutex_);
      for (Mover& mover : movers_) take(next, mover.pace[size]);
    } else if (row->size() == kKindRow && row->front() < 256 && (*row)[5] < kSizeClasses) {
      WorkKind kind{static_cast<KernelId>(static_cast<unsigned>(*next++))};
      for (std::uint32_t& word : kind.shape) word = static_cast<std::uint32_t>(*next++);
      const std::shared_ptr<History> known = history(kind);
      const std::lock_guard lock(*mutex_);
      auto& sides = known->sizes[static_cast<unsigned>(*next++)];
      take(next, known->merging);
      for (History::OnSide& side : sides) {
        const double overhead_ns = *next++;
        take(next, side.execute);
        if (side.execute.known()) side.overhead.add(overhead_ns);
        for (History::Route& route : side.from) take(next, route.core_time);
      }
    }
  }
}

}  // namespace omniflash::placement
