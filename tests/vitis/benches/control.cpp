// The dispatch and FTL tops, with this file as the host and the shell. On the RTL's side a record
// is its struct's memory (rtl/shell/abi_pkg.sv), so that is how they are sent and read here.
//
// The tops are included for their argument lists.

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <utility>

#include "hls/tops/dispatch.cpp"
#include "hls/tops/ftl.cpp"
#include "hls/tops/log_ftl.cpp"
#include "tests/vitis/benches/bench.hpp"

namespace {

template <typename Record>
void put(In<Record>& port, Record record) {
  __builtin_clear_padding(&record);
  std::uint8_t bytes[wire_bits<Record>() / 8] = {};
  std::memcpy(bytes, &record, sizeof record);
  constexpr unsigned kBytes = transfer_bits<Record>() / 8;
  for (unsigned at = 0; at < sizeof bytes; at += kBytes) {
    Transfer<Record> transfer{};
    for (unsigned i = 0; i < kBytes; ++i) transfer.data.range(8 * i + 7, 8 * i) = bytes[at + i];
    port.write(transfer);
  }
}

template <typename Record>
Record get(Out<Record>& port) {
  REQUIRE(!port.empty());
  std::uint8_t bytes[wire_bits<Record>() / 8];
  constexpr unsigned kBytes = transfer_bits<Record>() / 8;
  for (unsigned at = 0; at < sizeof bytes; at += kBytes) {
    Transfer<Record> transfer = port.read();
    for (unsigned i = 0; i < kBytes; ++i) {
      bytes[at + i] = transfer.data.range(8 * i + 7, 8 * i).to_uint();
    }
  }
  Record record;
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

template <typename Record>
bool same(Record a, Record b) {
  __builtin_clear_padding(&a);
  __builtin_clear_padding(&b);
  return std::memcmp(&a, &b, sizeof a) == 0;
}

// Every byte is random, so a field that is missing from records.hpp, or out of place, shows.
template <typename Record>
Record random_record(std::initializer_list<std::size_t> bools = {}) {
  static std::mt19937 random(1);
  std::uint8_t bytes[sizeof(Record)];
  for (std::uint8_t& byte : bytes) byte = random();
  for (const std::size_t offset : bools) bytes[offset] &= 1U;
  Record record;
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

template <typename Record>
void check_unpack(const Record& record) {
  In<Record> port;
  put(port, record);
  REQUIRE(same(unpack<Record>(port.read(), port), record) && port.empty());
}

template <typename Record>
void check_both_ways(std::initializer_list<std::size_t> bools = {}) {
  const auto record = random_record<Record>(bools);
  check_unpack(record);
  Out<Record> port;
  write_record<Record>(port, record);
  REQUIRE(same(get<Record>(port), record));
}

void records() {
  for (int round = 0; round < 50; ++round) {
    check_unpack(random_record<FetchedCommand>());
    check_both_ways<FinishedCommand>();
    check_both_ways<Job>({offsetof(Job, more)});
    check_both_ways<JobDone>();
    check_both_ways<FlashOp>({offsetof(FlashOp, untimed)});
    check_both_ways<FlashDone>();
    check_both_ways<MemoryRequest>();
    check_both_ways<MemoryResponse>({offsetof(MemoryResponse, failed)});
    check_both_ways<FtlRequest>();
    check_both_ways<FtlReply>();
    check_both_ways<KernelParams>();
    check_both_ways<KernelStatus>();
    check_both_ways<xclbin::Tick>({offsetof(xclbin::Tick, run), offsetof(xclbin::Tick, quiet)});
  }
}

// Gives two old ticks from before the start, and then calls `pass` before each of the top's passes.
// Once that has returned false, kRun is clear.
template <typename Pass>
void drive(In<xclbin::Tick>& ticks, Pass pass) {
  for (int old = 0; old < 2; ++old) put<xclbin::Tick>(ticks, {0, false, true});
  ticks.refill = [&ticks, pass, now = Nanos{0}, run = true]() mutable {
    REQUIRE(now < 10'000'000);
    run = run && pass();
    put<xclbin::Tick>(ticks, {now += 100, run, true});
  };
}

// Card memory, behind a port that answers at once.
struct Memory {
  explicit Memory(std::size_t size) : bytes(static_cast<std::uint8_t*>(std::calloc(size, 1))) {}
  ~Memory() { std::free(bytes); }

  void serve() {
    while (!requests.empty()) {
      const auto request = get<MemoryRequest>(requests);
      MemoryResponse response{{}, request.tag, false};
      if (request.op == MemoryOp::kRead) std::memcpy(&response.data, &bytes[request.address], 64);
      if (request.op == MemoryOp::kRead || request.op == MemoryOp::kConfirm) put(done, response);
      for (unsigned i = 0; i < 64 && request.op == MemoryOp::kWrite; ++i) {
        if ((request.mask >> i & 1U) == 0) continue;
        bytes[request.address + i] = request.data.word[i / 4] >> (i % 4 * 8);
      }
    }
  }

  std::uint8_t* bytes;
  Out<MemoryRequest> requests;
  In<MemoryResponse> done;
};

struct DispatchBench {
  static constexpr std::uint64_t kShared = 1 << 16;

  void submit(Opcode opcode, std::uint16_t id) {
    FetchedCommand command{};
    command.command.opcode = opcode;
    command.command.id = id;
    command.command.namespace_id = 1;
    command.command.io.data = 4096;
    command.command.io.first_page = 7;
    command.queue = 3;
    put(fetched, command);
  }

  Memory card{kShared};
  In<xclbin::Tick> ticks;
  In<FetchedCommand> fetched;
  Out<FinishedCommand> finished;
  Out<Job> jobs;
  In<JobDone> jobs_done;
};

// The command waits from before the start, so it also shows that the old ticks lose nothing.
void dispatch_reads() {
  DispatchBench b;
  Out<FtlRequest> requests;
  In<FtlReply> replies;
  b.submit(Opcode::kRead, 42);
  drive(b.ticks, [&] {
    if (!requests.empty()) {
      const auto request = get<FtlRequest>(requests);
      REQUIRE(request.first_page == 7 && request.pages == 1 && request.data == 4096);
      put<FtlReply>(replies, {Status::kSuccess, request.tag, kResultMetGc});
    }
    if (!b.finished.empty()) put<JobDone>(b.jobs_done, {});  // arrives while stopping
    return b.finished.empty();
  });
  omniflash_dispatch(100, b.kShared, 7, 0, 0, b.ticks, b.fetched, b.finished, b.jobs, b.jobs_done,
                     b.card.requests, b.card.done, requests, replies);
  REQUIRE(same(get<FinishedCommand>(b.finished), {kResultMetGc, 42, Status::kSuccess, 3}));
  REQUIRE(b.finished.empty() && b.jobs_done.empty());
}

void dispatch_alone() {
  DispatchBench b;
  b.submit(Opcode::kIdentify, 1);
  b.submit(Opcode::kRead, 2);
  drive(b.ticks, [&] {
    b.card.serve();
    return b.finished.size() < 2;
  });
  omniflash_dispatch_only(0, b.kShared, 0, 3, 15, b.ticks, b.fetched, b.finished, b.jobs,
                          b.jobs_done, b.card.requests, b.card.done);
  for (int i = 0; i < 2; ++i) {
    const auto finished = get<FinishedCommand>(b.finished);
    REQUIRE(finished.status == (finished.id == 1 ? Status::kSuccess : Status::kInvalidOpcode));
  }
  Identity identity;
  std::memcpy(&identity, &b.card.bytes[4096], sizeof identity);
  REQUIRE(identity.shared_bytes == b.kShared && identity.capacity_pages == 0);
  REQUIRE(identity.placement_handles == 3 && identity.tenants == 15);
}

constexpr unsigned kPages = 60;

// More pages than the buffer holds go to a drive whose flash and lane answer at once. Returns how
// many programs that took.
template <typename Boot>
unsigned write_pages(decltype(omniflash_ftl) top, const Boot& boot, Memory& card) {
  constexpr CardAddress kBootAt = 1 << 19;
  std::memcpy(&card.bytes[kBootAt], &boot, sizeof boot);

  In<xclbin::Tick> ticks;
  In<FtlRequest> requests;
  Out<FtlReply> replies;
  Out<Job> jobs;
  In<JobDone> jobs_done;
  Out<FlashOp> flash;
  In<FlashDone> flash_done;
  unsigned copied_in = 0;
  unsigned programs = 0;
  put<FtlRequest>(requests, {0, 0, kPages, 9, FtlRequestKind::kWrite});
  drive(ticks, [&] {
    card.serve();
    if (!jobs.empty()) {
      const auto job = get<Job>(jobs);
      if (job.source < kPages * kPageBytes) copied_in += job.source_bytes / kPageBytes;
      if (!job.more) put<JobDone>(jobs_done, {job.tag, {}, kPageBytes, 0});
    }
    if (!flash.empty()) {
      const auto op = get<FlashOp>(flash);
      programs += op.kind == FlashOpKind::kProgram;
      put<FlashDone>(flash_done, {op.kind, op.reg, FlashStatus::kOk, op.plane});
    }
    return replies.empty();
  });
  top(kBootAt, ticks, requests, replies, jobs, jobs_done, flash, flash_done, card.requests,
      card.done);
  REQUIRE(same(get<FtlReply>(replies), {Status::kSuccess, 9, 0}));
  REQUIRE(copied_in == kPages);
  return programs;
}

ftl::Boot small_drive() {
  ftl::Boot boot{{}, 1 << 20};
  ftl::Config& config = boot.config;
  config.channels = 4;
  config.planes_per_channel = 1;
  config.blocks_per_plane = 32;
  config.pages_per_block = 16;
  config.stripe_width = 4;
  config.capacity_pages = 600;
  config.buffer_pages = 16;
  config.flush_above_pages = 12;
  config.gc_below_blocks = 4;
  config.force_below_blocks = 2;
  config.registers = 1;
  return boot;
}

void ftl_writes() {
  const ftl::Boot boot = small_drive();
  const ftl::Layout layout = ftl::lay_out(boot.config, boot.first_table);
  const unsigned flushed = kPages - boot.config.buffer_pages;
  Memory card(layout.end);
  REQUIRE(write_pages(omniflash_ftl, boot, card) >= flushed);
  const auto* map = reinterpret_cast<const std::uint32_t*>(card.bytes + layout.map);
  REQUIRE(std::count(map, map + 80, 0U) <= 80 - flushed);
}

// A program is two units, and a stripe has three of those and their parity.
void log_writes() {
  ftl::log::LogBoot boot{small_drive(), {{1, 2, 1}, {}, 0}};
  ftl::Config& config = boot.common.config;
  config.buffer_pages = 30;
  config.force_below_blocks = 3;
  const ftl::Layout layout = ftl::lay_out(config, boot.common.first_table);
  Memory card(layout.end);
  REQUIRE(write_pages(omniflash_log_ftl, boot, card) >= (kPages - config.buffer_pages) / 6 * 4);
  const auto* map = reinterpret_cast<const std::uint32_t*>(card.bytes + layout.stamps);
  REQUIRE(std::count(map, map + kPages, 0U) == 0);
}

void log_boots() {
  const ftl::log::LogBoot boot{small_drive(), {{2, 4, 1}, {11, 12, {13, 14}, {15, 16}}, 17}};
  std::uint8_t bytes[3 * kLineBytes] = {};
  std::memcpy(bytes, &boot, sizeof boot);
  static ftl::log::Log state;
  ask_for_boot(state, 0);
  for (std::uint32_t line = 3; line-- > 0;) {
    MemoryResponse response{{}, line, false};
    std::memcpy(&response.data, &bytes[line * kLineBytes], kLineBytes);
    state.memory.responses.push(response);
    REQUIRE(continue_boot(state) == (line == 0));
  }
  REQUIRE(same(state.config, boot.common.config) && same(state.settings, boot.settings));
}

// Every field of the record is different, so a field that is out of place shows.
void ftl_boots() {
  ftl::Boot boot{{4,
                  2,
                  32,
                  16,
                  0,
                  600,
                  17,
                  12,
                  5,
                  3,
                  7,
                  8,
                  9,
                  1,
                  6,
                  true,
                  false,
                  true,
                  {21, 22, 23, 24, 25, 26, 27},
                  28,
                  29},
                 CardAddress{3} << 32U};
  static ftl::Ftl state;
  ftl::ask_for_boot(state, 0);
  for (std::uint32_t line = 2; line-- > 0;) {
    MemoryResponse response{{}, line, false};
    std::memcpy(&response.data, reinterpret_cast<char*>(&boot) + line * 64, line == 0 ? 64 : 48);
    state.memory.responses.push(response);
    REQUIRE(ftl::continue_boot(state) == (line == 0));
  }
  REQUIRE(same(state.config, boot.config) && state.at.zero_page == boot.first_table);
}

// A write beyond the stream's room would wait, and the top would take no response meanwhile.
void full_port() {
  for (const std::size_t room : {1, 2, 3}) {
    ControlLoop loop;
    In<xclbin::Tick> ticks;
    put<xclbin::Tick>(ticks, {0, true, false});
    REQUIRE(loop.next(ticks));
    Fifo<MemoryRequest, 8> waiting;
    MemoryRequest sent[5];
    for (MemoryRequest& request : sent) waiting.push(request = random_record<MemoryRequest>());
    Out<MemoryRequest> port;
    Out<MemoryRequest> taken;
    port.room = room;
    for (int transfer = 0; transfer < 10; ++transfer) {
      loop.send<MemoryRequest>(waiting, port);
      REQUIRE(!port.empty() && port.size() <= room);
      taken.write(port.read());
    }
    REQUIRE(waiting.empty() && port.empty());
    for (const MemoryRequest& request : sent) REQUIRE(same(get<MemoryRequest>(taken), request));
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::pair<std::string, void (*)()> cases[] = {{"records", records},
                                                      {"dispatch_reads", dispatch_reads},
                                                      {"dispatch_alone", dispatch_alone},
                                                      {"full_port", full_port},
                                                      {"ftl_boots", ftl_boots},
                                                      {"ftl_writes", ftl_writes},
                                                      {"log_boots", log_boots},
                                                      {"log_writes", log_writes}};
  REQUIRE(count == 2);
  for (const auto& named : cases) {
    if (named.first != arguments[1]) continue;
    named.second();
    return 0;
  }
  return 2;
}
