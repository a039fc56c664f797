#pragma once

#include "comm/link.hpp"
#include "memory/host_memory.hpp"
#include "node/duplex.hpp"

namespace weft::comm {

// A pair of mailboxes. Each PE's memory has one for every neighbour.
class NeighbourLink final : public Link {
public:
  static constexpr std::size_t memory_needed(std::size_t neighbours) {
    return neighbours * sizeof(node::Mailbox);
  }

  NeighbourLink(const memory::HostMemory &host, std::size_t index)
      : Link(Letter::largest_body, 2_KiB),
        letters_(mailbox(host.memory_at(index), host.own_index()), mailbox(host.own(), index),
                 host.own_index() < index ? 0 : 1),
        ours_(host.own().life_signs()), theirs_(host.memory_at(index).life_signs()) {}

  [[gnu::always_inline]] bool try_send(const Letter &letter) override {
    return letters_.try_send(letter);
  }
  [[gnu::always_inline]] std::optional<Letter> peek() override { return letters_.peek(); }
  void pop() override { letters_.pop(); }

  bool is_abandoned() override {
    return theirs_.finalizes_begun > ours_.finalizes_begun && !letters_.peek();
  }
  void report_hold_up() override {
    if (!theirs_.has_held_up_mail)
      theirs_.has_held_up_mail = true;
  }

private:
  static node::Mailbox &mailbox(const memory::PeMemory &receiver, std::size_t sender) {
    return reinterpret_cast<node::Mailbox *>(receiver.mailboxes())[sender];
  }

  node::Duplex letters_;
  const memory::LifeSigns &ours_;
  memory::LifeSigns &theirs_;
};

} // namespace weft::comm
