#pragma once

#include "base/descriptor.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <string_view>

namespace weft {

// The address of a Unix socket that has no file, and so leaves none behind.
class AbstractAddress {
public:
  explicit AbstractAddress(std::string_view name)
      : size_(offsetof(sockaddr_un, sun_path) + 1 +
              name.copy(address_.sun_path + 1, sizeof address_.sun_path - 1)) {}

  const sockaddr *get() const { return reinterpret_cast<const sockaddr *>(&address_); }
  socklen_t size() const { return size_; }

private:
  sockaddr_un address_{AF_UNIX, {}};
  socklen_t size_;
};

// Such a socket has no permissions, so any local user may be at its other end.
inline bool is_same_user(const Descriptor &connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

} // namespace weft
