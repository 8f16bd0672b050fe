// The target's side of NVMe/TCP.
#include "host/nvme/target/tcp.hpp"

#include <algorithm>
#include <cerrno>

#include "host/nvme/pdu.hpp"
#include "host/nvme/target/local_user.hpp"
#include "host/nvme/target/subsystem.hpp"

namespace omniflash::nvme {
namespace {

// Past this a busy connection sends what it has, so that the host works while we do.
constexpr std::size_t kSendEveryBytes = 32 << 10U;
constexpr std::uint32_t kNotFetching = 0xFFFF'FFFF;

class TcpQueue final : public Queue {
 public:
  TcpQueue(Subsystem& subsystem, FileDescriptor socket, const Port& local, const Port& peer)
      : Queue(subsystem, local, peer, kQueueBytes), socket_(std::move(socket)) {
    fetched_bytes_.fill(kNotFetching);
  }

  pollfd watch() const override {
    return {socket_.get(), static_cast<short>(POLLIN | (writer_.unsent().empty() ? 0 : POLLOUT))};
  }

 private:
  struct Response {
    std::uint64_t end;  // in the stream
    Request* request;
  };

  void make_progress(short events) override {
    try {
      if ((events & ~POLLOUT) != 0) take_input();
    } catch (const ProtocolError& error) {
      writer_.add_farewell(PduType::kTargetQuits, error, reader_.last_header());
      send_some(socket_, writer_.unsent());
      throw;
    }
    send_output();
  }

  void take_input() {
    const std::optional<std::size_t> bytes = receive_some(socket_, reader_.room());
    if (!bytes) return close();
    if (*bytes != 0 && writer_.unsent().empty()) note_progress();
    reader_.filled(*bytes);
    while (!closed()) {
      reader_.max_data_bytes = membership().id == 0 ? kMaxAdminBytes : kMaxTransferBytes;
      const std::optional<Pdu> pdu = reader_.next();
      if (!pdu) return;
      take(*pdu);
      if (writer_.added() - tried_to_send_ >= kSendEveryBytes) send_output();
    }
  }

  void take(const Pdu& pdu) {
    if (pdu.type == PduType::kHostQuits) return close("it ended the connection with an error");
    if (greeted_ == (pdu.type == PduType::kHello)) {
      throw ProtocolError("it must open with one ICReq", Fault::kBadSequence);
    }
    switch (pdu.type) {
      case PduType::kHello:
        return greet(record_in<Greeting>(pdu.header));
      case PduType::kCommand:
        return receive(record_in<Sqe>(pdu.header), pdu.data,
                       pdu.data_intact ? Status::kSuccess : kTransientError);
      case PduType::kDataToTarget:
        return take_data(record_in<Transfer>(pdu.header), pdu);
      default:
        throw ProtocolError("it sent a PDU that only a target sends", Fault::kBadHeader);
    }
  }

  void greet(const Greeting& greeting) {
    writer_.meet(greeting);
    writer_.add(PduType::kWelcome, bytes_of(Greeting{0, 0, writer_.digests, kMaxTransferBytes}));
    reader_.digests = writer_.digests;
    greeted_ = true;
  }

  void take_data(const Transfer& transfer, const Pdu& pdu) {
    if (transfer.tag >= kRequestSlots || fetched_bytes_[transfer.tag] == kNotFetching ||
        request_in(transfer.tag).command.id != transfer.id) {
      throw ProtocolError("it sent data that was not asked for", Fault::kBadSequence);
    }
    Request& request = request_in(transfer.tag);
    std::uint32_t& done = fetched_bytes_[transfer.tag];
    if (transfer.offset != done || transfer.bytes != pdu.data.size() || pdu.data.empty() ||
        transfer.bytes > request.data.size() - done) {
      throw ProtocolError("it sent data outside what was asked for", Fault::kOutOfRange);
    }
    std::ranges::copy(pdu.data, request.data.subspan(done).begin());
    if (!pdu.data_intact) request.status = kTransientError;
    done += transfer.bytes;
    if (done < request.data.size()) return;
    done = kNotFetching;
    --fetching_;
    fetched(request);
  }

  void send_output() {
    tried_to_send_ = writer_.added();
    if (closed() || writer_.unsent().empty()) return;
    const std::optional<std::size_t> bytes = send_some(socket_, writer_.unsent());
    if (!bytes) return close();
    if (*bytes != 0) note_progress();
    writer_.mark_sent(*bytes);
    while (!responses_.empty() && responses_.front().end <= writer_.sent()) {
      Request& request = *responses_.front().request;
      responses_.pop_front();
      responded(request);
    }
  }

  void fetch(Request& request) override {
    const auto bytes = static_cast<std::uint32_t>(request.data.size());
    writer_.add(PduType::kReadyForData,
                bytes_of(Transfer{request.command.id, request.slot, 0, bytes}));
    fetched_bytes_[request.slot] = 0;
    ++fetching_;
  }

  void respond(Request& request, const Cqe& completion) override {
    if (request.returns_data()) {
      const auto bytes = static_cast<std::uint32_t>(request.data.size());
      writer_.add(PduType::kDataToHost, bytes_of(Transfer{request.command.id, 0, 0, bytes}),
                  request.data, kLastData);
    }
    writer_.add(PduType::kResponse, bytes_of(completion));
    responses_.push_back({writer_.added(), &request});
  }

  bool waits_for_peer() const override {
    return reader_.inside_pdu() || fetching_ != 0 || !writer_.unsent().empty();
  }

  void hang_up() override { socket_ = FileDescriptor(); }

  FileDescriptor socket_;
  PduReader reader_;
  PduWriter writer_;
  bool greeted_ = false;
  std::array<std::uint32_t, kRequestSlots> fetched_bytes_;
  unsigned fetching_ = 0;
  std::deque<Response> responses_;  // each keeps its room in the arena, which bounds the output
  std::uint64_t tried_to_send_ = 0;
};

class TcpListener final : public Listener {
 public:
  TcpListener(Subsystem& subsystem, const Port& port)
      : subsystem_(subsystem), socket_(listen_tcp(port)), port_(local_port(socket_)) {}

  const Port& port() const override { return port_; }
  pollfd watch() const override {
    return {subsystem_.now() < rest_until_ ? -1 : socket_.get(), POLLIN};
  }

  void serve() override {
    Port peer;
    FileDescriptor socket = accept_tcp(socket_, peer);
    if (!socket && (errno == EMFILE || errno == ENFILE)) {
      subsystem_.warn("cannot take a connection: too many files are open; raise `ulimit -n`");
      rest_until_ = subsystem_.now() + kSecond;
    }
    if (!socket || !subsystem_.make_room()) return;
    const Port local = local_port(socket);
    const std::optional<uid_t> user = local_user_of(socket);
    std::shared_ptr<Queue> queue = make_tcp_queue(subsystem_, std::move(socket), local, peer);
    if (user) queue->from_own_user = *user == geteuid() || *user == 0;
    subsystem_.add(std::move(queue));
  }

 private:
  Subsystem& subsystem_;
  FileDescriptor socket_;
  Port port_;
  Nanos rest_until_ = 0;
};

}  // namespace

std::shared_ptr<Queue> make_tcp_queue(Subsystem& subsystem, FileDescriptor socket,
                                      const Port& local, const Port& peer) {
  return std::make_shared<TcpQueue>(subsystem, std::move(socket), local, peer);
}

std::unique_ptr<Listener> listen_on_tcp(Subsystem& subsystem, const Port& port) {
  return std::make_unique<TcpListener>(subsystem, port);
}

}  // namespace omniflash::nvme
