#pragma once

#include "fabric/outbox.hpp"
#include "fabric/pending.hpp"

namespace weft::fabric {

// Follows one put or get, which its channel's quiet completes too. It must outlast the operation.
// One that no channel has filled is done.
struct Tracker {
  // Moves the operation along, and returns whether it has taken effect.
  bool test() {
    if (is_done())
      return true;
    outbox->hurry();
    progress->poll();
    return is_done();
  }

  bool is_done() const {
    return (!pending || pending->is_done()) &&
           (!ticket.stream || ticket.stream->has_finished(ticket.batches));
  }

  Outbox *outbox = nullptr;
  Progress *progress = nullptr;
  Outbox::Ticket ticket;
  std::optional<Pending> pending;
};

} // namespace weft::fabric
