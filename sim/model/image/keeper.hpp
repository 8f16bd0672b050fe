// Keeps an image up with its card. The card's RAM is ordinary memory, and only what is reported
// here reaches the file. One thread at a time, as for the card itself.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/model/image.hpp"
#include "sim/model/image/guard.hpp"

namespace omniflash::ftl {
struct Ftl;
}  // namespace omniflash::ftl

namespace omniflash::sim {

class Card;

namespace image {

class Keeper {
 public:
  // Loads the card's RAM. Throws InputError if records are lost or impossible, unless the image is
  // open for repair: then it rebuilds them as well as it can.
  Keeper(Card& card, std::unique_ptr<Image> image);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();

  Image& image() const { return *image_; }
  // What a repair could not bring back for certain, in words.
  const std::vector<std::string>& doubts() const { return doubts_; }

  // See Card, which passes these on.
  void audit(CardAddress address, std::uint64_t bytes);
  void wrote(CardAddress address, std::uint64_t bytes);
  void host_changes(std::uint64_t trimmed_pages);
  // Worth its time only once much has been trimmed, and otherwise left until the image closes.
  void give_back_trimmed_space(const ftl::Ftl& running);

  void program(std::uint64_t page, const std::byte* data, const Spare& spare);

 private:
  void take_on_lines(CardAddress address, std::uint64_t bytes);
  void wrote_spares(CardAddress address, std::uint64_t bytes);
  void forget_free_buffer_pages();
  [[noreturn]] void fail_audit(const std::string& what);

  Card& card_;
  std::unique_ptr<Image> image_;
  Guard guard_;
  std::vector<std::string> doubts_;
  bool changing_ = false;
  std::uint64_t trimmed_pages_ = 0;
};

}  // namespace image
}  // namespace omniflash::sim
