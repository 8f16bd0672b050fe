// A subsystem on a small model drive, and peers that reach it through socket pairs. With no
// `threads` everything runs on the test's own. The subsystem's time is the test's to set.
#pragma once

#include <gtest/gtest.h>
#include <nvme/types.h>

#include <atomic>
#include <mutex>

#include "driver/base/wall_clock.hpp"
#include "host/block/flash_device.hpp"
#include "host/nvme/pdu.hpp"
#include "host/nvme/target/subsystem.hpp"
#include "host/nvme/target/tcp.hpp"
#include "host/open/backend.hpp"

namespace omniflash::nvme {

constexpr std::string_view kName = "nqn.2026-01.test:drive";
constexpr std::string_view kHostName = "nqn.2026-01.test:host";
constexpr std::uint32_t kWindowPages = 64;
constexpr std::uint32_t kNamespacePages = 256;

struct Rig {
  explicit Rig(const Limits& limits = {}, unsigned threads = 0,
               const std::vector<KeyedHost>& keyed = {},
               const sim::Profile& profile = sim::load_profile("small"),
               const std::vector<Isolation>& namespaces = {})
      : backend(profile, {}, clock),
        device(backend.transport(), clock),
        blocks(device, [this] { flush(); }),
        subsystem(clock,
                  {.blocks = [this](Priority) -> auto& { return past_gate(); },
                   .device = &device,
                   .namespaces = divide(namespaces)},
                  {.nqn = std::string(kName),
                   .keyed_hosts = keyed,
                   .allow_anyone = keyed.empty(),
                   .threads = threads,
                   .limits = limits,
                   .warn = [this](const std::string& text) { warnings.push_back(text); }}) {}

  // Each is named by its id.
  std::vector<block::Namespace> divide(const std::vector<Isolation>& isolations) {
    std::vector<block::Namespace> made;
    made.reserve(isolations.size());
    for (const Isolation isolation : isolations) {
      made.push_back(block::NamespaceTable(blocks, &device)
                         .create(std::to_string(made.size() + 1),
                                 std::uint64_t{kNamespacePages} * kPageBytes, isolation));
    }
    return made;
  }

  void pass(Nanos time) {
    subsystem.tick(subsystem.now() + time);
    subsystem.sweep();
  }

  block::BlockDevice& past_gate() {
    const std::lock_guard wait(gate);
    return blocks;
  }

  void flush() {
    if (flushes_fail) throw Error("the host's disk failed");
    ++flushes;
  }

  std::atomic<unsigned> flushes = 0;
  bool flushes_fail = false;
  std::mutex gate;  // while the test holds it, a worker's command goes on running
  WallClock clock;
  Backend backend;
  Device device;
  block::FlashDevice blocks;
  std::vector<std::string> warnings;
  Subsystem subsystem;
};

inline Sqe io(auto opcode, std::uint64_t dw10_11 = 0, std::uint32_t dw12 = 0) {
  Sqe command{.opcode = static_cast<std::uint8_t>(opcode), .nsid = kNamespace, .dw12 = dw12};
  command.set_dw10_11(dw10_11);
  return command;
}

inline Sqe lease(std::uint32_t token, bool resume = false) {
  return {.opcode = kLeaseOpcode, .dw10 = token, .dw14 = kWindowPages, .dw15 = resume ? 1U : 0U};
}

class Peer {
 public:
  explicit Peer(Rig& rig) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
    socket_ = FileDescriptor(ends[0]);
    queue = make_tcp_queue(rig.subsystem, FileDescriptor(ends[1]), {}, {});
    rig.subsystem.add(queue);
    reader_.max_data_bytes = kMaxTransferBytes;
  }

  // Lets the target work, and takes none of what it sends.
  void push(Bytes bytes) {
    do {
      bytes = bytes.subspan(send_some(socket_, bytes).value_or(bytes.size()));
      queue->serve(POLLIN);
    } while (!bytes.empty() && !queue->closed());
  }

  // Takes all that the target has to send. Data goes to `data`.
  std::optional<Cqe> drain() {
    std::optional<Cqe> last;
    for (std::size_t bytes = 1; bytes != 0;) {
      queue->serve(POLLIN);
      reader_.filled(bytes = receive_some(socket_, reader_.room()).value_or(0));
      while (const std::optional<Pdu> pdu = reader_.next()) {
        if (pdu->type == PduType::kResponse) last = record_in<Cqe>(pdu->header);
        if (pdu->type == PduType::kDataToHost) data.assign(pdu->data.begin(), pdu->data.end());
      }
    }
    return last;
  }

  static std::vector<std::byte> pdu(PduType type, Bytes header, Bytes payload = {}) {
    PduWriter writer;
    writer.add(type, header, payload);
    return {writer.unsent().begin(), writer.unsent().end()};
  }

  // `bytes` is the length of data that is not in the capsule.
  static std::vector<std::byte> capsule(Sqe command, Bytes source = {}, std::uint32_t bytes = 0) {
    command.flags = kUsesSgl;
    command.sgl = source.empty() ? Sgl::plain(SglType::kTransport, bytes)
                                 : Sgl::plain(SglType::kInCapsule, source.size());
    return pdu(PduType::kCommand, bytes_of(command), source);
  }

  Status run(const Sqe& command, Bytes source = {}, std::uint32_t bytes = 0) {
    data.clear();
    push(capsule(command, source, bytes));
    completion = drain().value_or(Cqe{.status_bits = 0xFFFF});
    return completion.status();
  }

  static std::vector<std::byte> connect_capsule(std::uint16_t id, std::uint16_t controller,
                                                std::uint32_t keep_alive_ms = 0,
                                                std::string_view host = kHostName) {
    nvmf_connect_data names{.cntlid = controller};
    host.copy(names.hostnqn, host.size());
    kName.copy(names.subsysnqn, kName.size());
    return capsule({.opcode = kFabricsOpcode,
                    .nsid = nvme_fabrics_type_connect,
                    .dw10 = std::uint32_t{id} << 16U,
                    .dw11 = kQueueDepth - 1,
                    .dw12 = keep_alive_ms},
                   bytes_of(names));
  }

  Status connect(std::uint16_t id, std::uint16_t controller, std::uint32_t keep_alive_ms = 0) {
    push(pdu(PduType::kHello, bytes_of(Greeting{})));
    push(connect_capsule(id, controller, keep_alive_ms, host_nqn));
    completion = drain().value();
    return completion.status();
  }

  static Sqe configure(std::uint32_t value) {
    return {.opcode = kFabricsOpcode,
            .nsid = nvme_fabrics_type_property_set,
            .dw11 = NVME_REG_CC,
            .dw12 = value};
  }

  std::string host_nqn{kHostName};
  std::shared_ptr<Queue> queue;
  Cqe completion{};
  std::vector<std::byte> data;

 private:
  FileDescriptor socket_;
  PduReader reader_;
};

// An enabled controller with one I/O queue.
struct Host {
  explicit Host(Rig& rig, std::uint32_t keep_alive_ms = 0) : admin(rig), io(rig) {
    EXPECT_EQ(admin.connect(0, kAnyController, keep_alive_ms), Status::kSuccess);
    id = admin.completion.result;
    EXPECT_EQ(admin.run(Peer::configure(1)), Status::kSuccess);
    EXPECT_EQ(io.connect(1, id), Status::kSuccess);
  }

  bool reads() { return io.run(nvme::io(Opcode::kRead), {}, kPageBytes) == Status::kSuccess; }

  Peer admin;
  Peer io;
  std::uint16_t id = 0;
};

}  // namespace omniflash::nvme
