// What NVMe over Fabrics puts on the wire whatever the fabric, and our vendor commands.
// docs/guides/nvme-of.md is the guide.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "driver/abi/command.hpp"

namespace omniflash::nvme {

static_assert(std::endian::native == std::endian::little, "records are sent as they lie in memory");

using Bytes = std::span<const std::byte>;
using Buffer = std::span<std::byte>;
using Uuid = std::array<std::uint8_t, 16>;

template <typename Record>
Bytes bytes_of(const Record& record) {
  return std::as_bytes(std::span(&record, 1));
}

template <typename Record>
Buffer buffer_of(Record& record) {
  return std::as_writable_bytes(std::span(&record, 1));
}

// The caller has checked that `bytes` holds one.
template <typename Record>
Record record_in(Bytes bytes) {
  Record record;
  std::memcpy(&record, bytes.data(), sizeof record);
  return record;
}

constexpr Nanos kMillisecond = 1'000'000;
constexpr Nanos kSecond = 1000 * kMillisecond;

constexpr std::uint16_t kQueueDepth = 128;
constexpr std::uint16_t kAdminDepth = 32;
constexpr std::uint16_t kMaxIoQueues = 8;
constexpr std::uint32_t kMaxTransferBytes = kMaxTransferPages * kPageBytes;
constexpr std::uint32_t kMaxAdminBytes = 64 << 10U;
constexpr std::uint32_t kInCapsuleBytes = 8 << 10U;
// The data of one queue's commands in flight. More commands wait their turn.
constexpr std::uint32_t kQueueBytes = 2 * kMaxTransferBytes;
constexpr std::uint32_t kNamespace = 1;  // of a drive that is not divided
constexpr std::uint32_t kMaxNamespaces = 32;
constexpr std::uint32_t kAllNamespaces = 0xFFFF'FFFF;
constexpr std::uint16_t kAnyController = 0xFFFF;
constexpr std::string_view kDiscoveryNqn = "nqn.2014-08.org.nvmexpress.discovery";

enum class SglType : std::uint8_t {
  kInCapsule = 0x01,        // `address` is an offset into the capsule's data
  kKeyed = 0x40,            // the host's memory, for RDMA
  kKeyedInvalidate = 0x4F,  // the same, and the response may retire the key
  kTransport = 0x5A,        // in PDUs of their own, for TCP
};

// Where a command's data is.
struct Sgl {
  std::uint64_t address;
  std::uint64_t packed;  // the length, in 24 bits before a key or else in 32, and the type on top

  static constexpr Sgl plain(SglType type, std::uint32_t bytes) {
    return {0, bytes | static_cast<std::uint64_t>(type) << 56U};
  }
  static constexpr Sgl keyed(std::uint64_t address, std::uint32_t bytes, std::uint32_t key) {
    return {address, plain(SglType::kKeyed, bytes).packed | std::uint64_t{key} << 24U};
  }

  constexpr SglType type() const { return static_cast<SglType>(packed >> 56U); }
  constexpr bool is_keyed() const {
    return type() == SglType::kKeyed || type() == SglType::kKeyedInvalidate;
  }
  constexpr std::uint32_t bytes() const { return packed & (is_keyed() ? 0xFF'FFFF : 0xFFFF'FFFF); }
  constexpr std::uint32_t key() const { return packed >> 24U & 0xFFFF'FFFF; }
};

constexpr std::uint8_t kFabricsOpcode = 0x7F;
constexpr std::uint8_t kUsesSgl = 0x40;  // in `flags`
constexpr std::uint8_t kFused = 0x03;

// A submission queue entry, with the specification's names for its double words.
struct Sqe {
  std::uint8_t opcode;
  std::uint8_t flags;
  std::uint16_t id;
  std::uint32_t nsid;  // a Fabrics command's type
  std::uint32_t dw2, dw3;
  std::uint64_t metadata;
  Sgl sgl;
  std::uint32_t dw10, dw11, dw12, dw13, dw14, dw15;

