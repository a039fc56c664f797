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

std::optional<Notice> NoticeSocket::next() {
  for (;;) {
    LauncherNotice notice{};
    char text[LauncherNotice::longest_text];
    iovec parts[] = {{&notice, sizeof notice}, {text, sizeof text}};
    alignas(cmsghdr) char credentials[CMSG_SPACE(sizeof(ucred))];
    msghdr message{};
    message.msg_iov = parts;
    message.msg_iovlen = std::size(parts);
    message.msg_control = credentials;
    message.msg_controllen = sizeof credentials;

    const ssize_t size = recvmsg(descriptor(), &message, 0);
    if (size < 0)
      return std::nullopt;
    if (std::cmp_greater_equal(size, sizeof notice) && from_this_user(message) && notice.pe >= 0 &&
        notice.pe < pes_)
      return Notice{notice, {text, size - sizeof notice}};
  }
}

} // namespace weft::oshrun
