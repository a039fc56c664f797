#include "notice_socket.hpp"

#include "base/error.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

namespace weft::oshrun {
namespace {

bool from_this_user(const msghdr &message) {
  const cmsghdr *header = CMSG_FIRSTHDR(&message);
  if (!header || header->cmsg_type != SCM_CREDENTIALS)
    return false;
  ucred sender{};
  std::memcpy(&sender, CMSG_DATA(header), sizeof sender);
  return sender.uid == getuid();
}

} // namespace

NoticeSocket::NoticeSocket(int pes)
    : pes_(pes), socket_(check_system(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                                      "open a socket")) {
  const int on = 1;
  check_system(setsockopt(descriptor(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on),
               "ask for the senders of notices");
  // Given no name, the kernel picks an unused abstract one.
  const sockaddr unnamed{AF_UNIX, {}};
  check_system(bind(descriptor(), &unnamed, sizeof unnamed.sa_family), "name a socket");
}

std::string NoticeSocket::name() const {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  check_system(getsockname(descriptor(), reinterpret_cast<sockaddr *>(&address), &size),
               "read a socket's name");
  return address.sun_path + 1;
}

std::optional<LauncherNotice> NoticeSocket::next() {
  for (;;) {
    LauncherNotice notice{};
    iovec body{&notice, sizeof notice};
    alignas(cmsghdr) char credentials[CMSG_SPACE(sizeof(ucred))];
    msghdr message{};
    message.msg_iov = &body;
    message.msg_iovlen = 1;
    message.msg_control = credentials;
    message.msg_controllen = sizeof credentials;

    const ssize_t size = recvmsg(descriptor(), &message, MSG_TRUNC);
    if (size < 0)
      return std::nullopt;
    if (size == sizeof notice && from_this_user(message) && notice.pe >= 0 && notice.pe < pes_)
      return notice;
  }
}

} // namespace weft::oshrun
