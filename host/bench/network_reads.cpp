#include "host/bench/network_reads.hpp"

#include <endian.h>

#include <algorithm>
#include <random>

#include "driver/base/wall_clock.hpp"
#include "driver/commands.hpp"
#include "host/nvme/initiator/association.hpp"
#include "host/nvme/socket.hpp"

namespace omniflash {
namespace {

using nvme::Buffer;
using nvme::Bytes;
using nvme::bytes_of;
using nvme::record_in;

constexpr Nanos kPatienceNs = 10 * nvme::kSecond;

// Told of each read that has ended: its slot and its page's bytes.
using Arrived = std::function<void(std::size_t, Bytes)>;

void await_or_fail(pollfd watched, Clock& clock) {
  const Nanos deadline = deadline_after(clock, kPatienceNs);
  while (!nvme::await({&watched, 1}, clock, deadline)) {
    if (clock.now() >= deadline) throw Error("the server stopped answering");
  }
}

nvme::Sqe transfer(Opcode opcode, std::uint64_t page, std::uint32_t pages) {
  nvme::Sqe command{.opcode = static_cast<std::uint8_t>(opcode), .nsid = nvme::kNamespace};
  command.set_dw10_11(page);
  command.dw12 = pages - 1;
  return command;
}

void require_success(const nvme::Cqe& completion) {
  if (completion.status() == Status::kSuccess) return;
  throw Error("the target failed a command: " + std::string(describe(completion.status())));
}

class NvmeReader {
 public:
  NvmeReader(const std::string& url, unsigned depth, Clock& clock)
      : clock_(clock),
        association_(nvme::parse_address(url), clock, deadline_after(clock, kPatienceNs)),
        calls_(depth),
        pages_(std::size_t{depth} * kPageBytes) {}

  void start(std::size_t slot, std::uint64_t page) {
    calls_[slot] = {transfer(Opcode::kRead, page, 1),
                    {},
                    Buffer(pages_).subspan(slot * kPageBytes, kPageBytes)};
    if (!association_.io->send(calls_[slot])) throw Error("the queue is not that deep");
  }

  void collect(const Arrived& arrived) {
    nvme::Channel& channel = *association_.io;
    channel.flush();
    await_or_fail(channel.watch(), clock_);
    channel.receive([&](nvme::Call& call) {
      require_success(call.completion);
      arrived(&call - calls_.data(), call.target);
    });
  }

