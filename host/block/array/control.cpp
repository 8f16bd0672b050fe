#include "host/block/array/control.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <utility>

namespace omniflash::array {
namespace {

constexpr std::string_view kGreeting = "omniflash array 1\n";
constexpr std::size_t kMaxRequestBytes = 16384;
// Clients are served one at a time, so a silent one must not hold up the rest.
constexpr timeval kPatience{.tv_sec = 2, .tv_usec = 0};

std::string json_text(std::string_view text) {
  if (text.empty()) return "null";
  std::string result = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool plain = code >= ' ' && letter != '"' && letter != '\\';
    result += plain ? std::string(1, letter) : fmt::format("\\u{:04x}", code);
  }
  return result + '"';
}

int listen_at(const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (path.native().size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
  } else {
    path.native().copy(address.sun_path, sizeof address.sun_path);
    if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0) {
      return listener;
    }
  }
  const std::string cause = std::strerror(errno);
  close(listener);
  throw Error(fmt::format("{}: cannot listen there: {}; name another path with --control",
                          path.string(), cause));
}

void send_all(int client, std::string_view text) {
  while (!text.empty()) {
    const ssize_t sent = send(client, text.data(), text.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    text.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

// None if the request does not arrive whole.
std::vector<std::string> receive_words(int client) {
  std::string request(kMaxRequestBytes, '\0');
  std::size_t size = 0;
  for (ssize_t got = 1; got != 0; size += std::max<ssize_t>(got, 0)) {
    got = recv(client, &request[size], request.size() - size, 0);
    if (got < 0 && errno != EINTR) return {};
  }
  if (size == 0 || size == request.size() || request[size - 1] != '\0') return {};
  std::vector<std::string> words;
  for (std::size_t at = 0; at < size; at += words.back().size() + 1)
    words.emplace_back(&request[at]);
  return words;
}

unsigned parse_position(const std::string& word) {
  unsigned position = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), position);
  if (error != std::errc{} || *end != '\0') throw InputError("there is no member " + word);
  return position;
}

}  // namespace

ControlSocket::ControlSocket(Array& array, Clock& clock, const std::filesystem::path& path,
                             Open open)
    : array_(array), path_(path), open_(std::move(open)), listener_(listen_at(path)) {
  thread_ = clock.spawn([this, &clock] {
    while (!stopping_) {
      const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
      if (client < 0) {
        clock.sleep_until(clock.now() + 10'000'000);  // descriptors may have run out
        continue;
      }
      answer(client);
      close(client);
    }
  });
}

ControlSocket::~ControlSocket() {
  unlink(path_.c_str());
  stopping_ = true;
  shutdown(listener_, SHUT_RDWR);
  thread_.reset();
  close(listener_);
}

void ControlSocket::answer(int client) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(client, SOL_SOCKET, option, &kPatience, sizeof kPatience);
  }
  send_all(client, kGreeting);
  try {
    carry_out(receive_words(client));
    send_all(client, "0\n" + to_json(array_.status()));
  } catch (const std::exception& error) {
    const int status = dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
    send_all(client, fmt::format("{}\n{}", status, error.what()));
  }
}

void ControlSocket::carry_out(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == "status") return;
  if (words.size() == 2 && words[0] == "fail") return array_.fail(parse_position(words[1]));
  if (words.size() != 2 || (words[0] != "replace" && words[0] != "overwrite")) {
    throw InputError("the server does not know this request");
  }
  array_.replace([&] {
    Disk drive = open_(words[1]);
    drive.overwrite = words[0] == "overwrite";
    return drive;
  });
}

std::string to_json(const Status& status) {
  const Superblock& array = status.superblock;
  std::string members;
  for (unsigned position = 0; position < array.drives; ++position) {
    const Status::Member& member = status.members[position];
    members += fmt::format(R"({}{{"position": {}, "drive": {}, "state": "{}", "failure": {}}})",
                           position == 0 ? "" : ", ", position, json_text(member.name),
                           status.state_of(position), json_text(member.failure));
  }
  const std::string rebuild = array.rebuilding == 0
                                  ? "null"
                                  : fmt::format(R"({{"position": {}, "share": {}, "failure": {}}})",
                                                std::countr_zero(array.rebuilding),
                                                static_cast<double>(array.rebuilt_stripes) /
                                                    static_cast<double>(array.stripes),
                                                json_text(status.rebuild_failure));
  return fmt::format(
      R"({{"id": "{}", "state": "{}", "failure": {}, "format_version": {}, "capacity_bytes": {}, )"
      R"("chunk_bytes": {}, "members": [{}], "rebuild": {}, "busy_reads": {}, )"
      R"("twice_busy_reads": {}, "gc_window_us": {}, "degraded_reads": {}, "repaired_reads": {}}})",
      id_of(array), status.state(), json_text(status.failure), array.version,
      array.layout().capacity_pages() * kPageBytes, array.chunk_pages * kPageBytes, members,
      rebuild, status.counts.busy_reads, status.counts.twice_busy_reads, status.window_us,
      status.counts.degraded_reads, status.counts.repaired_reads);
}

}  // namespace omniflash::array
