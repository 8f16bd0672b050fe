// The little of the operating system's networking that both ends share. None of it blocks but
// resolve, connect_tcp and await.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "driver/base/clock.hpp"
#include "driver/base/file_descriptor.hpp"
#include "host/nvme/address.hpp"

namespace omniflash::nvme {

// Lets any thread end another's wait.
class Bell {
 public:
  Bell();
  void ring() const;
  void clear() const;
  pollfd watch() const { return {descriptor_.get(), POLLIN, 0}; }

 private:
  FileDescriptor descriptor_;
};

// Watches several descriptors as one.
class AnyOf {
 public:
  AnyOf();
  void add(const pollfd& readable) const;
  pollfd watch() const { return {descriptor_.get(), POLLIN, 0}; }

 private:
  FileDescriptor descriptor_;
};

// Throws an Error of `what` and errno's meaning.
[[noreturn]] void throw_errno(std::string_view what);

// An IPv4 or IPv6 address and port.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t bytes = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  bool is_loopback() const;
};

// At least one, with IPv4 first. Throws InputError for a name that does not exist.
std::vector<SocketAddress> resolve(const Port& port);
// With the host in digits.
Port port_at(Fabric fabric, const sockaddr* address);
Port local_port(const FileDescriptor& socket);

FileDescriptor listen_tcp(const Port& port);
// Empty, with errno set, if nobody could be taken.
FileDescriptor accept_tcp(const FileDescriptor& listener, Port& peer);
FileDescriptor connect_tcp(const Port& port, Clock& clock, Nanos deadline);
// Both give the bytes moved, which may be none. Nothing means that the connection has ended.
std::optional<std::size_t> receive_some(const FileDescriptor& socket, Buffer room);
std::optional<std::size_t> send_some(const FileDescriptor& socket, Bytes bytes);

// Waits for any of the events, a signal or `deadline`. Returns whether there was an event.
bool await(std::span<pollfd> watched, Clock& clock, Nanos deadline);

}  // namespace omniflash::nvme
