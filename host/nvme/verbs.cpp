#include "host/nvme/verbs.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>

#include "driver/base/error.hpp"
#include "host/nvme/socket.hpp"

namespace omniflash::nvme {
namespace {

using Done = RdmaConnection::Done;

template <typename Object>
Object* made(Object* object) {
  if (object == nullptr) throw_errno("cannot set up an RDMA queue");
  return object;
}

void never_block(int descriptor) {
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

std::uint64_t work_id(Done::Kind kind, std::uint32_t index) {
  return std::uint64_t{kind} << 32U | index;
}

ibv_sge piece_of(Buffer memory, const ibv_mr& region) {
  return {reinterpret_cast<std::uintptr_t>(memory.data()),
          static_cast<std::uint32_t>(memory.size()), region.lkey};
}

}  // namespace

RdmaEvents::RdmaEvents() {
  int count = 0;
  if (ibv_device** devices = ibv_get_device_list(&count)) ibv_free_device_list(devices);
  if (count <= 0) {
    throw Error(
        "this machine has no RDMA device; use NVMe/TCP, or install ibverbs-providers and add "
        "Soft-RoCE to a network interface: `sudo rdma link add rxe0 type rxe netdev eth0`");
  }
  channel_.reset(rdma_create_event_channel());
  if (!channel_) throw_errno("no RDMA connection manager, which `sudo modprobe rdma_ucm` loads");
  never_block(channel_->fd);
}

RdmaId RdmaEvents::make_id() {
  rdma_cm_id* id = nullptr;
  rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP);
  return RdmaId(made(id));
}

std::optional<RdmaEvent> RdmaEvents::next() {
  rdma_cm_event* event = nullptr;
  if (rdma_get_cm_event(channel_.get(), &event) != 0) return std::nullopt;
  const rdma_conn_param& offer = event->param.conn;
  RdmaEvent copy{event->event, event->status, event->id, offer.initiator_depth};
  if (const auto* data = static_cast<const std::byte*>(offer.private_data)) {
    copy.private_data.assign(data, data + offer.private_data_len);
  }
  rdma_ack_cm_event(event);
  return copy;
}

RdmaConnection::RdmaConnection(rdma_cm_id& id, Buffer data, const Shape& shape)
    : shape_(shape),
      messages_(shape.receives * shape.receive_bytes + shape.sends * shape.send_bytes),
      domain_(made(ibv_alloc_pd(id.verbs))),
      data_region_(add_region(data, shape.data_access)),
      message_region_(add_region(messages_.bytes(), 0)),
      channel_(made(ibv_create_comp_channel(id.verbs))) {
  if (ibv_query_device(id.verbs, &device_) != 0) throw_errno("cannot query the RDMA device");
  never_block(channel_->fd);
  const auto receives = static_cast<std::uint32_t>(shape.receives);
  const auto sends = static_cast<std::uint32_t>(2 * shape.sends);
  completions_.reset(made(
      ibv_create_cq(id.verbs, static_cast<int>(receives + sends), nullptr, channel_.get(), 0)));
  ibv_qp_init_attr wanted{
      .send_cq = completions_.get(),
      .recv_cq = completions_.get(),
      .cap = {.max_send_wr = sends, .max_recv_wr = receives, .max_send_sge = 1, .max_recv_sge = 1},
      .qp_type = IBV_QPT_RC};
  if (rdma_create_qp(&id, domain_.get(), &wanted) != 0) throw_errno("cannot make a queue pair");
  pair_.reset(&id);
  for (std::uint32_t index = 0; index < receives; ++index) receive_again(index);
  rearm();
}

RdmaConnection::Region RdmaConnection::add_region(Buffer memory, int access) const {
  // The function itself, since the macro of that name wants a constant for the access.
  Region region(
      (ibv_reg_mr)(domain_.get(), memory.data(), memory.size(), access | IBV_ACCESS_LOCAL_WRITE));
  if (!region) throw_errno("cannot lock memory for RDMA, for which `ulimit -l` must leave room");
  return region;
}

Buffer RdmaConnection::receive_buffer(std::uint32_t index) const {
  return messages_.bytes().subspan(index * shape_.receive_bytes, shape_.receive_bytes);
}

Buffer RdmaConnection::send_buffer(std::uint32_t index) const {
  const std::size_t first = shape_.receives * shape_.receive_bytes;
  return messages_.bytes().subspan(first + index * shape_.send_bytes, shape_.send_bytes);
}

void RdmaConnection::post(ibv_send_wr work, Buffer memory, const Region& region) {
  ibv_sge piece = piece_of(memory, *region);
  work.sg_list = &piece;
  work.num_sge = 1;
  ibv_send_wr* refused = nullptr;
  errno = ibv_post_send(pair_->qp, &work, &refused);
  if (errno != 0) throw_errno("cannot send over RDMA");
}

void RdmaConnection::send(std::uint32_t index, std::size_t bytes,
                          std::optional<std::uint32_t> retired_key) {
  ibv_send_wr work{
      .wr_id = work_id(Done::kSent, index), .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
  if (retired_key && (device_.device_cap_flags & IBV_DEVICE_MEM_MGT_EXTENSIONS) != 0) {
    work.opcode = IBV_WR_SEND_WITH_INV;
    work.invalidate_rkey = *retired_key;
  }
  post(work, send_buffer(index).first(bytes), message_region_);
}

void RdmaConnection::read(std::uint32_t index, Buffer target, const Sgl& source) {
  post({.wr_id = work_id(Done::kRead, index),
        .opcode = IBV_WR_RDMA_READ,
        .send_flags = IBV_SEND_SIGNALED,
        .wr = {.rdma = {source.address, source.key()}}},
       target, data_region_);
}

void RdmaConnection::write(Buffer source, const Sgl& target) {
  post({.opcode = IBV_WR_RDMA_WRITE, .wr = {.rdma = {target.address, target.key()}}}, source,
       data_region_);
}

void RdmaConnection::receive_again(std::uint32_t index) {
  ibv_sge piece = piece_of(receive_buffer(index), *message_region_);
  ibv_recv_wr work{.wr_id = work_id(Done::kReceived, index), .sg_list = &piece, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  errno = ibv_post_recv(pair_->qp, &work, &refused);
  if (errno != 0) throw_errno("cannot receive over RDMA");
}

void RdmaConnection::rearm() {
  ibv_cq* queue = nullptr;
  void* context = nullptr;
  while (ibv_get_cq_event(channel_.get(), &queue, &context) == 0) ibv_ack_cq_events(queue, 1);
  errno = ibv_req_notify_cq(completions_.get(), 0);
  if (errno != 0) throw_errno("cannot wait for RDMA completions");
}

std::optional<Done> RdmaConnection::next() {
  ibv_wc completion;
  const int count = ibv_poll_cq(completions_.get(), 1, &completion);
  if (count == 0) return std::nullopt;
  if (count < 0) throw Error("the RDMA completion queue failed");
  if (completion.status != IBV_WC_SUCCESS) {
    throw Error(
        fmt::format("the RDMA connection failed: {}", ibv_wc_status_str(completion.status)));
  }
  Done done{static_cast<Done::Kind>(completion.wr_id >> 32U),
            static_cast<std::uint32_t>(completion.wr_id)};
  if (done.kind == Done::kReceived) {
    // A write with immediate data uses up a receive too, and gives the length of the write.
    if (completion.opcode != IBV_WC_RECV) throw Error("the peer sent something but a message");
    done.message = receive_buffer(done.index).first(completion.byte_len);
  }
  return done;
}

}  // namespace omniflash::nvme
