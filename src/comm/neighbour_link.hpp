#pragma once

#include "comm/link.hpp"
#include "memory/host_memory.hpp"

namespace weft::comm {

// A pair of mailboxes. Each PE's memory has one for every neighbour.
class NeighbourLink final : public Link {
public:
  static constexpr std::size_t memory_needed(std::size_t neighbours) {
    return neighbours * sizeof(node::Mailbox);
  }

  NeighbourLink(const memory::HostMemory &host, std::size_t index)
      : Link(Letter::largest_body, 2_KiB), out_(mailbox(host.memory_at(index), host.own_index())),
        in_(mailbox(host.own(), index)), ours_(host.own().life_signs()),
        theirs_(host.memory_at(index).life_signs()) {}

  bool try_send(const Letter &letter) override { return out_.try_send(letter); }
  std::optional<Letter> peek() override { return in_.peek(); }
  void pop() override { in_.pop(); }

  bool is_abandoned() override {
    return theirs_.finalizes_begun > ours_.finalizes_begun && !in_.peek();
  }

private:
  static node::Mailbox &mailbox(const memory::PeMemory &receiver, std::size_t sender) {
    return reinterpret_cast<node::Mailbox *>(receiver.mailboxes())[sender];
  }

  node::MailboxWriter out_;
  node::MailboxReader in_;
  const memory::LifeSigns &ours_;
  const memory::LifeSigns &theirs_;
};

} // namespace weft::comm
