// A simulated card's memory, at flat addresses: what it shares with the host, the FTL's tables, the
// capacitor-backed RAM, and the emulated NAND. The model and the Verilated design both run on one.
#pragma once

#include <memory>
#include <optional>

#include "driver/card_options.hpp"
#include "sim/model/image/keeper.hpp"
#include "sim/model/memory_timing.hpp"
#include "sim/model/nand/page_store.hpp"
#include "sim/model/tables.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

struct CardLayout {
  CardLayout(const ftl::Config& config, std::uint64_t shared_bytes);

  ftl::Layout ftl{};
  CardAddress nand_spares = 0;
  CardAddress nand_pages = 0;
  CardAddress end = 0;
};

class Card {
 public:
  // A new drive in memory, or a card with no flash.
  Card(const Profile& profile, const CardOptions& options);
  // The drive in an image. Its flash stays in the file, and its capacitor-backed RAM is loaded.
  // Throws InputError, with the file unchanged, if that RAM's records are lost.
  Card(std::unique_ptr<Image> image, const CardOptions& options);

  const Profile& profile() const { return profile_; }
  const ftl::Config& config() const { return config_; }
  const CardLayout& layout() const { return layout_; }
  const CardOptions& options() const { return options_; }
  bool has_flash() const { return profile_.has_flash(); }
  // Null for a drive in memory.
  image::Keeper* keeper() const { return keeper_.get(); }
  Image* image() const { return keeper_ ? &keeper_->image() : nullptr; }

  // With stand-ins it stops short of the NAND.
  std::span<std::byte> memory() const { return memory_.bytes(); }
  std::span<std::byte> shared_memory() const { return memory().first(options_.shared_bytes); }
  // For the model. The Verilated design has a bus of its own.
  MemoryTiming& memory_timing() { return memory_timing_; }
  Tables tables() const;
  // Only with flash.
  PageStore& store() { return *store_; }

  // An image learns of the drive's life only through these. The first comes before the controller
  // reads or writes card memory, and throws Error if something else has changed its tables there.
  void audit(CardAddress address, std::uint64_t bytes) const {
    if (keeper_ && address >= layout_.ftl.map) keeper_->audit(address, bytes);
  }
  // After any part of the card has written to card memory.
  void wrote(CardAddress address, std::uint64_t bytes) const {
    if (keeper_ && address >= layout_.ftl.map) keeper_->wrote(address, bytes);
  }
  // Before the controller takes a write or a trim.
  void host_changes(std::uint64_t trimmed_pages) const {
    if (keeper_) keeper_->host_changes(trimmed_pages);
  }

  // For ageing, which is about to fill the map and NAND directly.
  void expect_dense_tables() const;

 private:
  // Makes the NAND fail as the profile says, and tells a new drive of its bad blocks.
  void prepare_media();

  Profile profile_;
  CardOptions options_;
  ftl::Config config_;
  CardLayout layout_;
  Mapping memory_;
  MemoryTiming memory_timing_{profile_};
  std::optional<PageStore> store_;
  std::unique_ptr<image::Keeper> keeper_;
};

}  // namespace omniflash::sim
