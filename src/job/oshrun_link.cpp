#include "job/oshrun_link.hpp"

#include "base/abstract_socket.hpp"
#include "base/settings.hpp"

#include <unistd.h>

#include <cerrno>

namespace weft::job {

bool notify_oshrun(LauncherNotice::Event event, WorldPe me, int status, std::string_view text) {
  const auto name = environment_variable(launcher_socket_variable);
  if (!name)
    return false;
  const AbstractAddress address(*name);
  // It is kept, since the program may have no descriptor to spare by the time that it ends.
  static const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const LauncherNotice notice{event, number(me), status};
  std::string datagram(reinterpret_cast<const char *>(&notice), sizeof notice);
  datagram += text.substr(0, LauncherNotice::longest_text);
  return TEMP_FAILURE_RETRY(sendto(sender, datagram.data(), datagram.size(), MSG_NOSIGNAL,
                                   address.get(), address.size())) > 0;
}

} // namespace weft::job