 private:
  Clock& clock_;
  nvme::Association association_;
  std::vector<nvme::Call> calls_;
  std::vector<std::byte> pages_;
};

// The least of the NBD protocol: the default export, reads, and simple replies.
class NbdReader {
 public:
  NbdReader(const std::string& host_and_port, unsigned depth, Clock& clock)
      : clock_(clock),
        socket_(nvme::connect_tcp(nvme::parse_port(nvme::Fabric::kTcp, host_and_port), clock,
                                  deadline_after(clock, kPatienceNs))),
        input_(depth * kReplyBytes) {
    put(htobe32(3));  // fixed newstyle, with no padding
    put(htobe64(0x4948'4156'454F'5054));
    put(htobe32(1));  // the export's name follows
    put(htobe32(0));
    while (filled_ < kGreetingBytes) exchange();
    filled_ = 0;
  }

  // Says goodbye, or the server would log an error.
  ~NbdReader() {
    request(2, 0, 0, 0);
    nvme::send_some(socket_, output_);
  }

  void start(std::size_t slot, std::uint64_t page) {
    request(0, slot, page * kPageBytes, kPageBytes);
  }

  void collect(const Arrived& arrived) {
    exchange();
    Bytes have = Bytes(input_).first(filled_);
    for (; have.size() >= kHeaderBytes; have = have.subspan(kReplyBytes)) {
      if (record_in<std::uint32_t>(have.subspan(4)) != 0) throw Error("NBD failed a read");
      if (have.size() < kReplyBytes) break;
      arrived(record_in<std::uint64_t>(have.subspan(8)), have.subspan(kHeaderBytes, kPageBytes));
    }
    std::memmove(input_.data(), have.data(), have.size());
    filled_ = have.size();
  }

 private:
  static constexpr std::size_t kGreetingBytes = 18 + 10;
  static constexpr std::size_t kHeaderBytes = 16;
  static constexpr std::size_t kReplyBytes = kHeaderBytes + kPageBytes;

  void put(auto field) { std::ranges::copy(bytes_of(field), std::back_inserter(output_)); }

  void request(std::uint32_t type, std::uint64_t cookie, std::uint64_t offset,
               std::uint32_t bytes) {
    put(htobe32(0x2560'9513));
    put(htobe32(type));
    put(cookie);
    put(htobe64(offset));
    put(htobe32(bytes));
  }

  void exchange() {
    const auto sent = output_.empty() ? 0 : nvme::send_some(socket_, output_);
    output_.erase(output_.begin(), output_.begin() + static_cast<long>(sent.value_or(0)));
    await_or_fail({socket_.get(), static_cast<short>(POLLIN | (output_.empty() ? 0 : POLLOUT))},
                  clock_);
    const auto received = nvme::receive_some(socket_, Buffer(input_).subspan(filled_));
    if (!sent || !received) throw Error("the NBD server closed the connection");
    filled_ += *received;
  }

  Clock& clock_;
  FileDescriptor socket_;
  std::vector<std::byte> output_;
  std::vector<std::byte> input_;
  std::size_t filled_ = 0;
};

template <typename Reader>
double reads_per_second(const std::string& server, const ReadLoad& load) {
  if (load.depth == 0 || load.span_pages == 0) throw InputError("there is nothing to read");
  WallClock clock;
  Reader reader(server, load.depth, clock);
  std::mt19937_64 random(load.seed);
  std::vector<std::uint64_t> wanted(load.depth);
  std::uint64_t started = 0;
  std::uint64_t ended = 0;
  const auto start = [&](std::size_t slot) {
    if (started++ < load.requests) reader.start(slot, wanted[slot] = random() % load.span_pages);
  };
  const Arrived arrived = [&](std::size_t slot, Bytes page) {
    if (record_in<std::uint64_t>(page) != wanted.at(slot)) throw Error("a read gave another page");
    ++ended;
    start(slot);
  };
  const Nanos began = clock.now();
  for (std::size_t slot = 0; slot < load.depth; ++slot) start(slot);
  while (ended < load.requests) reader.collect(arrived);
  return 1e9 * static_cast<double>(ended) / static_cast<double>(clock.now() - began);
}

}  // namespace

void fill_over_nvme(const std::string& url, std::uint64_t pages) {
  WallClock clock;
  const nvme::Association association(nvme::parse_address(url), clock,
                                      deadline_after(clock, kPatienceNs));
  const auto run = [&](const nvme::Call& call) {
    require_success(association.io->exchange(call, clock, deadline_after(clock, 6 * kPatienceNs)));
  };
  std::vector<std::byte> data(nvme::kMaxTransferBytes, std::byte{0xA5});
  for (std::uint64_t first = 0; first < pages; first += kMaxTransferPages) {
    const std::uint32_t count = std::min<std::uint64_t>(kMaxTransferPages, pages - first);
    for (std::uint64_t page = 0; page < count; ++page) {
      std::ranges::copy(bytes_of(first + page), &data[page * kPageBytes]);
    }
    run({transfer(Opcode::kWrite, first, count),
         Bytes(data).first(std::size_t{count} * kPageBytes)});
  }
  run({transfer(Opcode::kFlush, 0, 1)});
}

double read_over_nvme(const std::string& url, const ReadLoad& load) {
  return reads_per_second<NvmeReader>(url, load);
}

double read_over_nbd(const std::string& host_and_port, const ReadLoad& load) {
  return reads_per_second<NbdReader>(host_and_port, load);
}

}  // namespace omniflash
