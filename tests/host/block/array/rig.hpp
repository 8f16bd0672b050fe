// An array over drives in memory that lose power together, and a model of what it may hold.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "host/block/array/array.hpp"
#include "sim/clock/sim_clock.hpp"

namespace omniflash::array::test {

using Bytes = std::vector<std::byte>;

// Requests take random times, and their pages land one at a time in any order.
struct Power {
  void pause() { clock.sleep_until(clock.now() + random() % 20'000); }
  bool off() const { return pages_left == 0; }

  sim::SimClock clock;
  std::mt19937_64 random{1};
  std::uint64_t pages_left = kNever;  // to be changed before the cut
  bool caches_writes = false;         // until a flush, as the host's disk under an image does
};

class RamDrive final : public block::BlockDevice {
 public:
  RamDrive(Power& power, std::size_t pages) : bytes(pages * kPageBytes), power_(&power) {}

  std::uint64_t size_bytes() const override { return bytes.size(); }
  void flush() override {
    require_alive();
    ++flushes;
    if (!power_->caches_writes) return;
    const std::uint64_t covered = changes_;
    power_->pause();
    require_alive();
    unflushed_.erase(unflushed_.begin(), unflushed_.lower_bound(covered));
  }
  // Each page goes back to one of the contents that it has had since the last flush.
  void crash() {
    std::map<std::uint64_t, std::vector<const Page*>> older;
    for (const auto& [number, change] : unflushed_) older[change.first].push_back(&change.second);
    for (const auto& [page, contents] : older) {
      const std::size_t chosen = power_->random() % (contents.size() + 1);
      if (chosen == contents.size()) continue;
      std::ranges::copy(*contents[chosen], &bytes[page * kPageBytes]);
      mapped.insert(page);
    }
    unflushed_.clear();
  }
  void read(std::uint64_t offset, std::span<std::byte> target) override {
    power_->clock.sleep_until(busy_until);
    power_->pause();
    require_alive();
    const auto bad = unreadable.lower_bound(offset / kPageBytes);
    if (bad != unreadable.end() && *bad < pages_for(offset + target.size()))
      throw Error("bad page");
    std::memcpy(target.data(), &bytes.at(offset), target.size());
    read_pages += pages_for(target.size());
  }
  std::optional<Nanos> try_read(std::uint64_t offset, std::span<std::byte> target,
                                Deadline deadline) override {
    const Nanos now = power_->clock.now();
    if (deadline.within_ns != 0 && now < busy_until) return busy_until - now;
    return BlockDevice::try_read(offset, target, deadline);
  }
  std::uint32_t set_gc_window(const GcWindow& turns) override {
    window = turns;
    return turns.window_us != 0 ? turns.window_us : wanted_window_us;
  }
  void write(std::uint64_t offset, std::span<const std::byte> source) override {
    change(offset, source.size(), source.data());
  }
  void trim(std::uint64_t offset, std::uint64_t count) override { change(offset, count, nullptr); }

  Bytes bytes;
  std::set<std::uint64_t> mapped;
  std::set<std::uint64_t> unreadable;  // until they are written
  bool dead = false;
  Nanos busy_until = 0;
  std::uint32_t wanted_window_us = 1000;
  GcWindow window{};
  std::uint64_t read_pages = 0;
  unsigned flushes = 0;

 private:
  void require_alive() const {
    if (dead || power_->off()) throw Error("no answer");
  }

  void change(std::uint64_t offset, std::uint64_t count, const std::byte* source) {
    EXPECT_EQ((offset | count) % kPageBytes, 0U);
    require_alive();
    std::vector<std::size_t> order;
    for (std::size_t at = 0; at < count; at += kPageBytes) {
      if (source != nullptr || mapped.contains((offset + at) / kPageBytes)) order.push_back(at);
    }
    std::ranges::shuffle(order, power_->random);
    for (const std::size_t at : order) {
      power_->pause();
      require_alive();
      --power_->pages_left;
      const std::uint64_t page = (offset + at) / kPageBytes;
      unreadable.erase(page);
      if (power_->caches_writes) {
        auto& [number, before] = unflushed_[changes_++];
        number = page;
        std::memcpy(before.data(), &bytes.at(offset + at), kPageBytes);
      }
      if (source != nullptr) {
        std::memcpy(&bytes.at(offset + at), source + at, kPageBytes);
        mapped.insert(page);
      } else {
        std::memset(&bytes.at(offset + at), 0, kPageBytes);
        mapped.erase(page);
      }
    }
    power_->pause();
    require_alive();
  }

  Power* power_;
  std::uint64_t changes_ = 0;
  std::map<std::uint64_t, std::pair<std::uint64_t, Page>> unflushed_;  // pages, as they were before
};

struct Rig {
  explicit Rig(unsigned count = 4, std::uint32_t chunk_pages = 2, std::uint64_t stripes = 12,
               std::uint32_t log_slots = 2) {
    options.chunk_pages = chunk_pages;
    options.log_slots = log_slots;
    options.warn = [this](const std::string& text) { warnings += text + "\n"; };
    const Superblock shape{
        .stripes = stripes, .drives = count, .chunk_pages = chunk_pages, .log_slots = log_slots};
    layout = shape.layout();
    while (drives.size() < count) drives.push_back(blank());
    model.resize(layout.capacity_pages() * kPageBytes);
  }

  std::shared_ptr<RamDrive> blank() {
    return std::make_shared<RamDrive>(power, layout.drive_page(layout.stripes));
  }
  Disk offer(unsigned index) const { return {std::string(1, char('a' + index)), drives[index]}; }
  std::vector<Disk> offer_all(DriveSet without = 0) const {
    std::vector<Disk> offered;
    for (unsigned i = 0; i < drives.size(); ++i) {
      if (!has(without, i)) offered.push_back(offer(i));
    }
    return offered;
  }
  // Whatever array was open ends as in a power cut.
  Array& open(std::vector<Disk> offered) {
    array.reset();
    return array.emplace(power.clock, assemble(std::move(offered), options), options);
  }
  Array& open(DriveSet without = 0) { return open(offer_all(without)); }

  Bytes noise(std::size_t count) {
    Bytes bytes(count + 8);
    for (std::size_t at = 0; at < count; at += 8) {
      const std::uint64_t word = power.random();
      std::memcpy(&bytes[at], &word, sizeof word);
    }
    bytes.resize(count);
    return bytes;
  }
  void write(std::uint64_t offset, std::size_t count) {
    const Bytes data = noise(count);
    array->write(offset, data);
    std::ranges::copy(data, model.data() + offset);
  }
  void fill() { write(0, model.size()); }
  Bytes read(std::uint64_t offset, std::size_t count) {
    Bytes found(count);
    array->read(offset, found);
    return found;
  }
  bool matches_model() { return read(0, model.size()) == model; }
  std::string state() const { return array->status().state(); }
  void wait(Nanos duration) { power.clock.sleep_until(power.clock.now() + duration); }
  void finish_rebuild() {
    while (state() == "rebuilding") wait(1'000'000);
  }
  // From the drives' bytes alone.
  bool parity_is_right() const {
    const std::size_t first = layout.first_page * kPageBytes;
    for (std::size_t at = first; at < drives[0]->bytes.size(); at += 8) {
      std::uint64_t sum = 0;
      for (const auto& drive : drives) {
        std::uint64_t word = 0;
        std::memcpy(&word, &drive->bytes[at], sizeof word);
        sum ^= word;
      }
      if (sum != 0) return false;
    }
    return true;
  }

  Power power;
  Options options;
  Layout layout;
  std::string warnings;
  std::vector<std::shared_ptr<RamDrive>> drives;  // by position
  Bytes model;
  std::optional<Array> array;
};

}  // namespace omniflash::array::test
