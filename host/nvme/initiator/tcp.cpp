// The host's side of NVMe/TCP.
#include <algorithm>

#include "host/nvme/initiator/channel.hpp"
#include "host/nvme/pdu.hpp"
#include "host/nvme/socket.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint32_t kLeastPduLimit = 4096;

class TcpChannel final : public Channel {
 public:
  TcpChannel(const Address& address, std::uint16_t entries, Clock& clock, Nanos deadline)
      : Channel(entries), socket_(connect_tcp(address.port, clock, deadline)), moved_(entries) {
    reader_.max_data_bytes = kMaxTransferBytes;
    const std::uint8_t digests = address.digests ? kHeaderDigest | kDataDigest : 0;
    writer_.add(PduType::kHello, bytes_of(Greeting{0, 0, digests}));
    while (pdu_limit_ == 0) {
      flush();
      pollfd watched = watch();
      if (await({&watched, 1}, clock, deadline)) receive({});
      if (clock.now() >= deadline) throw Error("nothing answers there in NVMe/TCP");
    }
  }

  pollfd watch() const override {
    return {socket_.get(), static_cast<short>(POLLIN | (writer_.unsent().empty() ? 0 : POLLOUT))};
  }

  void flush() override {
    if (!writer_.unsent().empty()) writer_.mark_sent(alive(send_some(socket_, writer_.unsent())));
  }

  void receive(const Finished& finished) override {
    reader_.filled(alive(receive_some(socket_, reader_.room())));
    while (const std::optional<Pdu> pdu = reader_.next()) take(*pdu, finished);
  }

 private:
  static std::size_t alive(std::optional<std::size_t> bytes) {
    if (!bytes) throw Error("the connection was closed");
    return *bytes;
  }

  bool transmit(Call& call) override {
    const bool in_capsule = !call.source.empty() && call.source.size() <= kInCapsuleBytes;
    call.command.sgl = Sgl::plain(in_capsule ? SglType::kInCapsule : SglType::kTransport,
                                  call.source.size() + call.target.size());
    writer_.add(PduType::kCommand, bytes_of(call.command), in_capsule ? call.source : Bytes());
    moved_[call.command.id] = in_capsule ? call.source.size() : 0;
    return true;
  }

  void take(const Pdu& pdu, const Finished& finished) {
    if (pdu.type == PduType::kTargetQuits) throw Error("the target ended the connection");
    if ((pdu_limit_ == 0) != (pdu.type == PduType::kWelcome)) {
      throw Error("the target did not open with one ICResp");
    }
    switch (pdu.type) {
      case PduType::kWelcome:
        return meet(record_in<Greeting>(pdu.header));
      case PduType::kReadyForData:
        return send_data(record_in<Transfer>(pdu.header));
      case PduType::kDataToHost:
        return take_data(record_in<Transfer>(pdu.header), pdu);
      case PduType::kResponse:
        return take_response(record_in<Cqe>(pdu.header), finished);
      default:
        throw Error("the target sent a PDU that only a host sends");
    }
  }

  void meet(const Greeting& greeting) {
    if (greeting.limit < kLeastPduLimit) throw Error("the target takes too little data in a PDU");
    writer_.meet(greeting);
    reader_.digests = writer_.digests;
    pdu_limit_ = greeting.limit;
  }

  // The next part of a call's data, which is all that the target may ask for or send.
  template <typename Span>
  Span next_part(Span data, const Transfer& transfer) {
    std::uint32_t& moved = moved_[transfer.id];
    if (transfer.offset != moved || moved >= data.size() || transfer.bytes > data.size() - moved) {
      throw Error("the target reached outside a command's data");
    }
    moved += transfer.bytes;
    return data.subspan(transfer.offset, transfer.bytes);
  }

  void send_data(Transfer transfer) {
    for (Bytes rest = next_part(call_of(transfer.id).source, transfer); !rest.empty();) {
      transfer.bytes = std::min<std::size_t>(rest.size(), pdu_limit_);
      writer_.add(PduType::kDataToTarget, bytes_of(transfer), rest.first(transfer.bytes),
                  transfer.bytes == rest.size() ? kLastData : 0);
      rest = rest.subspan(transfer.bytes);
      transfer.offset += transfer.bytes;
    }
  }

  void take_data(const Transfer& transfer, const Pdu& pdu) {
    if (!pdu.data_intact || transfer.bytes != pdu.data.size()) {
      throw Error("data was damaged on its way here");
    }
    std::ranges::copy(pdu.data, next_part(call_of(transfer.id).target, transfer).begin());
  }

  void take_response(const Cqe& completion, const Finished& finished) {
    const Call& call = call_of(completion.id);
    if (completion.status() == Status::kSuccess &&
        moved_[completion.id] != call.command.sgl.bytes()) {
      throw Error("the target completed a command without all of its data");
    }
    finish(completion, finished);
  }

  FileDescriptor socket_;
  PduReader reader_;
  PduWriter writer_;
  std::uint32_t pdu_limit_ = 0;  // zero until the target has greeted us
  std::vector<std::uint32_t> moved_;
};

}  // namespace

std::unique_ptr<Channel> open_tcp_channel(const Address& address, std::uint16_t entries,
                                          Clock& clock, Nanos deadline) {
  return std::make_unique<TcpChannel>(address, entries, clock, deadline);
}

}  // namespace omniflash::nvme
