#include "host/nvme/target/local_user.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cstring>

#include "host/nvme/socket.hpp"

namespace omniflash::nvme {
namespace {

template <typename Body>
struct Message {
  nlmsghdr header;
  Body body;
};

void describe(SocketAddress& end, __be16& port, __be32 (&host)[4]) {
  if (end.storage.ss_family == AF_INET) {
    const auto* address = reinterpret_cast<const sockaddr_in*>(end.get());
    port = address->sin_port;
    host[0] = address->sin_addr.s_addr;
  } else {
    const auto* address = reinterpret_cast<const sockaddr_in6*>(end.get());
    port = address->sin6_port;
    std::memcpy(host, &address->sin6_addr, sizeof host);
  }
}

}  // namespace

// TCP has no SO_PEERCRED, so this asks sock_diag(7) for the socket whose ends mirror ours.
std::optional<uid_t> local_user_of(const FileDescriptor& connection) {
  SocketAddress ours;
  SocketAddress theirs;
  if (getsockname(connection.get(), ours.get(), &ours.bytes) != 0 ||
      getpeername(connection.get(), theirs.get(), &theirs.bytes) != 0) {
    return std::nullopt;
  }
  Message<inet_diag_req_v2> question{
      {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
      {.sdiag_family = static_cast<__u8>(theirs.storage.ss_family),
       .sdiag_protocol = IPPROTO_TCP,
       .id = {.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  describe(theirs, question.body.id.idiag_sport, question.body.id.idiag_src);
  describe(ours, question.body.id.idiag_dport, question.body.id.idiag_dst);

  const FileDescriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  Message<inet_diag_msg> answer{};
  if (send(kernel.get(), &question, sizeof question, 0) != sizeof question ||
      recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A socket that its program has closed reads as root's, and what it sent is still to be served.
  if (answer.body.idiag_state != TCP_ESTABLISHED) return std::nullopt;
  return answer.body.idiag_uid;
}

}  // namespace omniflash::nvme
