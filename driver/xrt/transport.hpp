// The transport to a real card, on XRT's native C++ API. It follows driver/abi/xclbin.hpp.
#pragma once

#include <atomic>

#include "driver/xrt/buffer.hpp"
#include "driver/xrt/compute_unit.hpp"
#include "driver/xrt/module.hpp"

namespace omniflash {

class XrtTransport final : public CardTransport {
 public:
  XrtTransport(unsigned index, const std::string& xclbin, Clock& clock);
  ~XrtTransport() override;

  bool has_flash() override { return has_flash_; }
  bool has_log_layout() override { return has_log_layout_; }
  std::vector<RegisterValue> registers() override;
  void start(const CardPlan& plan) override;
  std::string peer_failure() const override { return peer_failure_; }

  std::uint32_t read_register(std::uint32_t offset) override { return shell_.read(offset); }
  void write_register(std::uint32_t offset, std::uint32_t value) override {
    shell_.write(offset, value);
  }
  std::span<std::byte> memory() override { return card_->host().first(shared_bytes_); }
  void to_device(CardAddress address, std::size_t bytes) override;
  void from_device(CardAddress address, std::size_t bytes) override;
  std::span<std::byte> peer_memory() override { return card_->window(); }
  bool wait(std::uint32_t queues, Nanos deadline) override;

  std::uint64_t bytes_to_device() const override { return bytes_to_device_; }
  std::uint64_t bytes_from_device() const override { return bytes_from_device_; }
  std::uint64_t transfers() const override { return transfers_; }

 private:
  void allocate_card(std::uint64_t bytes, int group);
  void prepare_flash(const FlashPlan& flash, int group);
  void start_ftl(const FlashPlan& flash);
  void start_dispatch(const CardPlan& plan);
  bool count_transfer(CardAddress address, std::size_t bytes, std::atomic<std::uint64_t>& total);
  bool poll(const ComputeUnit& unit, std::uint32_t offset, std::uint32_t bits, Nanos deadline);
  const char* halt();

  Clock& clock_;
  xrt::device device_;
  xrt::xclbin xclbin_;
  ComputeUnit shell_;
  bool has_flash_;
  bool has_log_layout_;
  ComputeUnit dispatch_;
  std::optional<ComputeUnit> ftl_;
  std::optional<XrtBuffer> card_;
  std::optional<XrtBuffer> nand_;
  std::uint64_t shared_bytes_ = 0;
  std::string peer_failure_;
  std::atomic<std::uint64_t> bytes_to_device_ = 0;
  std::atomic<std::uint64_t> bytes_from_device_ = 0;
  std::atomic<std::uint64_t> transfers_ = 0;
};

}  // namespace omniflash
