// One reliable RDMA connection, as both ends use it. Nothing here blocks.
#pragma once

#include <poll.h>
#include <rdma/rdma_cma.h>

#include <memory>
#include <optional>
#include <vector>

#include "host/nvme/arena.hpp"

namespace omniflash::nvme {

template <auto kDestroy>
struct Destroy {
  void operator()(auto* object) const { kDestroy(object); }
};
using RdmaId = std::unique_ptr<rdma_cm_id, Destroy<rdma_destroy_id>>;

// A copy of one of the connection manager's events.
struct RdmaEvent {
  rdma_cm_event_type type;
  int status;
  rdma_cm_id* id;
  std::uint8_t reads_allowed;  // how many RDMA reads the peer serves at once
  std::vector<std::byte> private_data;
};

class RdmaEvents {
 public:
  // Throws an Error that names the cure if the machine has no RDMA device.
  RdmaEvents();

  // It must not outlive this object.
  RdmaId make_id();
  pollfd watch() const { return {channel_->fd, POLLIN, 0}; }
  std::optional<RdmaEvent> next();

 private:
  std::unique_ptr<rdma_event_channel, Destroy<rdma_destroy_event_channel>> channel_;
};

// What the peer must be allowed to do to memory that our RDMA reads fill. In iWARP the answer to a
// read arrives as a write to that memory, and InfiniBand and RoCE need nothing.
constexpr int access_for_reads(ibv_transport_type transport) {
  return transport == IBV_TRANSPORT_IWARP ? IBV_ACCESS_REMOTE_WRITE : 0;
}

class RdmaConnection {
 public:
  struct Shape {
    std::size_t receives;
    std::size_t receive_bytes;
    std::size_t sends;  // each may have one RDMA read or write beside it
    std::size_t send_bytes;
    int data_access;  // what the peer may do to `data`
  };

  struct Done {
    enum Kind : std::uint8_t { kReceived, kSent, kRead } kind;
    std::uint32_t index;
    Bytes message;  // for kReceived; valid until receive_again
  };

  // Makes the queue pair of `id`, registers `data` and posts the receives. Both must outlive this
  // object. It has its own protection domain, so its keys open no other connection's memory.
  RdmaConnection(rdma_cm_id& id, Buffer data, const Shape& shape);

  const ibv_device_attr& device() const { return device_; }
  std::uint32_t data_key() const { return data_region_->rkey; }
  pollfd watch() const { return {channel_->fd, POLLIN, 0}; }

  Buffer send_buffer(std::uint32_t index) const;
  void send(std::uint32_t index, std::size_t bytes, std::optional<std::uint32_t> retired_key = {});
  // Between a part of `data` and the peer's memory. A write is done when the next send is.
  void read(std::uint32_t index, Buffer target, const Sgl& source);
  void write(Buffer source, const Sgl& target);
  void receive_again(std::uint32_t index);

  // Call this after each event of watch(), and then next() until it gives nothing.
  void rearm();
  // Throws an Error if any work failed, which ends the connection.
  std::optional<Done> next();

 private:
  using Region = std::unique_ptr<ibv_mr, Destroy<ibv_dereg_mr>>;

  Region add_region(Buffer memory, int access) const;
  Buffer receive_buffer(std::uint32_t index) const;
  void post(ibv_send_wr work, Buffer memory, const Region& region);

  Shape shape_;
  ibv_device_attr device_{};
  ZeroedMemory messages_;
  std::unique_ptr<ibv_pd, Destroy<ibv_dealloc_pd>> domain_;
  Region data_region_;
  Region message_region_;
  std::unique_ptr<ibv_comp_channel, Destroy<ibv_destroy_comp_channel>> channel_;
  std::unique_ptr<ibv_cq, Destroy<ibv_destroy_cq>> completions_;
  std::unique_ptr<rdma_cm_id, Destroy<rdma_destroy_qp>> pair_;  // owns only the id's queue pair
};

}  // namespace omniflash::nvme
