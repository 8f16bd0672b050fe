// NVMe/TCP's protocol data units: cutting a stream into them, and laying them into one. Both ends
// use this, and it does no I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/base/error.hpp"
#include "host/nvme/protocol.hpp"

namespace omniflash::nvme {

enum class PduType : std::uint8_t {
  kHello = 0,        // ICReq
  kWelcome = 1,      // ICResp
  kHostQuits = 2,    // H2CTermReq
  kTargetQuits = 3,  // C2HTermReq
  kCommand = 4,
  kResponse = 5,
  kDataToTarget = 6,
  kDataToHost = 7,
  kReadyForData = 9,  // R2T
};

constexpr std::uint8_t kHeaderDigest = 1;  // in a PDU's flags, and in a Greeting
constexpr std::uint8_t kDataDigest = 2;
constexpr std::uint8_t kLastData = 4;

// What follows the common header in kHello and kWelcome.
struct Greeting {
  std::uint16_t version;
  std::uint8_t alignment;  // that the sender wants of data, in double words less one
  std::uint8_t digests;
  std::uint32_t limit;  // the host's on R2Ts less one, or the target's on a PDU's data
  std::uint8_t reserved[112];
};

// The same in the data PDUs and in kReadyForData.
struct Transfer {
  std::uint16_t id;
  std::uint16_t tag;
  std::uint32_t offset;
  std::uint32_t bytes;
  std::uint32_t reserved;
};

// The specification's fatal error statuses.
enum class Fault : std::uint16_t {
  kBadHeader = 1,
  kBadSequence = 2,
  kBadHeaderDigest = 3,
  kOutOfRange = 4,
  kTooMuchData = 5,
  kUnsupported = 6,
};

// The peer broke the protocol, and the connection must end.
class ProtocolError : public Error {
 public:
  // `field` is the offset in the header of what is wrong, where the fault has one.
  ProtocolError(const std::string& message, Fault fault, std::uint32_t field = 0)
      : Error(message), fault_(fault), field_(field) {}

  Fault fault() const { return fault_; }
  std::uint32_t field() const { return field_; }

 private:
  Fault fault_;
  std::uint32_t field_;
};

struct Pdu {
  PduType type;
  std::uint8_t flags;
  Bytes header;  // after the common part; it has the size that the type fixes
  Bytes data;
  bool data_intact;  // as far as a digest can tell
};

class PduReader {
 public:
  std::uint8_t digests = 0;
  std::uint32_t max_data_bytes = kInCapsuleBytes;

  // Where the stream's next bytes go. Earlier Pdus are no longer valid.
  Buffer room();
  void filled(std::size_t bytes) { end_ += bytes; }
  // The next PDU, if all of it has come. Throws ProtocolError.
  std::optional<Pdu> next();
  bool inside_pdu() const { return begin_ != end_; }
  // What there is of the header that was last looked at.
  Bytes last_header() const { return last_header_; }

 private:
  std::vector<std::byte> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t awaited_ = 0;  // the length of the PDU at begin_
  Bytes last_header_;
};

class PduWriter {
 public:
  std::uint8_t digests = 0;

  // Takes the peer's wishes. Throws ProtocolError if they cannot be met.
  void meet(const Greeting& greeting);
  void add(PduType type, Bytes header, Bytes data = {}, std::uint8_t flags = 0);
  void add_farewell(PduType type, const ProtocolError& error, Bytes offending_header);

  Bytes unsent() const { return Bytes(buffer_).subspan(begin_); }
  void mark_sent(std::size_t bytes);
  // Positions in the stream.
  std::uint64_t sent() const { return sent_; }
  std::uint64_t added() const { return sent_ + unsent().size(); }

 private:
  void append(Bytes bytes) { buffer_.insert(buffer_.end(), bytes.begin(), bytes.end()); }

  std::vector<std::byte> buffer_;
  std::size_t begin_ = 0;
  std::uint64_t sent_ = 0;
  std::size_t alignment_ = 4;
};

}  // namespace omniflash::nvme
