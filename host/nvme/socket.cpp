#include "host/nvme/socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "driver/base/error.hpp"

namespace omniflash::nvme {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

void set_option(const FileDescriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// TCP's own probes find a vanished host that has turned NVMe's keep-alive off.
void tune(const FileDescriptor& socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
}

std::optional<std::size_t> moved(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  return std::nullopt;
}

// Returns an errno, or zero.
int connect_to(const FileDescriptor& socket, SocketAddress address, Clock& clock, Nanos deadline) {
  if (!socket) return errno;
  if (connect(socket.get(), address.get(), address.bytes) != 0 && errno != EINPROGRESS) {
    return errno;
  }
  for (pollfd writable{socket.get(), POLLOUT, 0}; !await({&writable, 1}, clock, deadline);) {
    if (clock.now() >= deadline) return ETIMEDOUT;
  }
  int error = 0;
  socklen_t bytes = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &bytes);
  return error;
}

}  // namespace

Bell::Bell() : descriptor_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!descriptor_) throw_errno("cannot make an event descriptor");
}

void Bell::ring() const { eventfd_write(descriptor_.get(), 1); }

void Bell::clear() const {
  eventfd_t rings = 0;
  eventfd_read(descriptor_.get(), &rings);
}

AnyOf::AnyOf() : descriptor_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!descriptor_) throw_errno("cannot make an epoll descriptor");
}

void AnyOf::add(const pollfd& readable) const {
  epoll_event event{.events = EPOLLIN};
  if (epoll_ctl(descriptor_.get(), EPOLL_CTL_ADD, readable.fd, &event) != 0) {
    throw_errno("cannot watch a descriptor");
  }
}

void throw_errno(std::string_view what) {
  throw Error(fmt::format("{}: {}", what, std::strerror(errno)));
}

bool SocketAddress::is_loopback() const {
  if (storage.ss_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(storage).sin6_addr);
  }
  const in_addr_t host = ntohl(reinterpret_cast<const sockaddr_in&>(storage).sin_addr.s_addr);
  return host >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::vector<SocketAddress> resolve(const Port& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string service = std::to_string(port.number);
  if (const int error = getaddrinfo(port.host.c_str(), service.c_str(), &hints, &found)) {
    const std::string message = fmt::format("cannot find {}: {}", port.host, gai_strerror(error));
    if (error == EAI_NONAME) throw InputError(message);
    throw Error(message);
  }
  std::vector<SocketAddress> all;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    SocketAddress address{.bytes = entry->ai_addrlen};
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    all.insert(entry->ai_family == AF_INET ? all.begin() : all.end(), address);
  }
  freeaddrinfo(found);
  return all;
}

Port port_at(Fabric fabric, const sockaddr* address) {
  char host[NI_MAXHOST] = "";
  getnameinfo(address, sizeof(sockaddr_in6), host, sizeof host, nullptr, 0, NI_NUMERICHOST);
  // Both families keep the port in the same place.
  return {fabric, host, ntohs(reinterpret_cast<const sockaddr_in*>(address)->sin_port)};
}

Port local_port(const FileDescriptor& socket) {
  SocketAddress address;
  getsockname(socket.get(), address.get(), &address.bytes);
  return port_at(Fabric::kTcp, address.get());
}

FileDescriptor listen_tcp(const Port& port) {
  SocketAddress address = resolve(port).front();
  FileDescriptor listener(socket(address.storage.ss_family, SOCK_STREAM | kSocketFlags, 0));
  if (!listener) throw_errno("cannot make a socket");
  set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
  if (bind(listener.get(), address.get(), address.bytes) == 0 &&
      listen(listener.get(), SOMAXCONN) == 0) {
    return listener;
  }
  if (errno == EADDRINUSE) throw Error("the port is in use; stop its server, or name another");
  if (errno == EADDRNOTAVAIL) throw InputError("this machine has no such address");
  throw_errno("cannot listen");
}

FileDescriptor accept_tcp(const FileDescriptor& listener, Port& peer) {
  SocketAddress address;
  FileDescriptor socket(accept4(listener.get(), address.get(), &address.bytes, kSocketFlags));
  if (!socket) return socket;
  tune(socket);
  peer = port_at(Fabric::kTcp, address.get());
  return socket;
}

FileDescriptor connect_tcp(const Port& port, Clock& clock, Nanos deadline) {
  int error = 0;
  for (const SocketAddress& address : resolve(port)) {
    FileDescriptor made(socket(address.storage.ss_family, SOCK_STREAM | kSocketFlags, 0));
    error = connect_to(made, address, clock, deadline);
    if (error != 0) continue;
    tune(made);
    return made;
  }
  throw Error(fmt::format("cannot connect: {}; is `omniflash serve --nvme-tcp` running there?",
                          std::strerror(error)));
}

std::optional<std::size_t> receive_some(const FileDescriptor& socket, Buffer room) {
  return moved(recv(socket.get(), room.data(), room.size(), 0));
}

std::optional<std::size_t> send_some(const FileDescriptor& socket, Bytes bytes) {
  return moved(send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

bool await(std::span<pollfd> watched, Clock& clock, Nanos deadline) {
  const Nanos left = std::min(deadline - std::min(deadline, clock.now()), 3600 * kSecond);
  const timespec timeout{static_cast<time_t>(left / kSecond), static_cast<long>(left % kSecond)};
  for (pollfd& each : watched) each.revents = 0;
  return ppoll(watched.data(), watched.size(), &timeout, nullptr) > 0;
}

}  // namespace omniflash::nvme
