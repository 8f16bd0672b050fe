#include "host/nvme/pdu.hpp"

#include <algorithm>

#include "host/kernels/crc32c.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::size_t kDigestBytes = 4;
constexpr std::size_t kLeastRoom = 128 << 10U;
constexpr std::size_t kMaxQuotedBytes = 128;
constexpr std::uint8_t kMaxAlignment = 31;

struct Common {
  PduType type;
  std::uint8_t flags;
  std::uint8_t header_bytes;
  std::uint8_t data_offset;
  std::uint32_t bytes;
};

struct Farewell {
  Fault fault;
  std::uint16_t field[2];
  std::uint8_t reserved[10];
};

// Zero for a type that does not exist.
std::size_t header_bytes_of(PduType type) {
  switch (type) {
    case PduType::kHello:
    case PduType::kWelcome:
      return sizeof(Common) + sizeof(Greeting);
    case PduType::kHostQuits:
    case PduType::kTargetQuits:
      return sizeof(Common) + sizeof(Farewell);
    case PduType::kCommand:
      return sizeof(Common) + sizeof(Sqe);
    case PduType::kResponse:
      return sizeof(Common) + sizeof(Cqe);
    case PduType::kDataToTarget:
    case PduType::kDataToHost:
    case PduType::kReadyForData:
      return sizeof(Common) + sizeof(Transfer);
  }
  return 0;
}

bool is_farewell(PduType type) {
  return type == PduType::kHostQuits || type == PduType::kTargetQuits;
}

bool takes_digests(PduType type) { return type >= PduType::kCommand; }

bool takes_data(PduType type) {
  return type == PduType::kCommand || type == PduType::kDataToTarget ||
         type == PduType::kDataToHost || is_farewell(type);
}

bool matches_digest(Bytes covered, Bytes digest) {
  return crc32c(covered) == record_in<std::uint32_t>(digest);
}

[[noreturn]] void throw_bad_field(const char* what, std::size_t offset) {
  throw ProtocolError(std::string("a PDU has ") + what, Fault::kBadHeader, offset);
}

}  // namespace

Buffer PduReader::room() {
  if (begin_ != 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  last_header_ = {};
  const std::size_t wanted = std::max({awaited_, kLeastRoom, end_ + 1});
  if (buffer_.size() < wanted) buffer_.resize(wanted);
  return Buffer(buffer_).subspan(end_);
}

std::optional<Pdu> PduReader::next() {
  const Bytes have = Bytes(buffer_).subspan(begin_, end_ - begin_);
  if (have.size() < sizeof(Common)) return std::nullopt;
  const auto common = record_in<Common>(have);
  const std::size_t header_bytes = header_bytes_of(common.type);
  last_header_ = have.first(std::clamp(header_bytes, sizeof common, have.size()));
  if (header_bytes == 0) throw_bad_field("an unknown type", offsetof(Common, type));
  if (common.header_bytes != header_bytes) {
    throw_bad_field("the wrong header length", offsetof(Common, header_bytes));
  }
  const std::uint8_t agreed = takes_digests(common.type) ? digests : 0;
  if ((common.flags & kHeaderDigest) != (agreed & kHeaderDigest)) {
    throw_bad_field("a header digest other than agreed", offsetof(Common, flags));
  }
  const std::size_t head = header_bytes + ((agreed & kHeaderDigest) != 0 ? kDigestBytes : 0);
  if (have.size() < head) return std::nullopt;
  if (head != header_bytes &&
      !matches_digest(have.first(header_bytes), have.subspan(header_bytes))) {
    throw ProtocolError("a PDU's header fails its digest", Fault::kBadHeaderDigest);
  }

  const bool has_data = common.bytes != head;
  const std::uint8_t data_digest = has_data ? agreed & kDataDigest : 0;
  const std::size_t tail = data_digest != 0 ? kDigestBytes : 0;
  const std::size_t start = has_data && !is_farewell(common.type) ? common.data_offset : head;
  if (common.bytes < start + tail || (has_data && !takes_data(common.type))) {
    throw_bad_field("an impossible length", offsetof(Common, bytes));
  }
  if (start < head) throw_bad_field("data inside its header", offsetof(Common, data_offset));
  if (has_data && (common.flags & kDataDigest) != data_digest) {
    throw_bad_field("a data digest other than agreed", offsetof(Common, flags));
  }
  const std::size_t data_bytes = common.bytes - start - tail;
  if (data_bytes > (common.type == PduType::kCommand ? kInCapsuleBytes : max_data_bytes)) {
    throw ProtocolError("a PDU has more data than the limit", Fault::kTooMuchData);
  }
  awaited_ = common.bytes;
  if (have.size() < common.bytes) return std::nullopt;

  begin_ += common.bytes;
  awaited_ = 0;
  const Bytes data = have.subspan(start, data_bytes);
  return Pdu{common.type, common.flags, have.first(header_bytes).subspan(sizeof common), data,
             tail == 0 || matches_digest(data, have.subspan(start + data_bytes))};
}

void PduWriter::meet(const Greeting& greeting) {
  if (greeting.version != 0) {
    throw ProtocolError("the peer speaks a newer NVMe/TCP", Fault::kUnsupported, sizeof(Common));
  }
  if (greeting.alignment > kMaxAlignment) {
    throw_bad_field("an impossible alignment", sizeof(Common) + offsetof(Greeting, alignment));
  }
  alignment_ = 4 * (std::size_t{greeting.alignment} + 1);
  digests = greeting.digests & (kHeaderDigest | kDataDigest);
}

void PduWriter::add(PduType type, Bytes header, Bytes data, std::uint8_t flags) {
  if (takes_digests(type)) flags |= data.empty() ? digests & kHeaderDigest : digests;
  const std::size_t header_bytes = sizeof(Common) + header.size();
  const bool aligned = !data.empty() && !is_farewell(type);
  std::size_t start = header_bytes + ((flags & kHeaderDigest) != 0 ? kDigestBytes : 0);
  if (aligned) start = (start + alignment_ - 1) / alignment_ * alignment_;
  const std::size_t bytes = start + data.size() + ((flags & kDataDigest) != 0 ? kDigestBytes : 0);

  const std::size_t origin = buffer_.size();
  append(bytes_of(Common{type, flags, static_cast<std::uint8_t>(header_bytes),
                         static_cast<std::uint8_t>(aligned ? start : 0),
                         static_cast<std::uint32_t>(bytes)}));
  append(header);
  if ((flags & kHeaderDigest) != 0) append(bytes_of(crc32c(Bytes(buffer_).subspan(origin))));
  buffer_.resize(origin + start);
  append(data);
  if ((flags & kDataDigest) != 0) append(bytes_of(crc32c(data)));
}

void PduWriter::add_farewell(PduType type, const ProtocolError& error, Bytes offending_header) {
  const Farewell farewell{error.fault(), {static_cast<std::uint16_t>(error.field()), 0}};
  add(type, bytes_of(farewell),
      offending_header.first(std::min(offending_header.size(), kMaxQuotedBytes)));
}

void PduWriter::mark_sent(std::size_t bytes) {
  sent_ += bytes;
  begin_ += bytes;
  if (begin_ < unsent().size()) return;
  buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(begin_));
  begin_ = 0;
}

}  // namespace omniflash::nvme
