// The host's side of NVMe over RDMA. Data is copied through one registered block, so that the
// target holds a key to nothing else.
#include <fmt/core.h>

#include <algorithm>

#include "driver/base/error.hpp"
#include "host/nvme/initiator/channel.hpp"
#include "host/nvme/socket.hpp"
#include "host/nvme/verbs.hpp"

namespace omniflash::nvme {
namespace {

constexpr int kResolveMs = 2000;
constexpr std::uint8_t kRetries = 7;

class RdmaChannel final : public Channel {
 public:
  RdmaChannel(const Port& port, std::uint16_t queue, std::uint16_t entries, Clock& clock,
              Nanos deadline)
      : Channel(entries),
        id_(events_.make_id()),
        arena_(queue == 0 ? kMaxAdminBytes : kQueueBytes),
        capsule_bytes_(queue == 0 ? 0 : kInCapsuleBytes),
        slots_(entries) {
    const auto step = [&](int result, rdma_cm_event_type wanted) {
      if (result != 0) throw_errno("cannot reach it through any RDMA device");
      expect(wanted, clock, deadline);
    };
    step(rdma_resolve_addr(id_.get(), nullptr, resolve(port).front().get(), kResolveMs),
         RDMA_CM_EVENT_ADDR_RESOLVED);
    step(rdma_resolve_route(id_.get(), kResolveMs), RDMA_CM_EVENT_ROUTE_RESOLVED);
    connection_ = std::make_unique<RdmaConnection>(
        *id_, arena_.all(),
        RdmaConnection::Shape{entries, sizeof(Cqe), entries, sizeof(Sqe) + capsule_bytes_,
                              IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE});
    const RdmaRequest request{0, queue, entries, static_cast<std::uint16_t>(entries - 1)};
    rdma_conn_param terms{.private_data = &request,
                          .private_data_len = sizeof request,
                          .responder_resources = static_cast<std::uint8_t>(
                              std::min(connection_->device().max_qp_rd_atom, 0xFE)),
                          .flow_control = 1,
                          .retry_count = kRetries,
                          .rnr_retry_count = kRetries};
    step(rdma_connect(id_.get(), &terms), RDMA_CM_EVENT_ESTABLISHED);
    either_.add(connection_->watch());
    either_.add(events_.watch());
  }

  ~RdmaChannel() override { rdma_disconnect(id_.get()); }

  pollfd watch() const override { return either_.watch(); }

  void receive(const Finished& finished) override {
    connection_->rearm();
    while (const std::optional<RdmaConnection::Done> done = connection_->next()) {
      if (done->kind == RdmaConnection::Done::kSent) {
        slots_[done->index].sending = false;
        continue;
      }
      if (done->message.size() != sizeof(Cqe)) throw Error("the target sent a short response");
      const auto completion = record_in<Cqe>(done->message);
      connection_->receive_again(done->index);
      const Call& call = call_of(completion.id);
      const Buffer data = std::exchange(slots_[completion.id].data, {});
      if (!call.target.empty() && completion.status() == Status::kSuccess) {
        std::ranges::copy(data, call.target.begin());
      }
      arena_.give_back(data);
      finish(completion, finished);
    }
    if (events_.next()) throw Error("the connection was closed");
  }

 private:
  struct Slot {
    Buffer data;           // in the arena
    bool sending = false;  // the response can come before we learn that the command has left
  };

  void expect(rdma_cm_event_type wanted, Clock& clock, Nanos deadline) {
    std::optional<RdmaEvent> event;
    while (!(event = events_.next())) {
      if (clock.now() >= deadline) throw Error("nothing answers there over RDMA");
      pollfd watched = events_.watch();
      await({&watched, 1}, clock, deadline);
    }
    if (event->type == wanted) return;
    throw Error(fmt::format("cannot connect: {}; is `omniflash serve --nvme-rdma` running there?",
                            rdma_event_str(event->type)));
  }

  bool transmit(Call& call) override {
    Sqe& command = call.command;
    Slot& slot = slots_[command.id];
    if (slot.sending) return false;
    const auto bytes = static_cast<std::uint32_t>(call.source.size() + call.target.size());
    const bool in_capsule = !call.source.empty() && bytes <= capsule_bytes_;
    if (!in_capsule && bytes != 0) {
      slot.data = arena_.take(bytes);
      if (slot.data.empty()) return false;
    }
    command.sgl = in_capsule ? Sgl::plain(SglType::kInCapsule, bytes)
                             : Sgl::keyed(reinterpret_cast<std::uintptr_t>(slot.data.data()), bytes,
                                          connection_->data_key());
    const Buffer capsule = connection_->send_buffer(command.id);
    std::ranges::copy(bytes_of(command), capsule.begin());
    std::ranges::copy(call.source,
                      (in_capsule ? capsule.subspan(sizeof command) : slot.data).begin());
    connection_->send(command.id, sizeof command + (in_capsule ? bytes : 0));
    slot.sending = true;
    return true;
  }

  RdmaEvents events_;
  RdmaId id_;
  Arena arena_;
  std::uint32_t capsule_bytes_;
  std::vector<Slot> slots_;
  std::unique_ptr<RdmaConnection> connection_;
  AnyOf either_;
};

}  // namespace

std::unique_ptr<Channel> open_rdma_channel(const Port& port, std::uint16_t queue,
                                           std::uint16_t entries, Clock& clock, Nanos deadline) {
  return std::make_unique<RdmaChannel>(port, queue, entries, clock, deadline);
}

}  // namespace omniflash::nvme
