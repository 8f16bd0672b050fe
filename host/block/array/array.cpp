#include "host/block/array/array.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <utility>

namespace omniflash::array {
namespace {

// Of each drive, in one step of a rebuild or a check. Writes to those rows wait for the step.
constexpr std::uint64_t kPagesPerStep = 256;
constexpr Nanos kSecondNs = 1'000'000'000;
// The most work that a power cut costs a rebuild.
constexpr Nanos kSaveEveryNs = kSecondNs / 4;
constexpr Page kZeros{};

}  // namespace

Array::Array(Clock& clock, Assembly assembly, Options options)
    : clock_(clock),
      options_(std::move(options)),
      workers_(clock, options_.threads),
      roster_(clock, workers_, assembly, options_),
      turns_(clock, roster_, options_.windows),
      stripes_(clock, workers_, roster_, turns_, options_),
      layout_(stripes_.layout()),
      mutex_(clock.make_mutex()),
      changed_(clock.make_condition()),
      rebuild_step_(stripes_per_step()) {
  if (assembly.superblock.dirty != 0) stripes_.recover();
  if (assembly.spare) admit(*assembly.spare, roster_.vacate());
  in_background(&Array::tend_turns);
  in_background(&Array::rebuild_some);
}

Array::~Array() { stop_background(); }

void Array::require_inside(std::uint64_t offset, std::uint64_t bytes, int code) const {
  if (offset <= size_bytes() && bytes <= size_bytes() - offset) return;
  throw block::RequestError(fmt::format("{} bytes at offset {} reach past the array's {} bytes",
                                        bytes, offset, size_bytes()),
                            code);
}

// Calls `part(band, at, offset in the page, bytes)` for each page that is covered in part, and
// `whole(band, at)` for the bands of the rest, all at once. `at` counts from `offset`.
template <typename Part, typename Whole>
void Array::each_piece(std::uint64_t offset, std::uint64_t bytes, Part part, Whole whole) {
  struct Piece {
    Band band;
    std::uint64_t start;
    std::uint64_t part_bytes;
  };
  std::vector<Piece> pieces;
  const auto add_part = [&](std::uint64_t start, std::uint64_t count) {
    layout_.each_band(start / kPageBytes, pages_for(count),
                      [&](const Band& band) { pieces.push_back({band, start, count}); });
  };
  const std::uint64_t head = std::min(bytes, pages_for(offset) * kPageBytes - offset);
  const std::uint64_t tail = (bytes - head) % kPageBytes;
  add_part(offset, head);
  layout_.each_band(pages_for(offset), (bytes - head) / kPageBytes, [&](const Band& band) {
    pieces.push_back({band, layout_.array_page(band, band.first_column) * kPageBytes, 0});
  });
  add_part(offset + bytes - tail, tail);
  workers_.for_each(pieces.size(), [&](std::size_t i) {
    const auto& [band, start, count] = pieces[i];
    count == 0 ? whole(band, start - offset)
               : part(band, start - offset, start % kPageBytes, count);
  });
}

void Array::read(std::uint64_t offset, std::span<std::byte> target) {
  require_inside(offset, target.size(), EINVAL);
  each_piece(
      offset, target.size(),
      [&](const Band& band, std::size_t at, std::size_t in_page, std::size_t count) {
        Page page;
        stripes_.read(band, page);
        std::memcpy(&target[at], &page[in_page], count);
      },
      [&](const Band& band, std::size_t at) { stripes_.read(band, target.subspan(at)); });
}

void Array::write(std::uint64_t offset, std::span<const std::byte> source) {
  require_inside(offset, source.size(), ENOSPC);
  each_piece(
      offset, source.size(),
      [&](const Band& band, std::size_t at, std::size_t in_page, std::size_t count) {
        stripes_.patch(band, in_page, source.subspan(at, count));
      },
      [&](const Band& band, std::size_t at) { stripes_.write(band, source.subspan(at)); });
}

void Array::trim(std::uint64_t offset, std::uint64_t bytes) {
  require_inside(offset, bytes, ENOSPC);
  const std::uint64_t stripe_bytes = layout_.stripe_pages() * kPageBytes;
  const std::uint64_t first = (offset + stripe_bytes - 1) / stripe_bytes;
  const std::uint64_t end = (offset + bytes) / stripe_bytes;
  if (first >= end) return clear(offset, bytes);
  clear(offset, first * stripe_bytes - offset);
  stripes_.trim(first, end);
  clear(end * stripe_bytes, offset + bytes - end * stripe_bytes);
}

// Less than a stripe changes its parity as a write does.
void Array::clear(std::uint64_t offset, std::uint64_t bytes) {
  each_piece(
      offset, bytes,
      [&](const Band& band, std::size_t, std::size_t in_page, std::size_t count) {
        stripes_.patch(band, in_page, std::span(kZeros).first(count));
      },
      [&](const Band& band, std::size_t) { stripes_.write(band, {}); });
}

Status Array::status() const {
  Status status = roster_.status();
  status.counts = stripes_.counts();
  status.window_us = turns_.window_us();
  const std::lock_guard lock(*mutex_);
  if (status.superblock.rebuilding != 0) status.rebuild_failure = rebuild_failure_;
  return status;
}

void Array::fail(unsigned position) {
  if (position >= layout_.drives) {
    throw InputError(
        fmt::format("there is no member {}; they run from 0 to {}", position, layout_.drives - 1));
  }
  roster_.fail(position);
  stripes_.exclusively([] {});
}

void Array::replace(const std::function<Disk()>& open) {
  const unsigned position = roster_.vacate();
  stripes_.exclusively([] {});  // so that no request still has the old drive, which may be this one
  const Disk drive = open();
  require_spare(drive, roster_.status().superblock, options_.scan_progress);
  admit(drive, position);
}

// Whatever the drive's log holds must be gone before the drive is a member.
void Array::admit(const Disk& drive, unsigned position) {
  try {
    drive.blocks->trim(0, drive.blocks->size_bytes());
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", drive.name, error.what()));
  }
  stripes_.exclusively([&] { roster_.admit(position, drive); });
  const std::lock_guard lock(*mutex_);
  ++admissions_;
  rebuild_failure_.clear();
  changed_->notify_all();
}

std::uint64_t Array::stripes_per_step() const {
  return std::max<std::uint64_t>(kPagesPerStep / layout_.chunk_pages, 1);
}

std::uint64_t Array::check(bool repair, const Progress& progress) {
  std::uint64_t wrong = 0;
  for (std::uint64_t first = 0; first < layout_.stripes; first += stripes_per_step()) {
    if (roster_.view()->absent(layout_.stripes) != 0) {
      throw InputError("parity can be checked only with every member present and rebuilt");
    }
    progress(static_cast<double>(first) / static_cast<double>(layout_.stripes));
    wrong += stripes_.check(first, std::min(stripes_per_step(), layout_.stripes - first), repair);
  }
  return wrong;
}

void Array::close() {
  stop_background();
  stripes_.exclusively([&] { roster_.close(); });
}

// Calls `step` again at the time that it returns, or when a member is admitted.
void Array::in_background(Nanos (Array::*step)()) {
  threads_.push_back(clock_.spawn([this, step] {
    std::unique_lock lock(*mutex_);
    while (!stopping_) {
      const std::uint64_t seen = admissions_;
      lock.unlock();
      const Nanos next = (this->*step)();  // throws only once the array has stopped
      lock.lock();
      while (!stopping_ && admissions_ == seen && clock_.now() < next) {
        changed_->wait_until(*mutex_, next);
      }
    }
  }));
}

void Array::stop_background() {
  {
    const std::lock_guard lock(*mutex_);
    stopping_ = true;
    changed_->notify_all();
  }
  threads_.clear();
}

// A stripe that cannot be read holds the rebuild up, since going on would make up its data.
Nanos Array::rebuild_some() {
  if (roster_.view()->rebuilding == 0) return kNever;
  const Nanos began = clock_.now();
  const std::uint64_t step = rebuild_step_;
  std::string failure;
  try {
    stripes_.rebuild(step, began >= save_at_);
    if (began >= save_at_) save_at_ = began + kSaveEveryNs;
    rebuild_step_ = std::min(2 * step, stripes_per_step());
  } catch (const Error& error) {
    rebuild_step_ = 1;
    if (step != 1) return began;
    const std::uint64_t bytes = layout_.stripe_pages() * kPageBytes;
    failure = fmt::format("{}; it goes on once the {} bytes at offset {} are written or trimmed",
                          error.what(), bytes, roster_.view()->rebuilt_stripes * bytes);
  }
  std::unique_lock lock(*mutex_);
  const bool news = std::exchange(rebuild_failure_, failure) != failure;
  lock.unlock();
  if (!failure.empty()) {
    if (news) options_.warn("the rebuild is held up: " + failure);
    return clock_.now() + kSecondNs;
  }
  const auto view = roster_.view();
  if (view->missing != 0) return kNever;
  const std::uint64_t done = view->rebuilding == 0 ? layout_.stripes : view->rebuilt_stripes;
  options_.rebuild_progress(static_cast<double>(done) / static_cast<double>(layout_.stripes));
  const std::uint64_t rate = options_.rebuild_bytes_per_s;
  return rate == 0 ? began : began + step * layout_.chunk_pages * kPageBytes * kSecondNs / rate;
}

}  // namespace omniflash::array
