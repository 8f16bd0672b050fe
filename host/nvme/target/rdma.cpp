// The target's side of NVMe over RDMA. We read and write the host's memory. It can reach none of
// ours, but for iWARP's writes to the data buffers of its own queue.
#include <algorithm>
#include <cerrno>

#include "driver/base/error.hpp"
#include "host/nvme/target/subsystem.hpp"
#include "host/nvme/verbs.hpp"

namespace omniflash::nvme {
namespace {

constexpr int kBacklog = 128;
constexpr std::uint8_t kRetryForEver = 7;

enum Refusal : std::uint16_t {
  kAccepted = 0,
  kBadLength = 1,
  kBadFormat = 2,
  kBadQueueId = 3,
  kBadSendSize = 4,
  kBadReceiveSize = 5,
  kNoResources = 6,
};

class RdmaQueue final : public Queue {
 public:
  // Leaves `id` with the caller if it throws.
  RdmaQueue(Subsystem& subsystem, RdmaId& id, const RdmaRequest& request, std::uint8_t reads)
      : Queue(subsystem, port_at(Fabric::kRdma, rdma_get_local_addr(id.get())),
              port_at(Fabric::kRdma, rdma_get_peer_addr(id.get())),
              request.queue == 0 ? kMaxAdminBytes : kQueueBytes) {
    const auto entries = static_cast<std::uint16_t>(request.send_entries_less_one + 1);
    connection_.emplace(
        *id, arena(),
        RdmaConnection::Shape{entries, sizeof(Sqe) + kInCapsuleBytes, kRequestSlots, sizeof(Cqe),
                              access_for_reads(id->verbs->device->transport_type)});
    const RdmaAnswer answer{0, entries};
    rdma_conn_param terms{.private_data = &answer,
                          .private_data_len = sizeof answer,
                          .initiator_depth = static_cast<std::uint8_t>(
                              std::min<int>(reads, connection_->device().max_qp_init_rd_atom)),
                          .flow_control = 1,
                          .rnr_retry_count = kRetryForEver};
    if (rdma_accept(id.get(), &terms) != 0) throw_errno("cannot accept an RDMA connection");
    id_ = std::move(id);
    id_->context = static_cast<Queue*>(this);
  }

  pollfd watch() const override { return connection_ ? connection_->watch() : pollfd{-1}; }

 private:
  void make_progress(short events) override {
    if (events == 0 && !more_) return;
    connection_->rearm();
    more_ = true;
    for (std::size_t turn = 0; turn < kRequestSlots && more_ && !closed(); ++turn) {
      std::optional<RdmaConnection::Done> done;
      try {
        done = connection_->next();
      } catch (const Error&) {
        if (in_flight_ != 0) throw;
        return close();  // this is how receives end when the host leaves
      }
      more_ = done.has_value();
      if (done) take(*done);
    }
  }

  bool has_more() const override { return more_; }

  void take(const RdmaConnection::Done& done) {
    if (done.kind == RdmaConnection::Done::kReceived) {
      if (done.message.size() < sizeof(Sqe)) throw Error("it sent a capsule with no command");
      // The receive is posted again first, since the answer lets the host send another.
      capsule_.assign(done.message.begin(), done.message.end());
      connection_->receive_again(done.index);
      return receive(record_in<Sqe>(capsule_), Bytes(capsule_).subspan(sizeof(Sqe)));
    }
    --in_flight_;
    note_progress();
    Request& request = request_in(done.index);
    done.kind == RdmaConnection::Done::kRead ? fetched(request) : responded(request);
  }

  void fetch(Request& request) override {
    connection_->read(request.slot, request.data, request.command.sgl);
    ++in_flight_;
  }

  void respond(Request& request, const Cqe& completion) override {
    const Sgl& sgl = request.command.sgl;
    if (request.returns_data()) connection_->write(request.data, sgl);
    std::ranges::copy(bytes_of(completion), connection_->send_buffer(request.slot).begin());
    const bool retires_key = sgl.type() == SglType::kKeyedInvalidate && sgl.bytes() != 0;
    connection_->send(request.slot, sizeof completion,
                      retires_key ? std::optional(sgl.key()) : std::nullopt);
    ++in_flight_;
  }

  bool waits_for_peer() const override { return in_flight_ != 0; }

  void hang_up() override {
    rdma_disconnect(id_.get());
    connection_.reset();
    id_.reset();
  }

  RdmaId id_;
  std::optional<RdmaConnection> connection_;
  std::vector<std::byte> capsule_;
  unsigned in_flight_ = 0;  // our reads and sends
  bool more_ = false;
};

class RdmaListener final : public Listener {
 public:
  RdmaListener(Subsystem& subsystem, const Port& port)
      : subsystem_(subsystem), id_(events_.make_id()) {
    if (rdma_bind_addr(id_.get(), resolve(port).front().get()) != 0 ||
        rdma_listen(id_.get(), kBacklog) != 0) {
      if (errno == EADDRINUSE) throw Error("the port is in use; stop its server, or name another");
      if (errno != ENODEV && errno != EADDRNOTAVAIL) throw_errno("cannot listen");
      throw InputError("no RDMA device has this address; `rdma link` names their interfaces");
    }
    port_ = port_at(Fabric::kRdma, rdma_get_local_addr(id_.get()));
  }

  const Port& port() const override { return port_; }
  pollfd watch() const override { return events_.watch(); }

  void serve() override {
    const std::optional<RdmaEvent> event = events_.next();
    if (!event || event->type == RDMA_CM_EVENT_ESTABLISHED) return;
    if (event->type == RDMA_CM_EVENT_CONNECT_REQUEST) {
      RdmaId id(event->id);
      const RdmaAnswer answer{0, accept(id, *event)};
      if (id) rdma_reject(id.get(), &answer, sizeof answer);
    } else if (event->id->context != nullptr) {
      static_cast<Queue*>(event->id->context)->close();
    }
  }

 private:
  Refusal accept(RdmaId& id, const RdmaEvent& event) try {
    if (event.private_data.size() < sizeof(RdmaRequest)) return kBadLength;
    const auto request = record_in<RdmaRequest>(event.private_data);
    if (request.format != 0) return kBadFormat;
    if (request.queue > kMaxIoQueues) return kBadQueueId;
    if (request.send_entries_less_one >= kQueueDepth) return kBadSendSize;
    if (request.receive_entries == 0) return kBadReceiveSize;
    if (!subsystem_.make_room()) return kNoResources;
    subsystem_.add(std::make_shared<RdmaQueue>(subsystem_, id, request, event.reads_allowed));
    return kAccepted;
  } catch (const std::exception& error) {
    subsystem_.warn(std::string("refused a connection: ") + error.what());
    return kNoResources;
  }

  Subsystem& subsystem_;
  RdmaEvents events_;
  RdmaId id_;
  Port port_;
};

}  // namespace

std::unique_ptr<Listener> listen_on_rdma(Subsystem& subsystem, const Port& port) {
  return std::make_unique<RdmaListener>(subsystem, port);
}

}  // namespace omniflash::nvme
