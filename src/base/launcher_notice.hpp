// What a PE tells oshrun that PMIx cannot: whether the others still depend on it.
//
// oshrun binds an abstract Unix datagram socket and puts its name, less the leading zero byte, in
// the variable below. A PE sends each notice before it acts on it, so the notice is queued by the
// time that oshrun sees the PE end.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>

namespace weft {

inline constexpr const char *launcher_socket_variable = "WEFT_OSHRUN_SOCKET";

// Asks a PE where it is. Other processes ignore it, and mpirun and prterun pass it on.
inline constexpr int whereabouts_signal = SIGURG;

struct LauncherNotice {
  static constexpr std::size_t longest_text = 8192;

  enum class Event : std::int32_t {
    joined,      // It has entered init, for the first time or after a finalize.
    left,        // It has passed the last finalize, or the rendezvous at exit: nobody waits for it.
    global_exit, // It called shmem_global_exit(status); every PE is about to flush and exit.
    whereabouts  // The rest of the datagram says where it is, with a line for each place.
  };

  Event event;
  std::int32_t pe;
  std::int32_t status;
};

} // namespace weft