  constexpr std::uint64_t dw10_11() const { return dw10 | std::uint64_t{dw11} << 32U; }
  constexpr std::uint64_t dw12_13() const { return dw12 | std::uint64_t{dw13} << 32U; }
  constexpr void set_dw10_11(std::uint64_t value) {
    dw10 = static_cast<std::uint32_t>(value);
    dw11 = value >> 32U;
  }
};

// A completion queue entry.
struct Cqe {
  std::uint64_t result;
  std::uint16_t head;
  std::uint16_t queue;
  std::uint16_t id;
  std::uint16_t status_bits;

  constexpr Status status() const { return static_cast<Status>(status_bits >> 1U & 0x7FFU); }
};

static_assert(sizeof(Sqe) == 64 && offsetof(Sqe, sgl) == 24 && sizeof(Cqe) == 16);

enum class Direction : std::uint8_t { kNone, kToTarget, kToHost, kBoth };

constexpr Direction direction_of(const Sqe& command) {
  const std::uint32_t code = command.opcode == kFabricsOpcode ? command.nsid : command.opcode;
  return static_cast<Direction>(code & 3U);
}

// In a Connect command's attributes: the lowest priority class.
constexpr std::uint32_t kLowPriority = 3U << 16U;
constexpr std::uint32_t kForceUnitAccess = 1U << 30U;  // in dw12 of a write

// The statuses that a fabric adds to the device's.
constexpr Status kInvalidNamespace{0x00B};
constexpr Status kOutOfSequence{0x00C};
constexpr Status kBadSglLength{0x00F};
constexpr Status kBadSglType{0x011};
constexpr Status kOperationDenied{0x015};
constexpr Status kBadSglOffset{0x016};
constexpr Status kTransientError{0x022};
constexpr Status kCapacityExceeded{0x081};
constexpr Status kNotReady{0x082};
constexpr Status kReservationConflict{0x083};
constexpr Status kTooManyEventRequests{0x105};
constexpr Status kInvalidLogPage{0x109};
constexpr Status kFeatureNotSaveable{0x10D};
constexpr Status kConnectFormat{0x180};
constexpr Status kConnectBusy{0x181};
constexpr Status kConnectInvalid{0x182};
constexpr Status kConnectInvalidHost{0x184};
constexpr Status kAuthenticationRequired{0x191};
constexpr Status kLeaseLost{0x7D0};  // vendor

// An admin command, with which one runtime takes the drive: dw10 to dw13 are a secret token, dw14
// the pages of card memory that it wants as its window, and dw15 is 1 to resume.
constexpr std::uint8_t kLeaseOpcode = 0xC0;

// I/O commands, beside the device's own Identify and Counters.
enum class Vendor : std::uint8_t {
  kChecksum = 0xC0,  // dw10-11 the first block, dw12 bytes, dw13 the CRC so far; gives the CRC
  kKernel = 0xC2,    // dw2 the kernel, dw3 bytes, dw10-11 the first block, dw12-15 its parameters
  // Only for the holder of the lease. Addresses are offsets into its window.
  kPut = 0xC1,     // dw10-11 the address
  kGet = 0xC6,     // the same
  kSubmit = 0xC5,  // the data is one of the device's own commands
};

// Opens the vendor's part of Identify Controller.
struct Signature {
  std::array<char, 4> magic{'O', 'M', 'F', 'L'};
  std::uint16_t version = 1;  // of the vendor commands
  std::uint16_t holds_files = 0;
};

// The private data of an RDMA connection's request, and of its answer.
struct RdmaRequest {
  std::uint16_t format;
  std::uint16_t queue;
  std::uint16_t receive_entries;
  std::uint16_t send_entries_less_one;
  std::uint8_t reserved[24];
};
struct RdmaAnswer {
  std::uint16_t format;
  std::uint16_t entries_or_refusal;
  std::uint8_t reserved[28];
};
static_assert(sizeof(RdmaRequest) == 32 && sizeof(RdmaAnswer) == 32);

}  // namespace omniflash::nvme
