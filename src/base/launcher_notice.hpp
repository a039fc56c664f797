// What a PE tells oshrun that PMIx cannot: whether the others still depend on it.
//
// oshrun binds an abstract Unix datagram socket and puts its name, less the leading zero byte, in
// the variable below. A PE sends each notice before it acts on it, so the notice is queued by the
// time that oshrun sees the PE end.
#pragma once

#include <cstdint>

namespace weft {

inline constexpr const char *launcher_socket_variable = "WEFT_OSHRUN_SOCKET";

struct LauncherNotice {
  enum class Event : std::int32_t {
    joined,     // It has entered init, for the first time or after a finalize.
    left,       // It has passed the last finalize, or the rendezvous at exit: nobody waits for it.
    global_exit // It called shmem_global_exit(status); every PE is about to flush and exit.
  };

  Event event;
  std::int32_t pe;
  std::int32_t status;
};

} // namespace weft
