// What a thread is polling with tests or atomics, so that a report of a hang can say so.
#pragma once

#include "base/error.hpp"
#include "diagnose/symbols.hpp"

namespace weft::diagnose {

struct Poll {
  static constexpr int own_pe = -1;

  Routine routine;
  const volatile void *variable;
  std::size_t size;
  int pe; // As the call named it.
  Site site;
};

// For a test that has failed, or an atomic that has changed nothing.
void note_poll(Routine routine, const volatile void *variable, std::size_t size,
               int pe = Poll::own_pe);

// If the calling thread has kept polling until now. A signal handler may call this.
std::optional<Poll> current_poll();

} // namespace weft::diagnose
