#include "comm/post_office.hpp"

#include "base/stall.hpp"
#include "comm/bad_address.hpp"
#include "comm/neighbour_link.hpp"
#include "comm/self_link.hpp"
#include "node/copy.hpp"

namespace weft::comm {
namespace {

enum Kind : std::uint16_t { last_piece, piece, offer };

struct Offer {
  memory::Location location;
  std::size_t size;
};

// What is read over the fabric to be combined passes through a buffer of this size.
constexpr std::size_t staging_size = 1_MiB;

// Every link carries so much in one letter.
constexpr std::size_t always_one_letter = 48;

bool is_abandoned(Correspondent &peer) {
  return peer.with_link([](Link &link) { return link.is_abandoned(); });
}

Awaited rest_of_team(const Conversation &conversation) {
  return {conversation.routine, "for the rest of " + conversation.team_name};
}

[[noreturn]] void fail_abandoned(const Conversation &conversation, WorldPe pe) {
  fail(conversation.routine,
       "PE {} will never join this collective: it has called shmem_finalize or exited", number(pe));
}

} // namespace

void fail_mismatch(const Conversation &conversation, WorldPe pe) {
  fail(conversation.routine,
       "PE {} is in a different collective call, or passed a different size; all PEs must make "
       "the same calls in the same order",
       number(pe));
}

[[gnu::always_inline]] inline void PostOffice::post(const Conversation &conversation, WorldPe to,
                                                    const Letter &letter) {
  if (!correspondent(to).with_link([&](auto &link) { return link.try_send(letter); })) [[unlikely]]
    post_when_room(conversation, to, letter);
}

[[gnu::noinline]] void PostOffice::post_when_room(const Conversation &conversation, WorldPe to,
                                                  Letter letter) {
  Correspondent &peer = correspondent(to);
  Stall stall;
  for (Waiter waiter; !peer.with_link([&](Link &link) { return link.try_send(letter); });
       waiter.pause()) {
    if (!waiter.is_long())
      continue;
    // The receiver may itself be stuck, sending to this PE for some other team.
    for (Correspondent *other : all_correspondents())
      other->clear_way(conversation.tag);
    during_long_waits();
    if (is_abandoned(peer))
      fail_abandoned(conversation, to);
    stall.note(waiter, [&] { return rest_of_team(conversation); });
  }
}

[[gnu::always_inline]] inline void PostOffice::await(const Conversation &conversation, WorldPe from,
                                                     std::uint64_t tag, auto read) {
  Correspondent &peer = correspondent(from);
  Waiter waiter;
  Stall stall;
  // Abandonment is looked for first, so that a letter sent just before it is still found.
  for (bool abandoned = false; !peer.try_receive(tag, read);) {
    if (abandoned)
      fail_abandoned(conversation, from);
    stall.note(waiter, [&] { return rest_of_team(conversation); });
    waiter.pause();
    if (waiter.is_long()) [[unlikely]] {
      during_long_waits();
      abandoned = is_abandoned(peer);
    }
  }
}

[[gnu::always_inline]] inline void PostOffice::await_whole(const Conversation &conversation,
                                                           WorldPe from, MutableBytes into) {
  await(conversation, from, conversation.tag, [&](const Letter &letter) {
    if (letter.kind != last_piece || letter.body.size() != into.size()) [[unlikely]]
      fail_mismatch(conversation, from);
    node::copy(into.data(), letter.body);
  });
}

// One call of exchange() that may take several letters.
class PostOffice::Exchange {
public:
  Exchange(PostOffice &office, const Conversation &conversation, const Send &send,
           const Receive &receive)
      : office_(office), conversation_(conversation), send_(send), receive_(receive),
        sending_(send.to != nobody), receiving_(receive.from != nobody) {}

  void run() {
    const bool offered = sending_ && try_offer();
    // A piece each way in turn: a link holds only a few.
    while (sending_ || receiving_) {
      if (sending_)
        send_piece();
      if (receiving_)
        receive_piece();
    }
    if (offered)
      await(member(send_.to), receipt_tag(), [](const Letter &) {});
  }

private:
  WorldPe member(int rank) const { return conversation_.members[rank]; }
  std::uint64_t receipt_tag() const { return conversation_.tag + 1; }

  bool try_offer() {
    const WorldPe to = member(send_.to);
    const std::size_t size = send_.data.size();
    if (size <= office_.correspondent(to).link().offer_above())
      return false;
    const auto location = office_.paths_.segments.locate(send_.data.data(), size);
    if (!location)
      return false;
    const Offer body{*location, size};
    post(to, {conversation_.tag, offer, bytes_of(body)});
    sending_ = false;
    return true;
  }

  void send_piece() {
    const WorldPe to = member(send_.to);
    const Bytes body = send_.data.first(
        std::min(send_.data.size(), office_.correspondent(to).link().largest_body()));
    send_.data = send_.data.subspan(body.size());
    sending_ = !send_.data.empty();
    post(to, {conversation_.tag, sending_ ? piece : last_piece, body});
  }

  void receive_piece() {
    const WorldPe from = member(receive_.from);
    std::optional<Offer> offered;
    await(from, conversation_.tag, [&](Letter letter) {
      if (letter.kind == offer) {
        offered = take<Offer>(letter.body);
        return;
      }
      receiving_ = letter.kind == piece;
      check_size(from, letter.body.size(), receiving_);
      deliver(letter.body);
    });

    if (offered) {
      check_size(from, offered->size, false);
      read_in_place({from, offered->location});
      post(from, {receipt_tag(), last_piece, {}});
      receiving_ = false;
    }
  }

  void check_size(WorldPe from, std::size_t size, bool more_follows) const {
    if (more_follows ? size >= receive_.into.size() : size != receive_.into.size())
      fail_mismatch(conversation_, from);
  }

  void deliver(Bytes data) {
    const MutableBytes into = receive_.into.first(data.size());
    if (receive_.combine)
      (*receive_.combine)(into, into.data(), data.data());
    else
      node::copy(into.data(), data);
    receive_.into = receive_.into.subspan(data.size());
  }

  void read_in_place(fabric::Place source) {
    if (const std::byte *mapped = office_.paths_.mapping_of(source.pe, source.location))
      return deliver({mapped, receive_.into.size()});
    if (!office_.channel_)
      fail_other_executable(conversation_.routine, "a buffer", source.pe);
    if (!receive_.combine)
      return office_.channel_->get(receive_.into, source, fabric::Completion::blocking);

    const auto staging =
        std::make_unique_for_overwrite<std::byte[]>(std::min(staging_size, receive_.into.size()));
    while (!receive_.into.empty()) {
      const MutableBytes part(staging.get(), std::min(staging_size, receive_.into.size()));
      office_.channel_->get(part, source, fabric::Completion::blocking);
      deliver(part);
      source.location = source.location + std::ssize(part);
    }
  }

  void post(WorldPe to, const Letter &letter) { office_.post(conversation_, to, letter); }
  void await(WorldPe from, std::uint64_t tag, auto read) {
    office_.await(conversation_, from, tag, read);
  }

  PostOffice &office_;
  const Conversation &conversation_;
  Send send_; // These two shrink to what is left to do.
  Receive receive_;
  bool sending_;
  bool receiving_;
};

PostOffice::PostOffice(const Paths &paths) : paths_(paths), by_pe_(paths.job_size) {
  if (!paths.fabric)
    return;
  channel_ = &paths.fabric->take_channel(fabric::Ownership::shared);
  paths.fabric->subscribe(fabric::Topic::post, [this](WorldPe from, Bytes message) {
    correspondent(from).with_link([&](Link &link) {
      if (auto *remote = dynamic_cast<FabricLink *>(&link))
        remote->on_message(message);
    });
  });
}

[[gnu::noinline]] void PostOffice::exchange(const Conversation &conversation, const Send &send,
                                            const Receive &receive) {
  if (send.data.size() > always_one_letter || receive.into.size() > always_one_letter ||
      receive.combine)
    return Exchange(*this, conversation, send, receive).run();
  if (send.to != nobody)
    post(conversation, conversation.members[send.to], {conversation.tag, last_piece, send.data});
  if (receive.from != nobody)
    await_whole(conversation, conversation.members[receive.from], receive.into);
}

[[gnu::flatten]] void PostOffice::exchange_all(const Conversation &conversation,
                                               const SendToAll &blocks,
                                               std::span<const int> ranks) {
  const int count = ranks.empty() ? conversation.members.size() : static_cast<int>(ranks.size());
  const auto rank = [&](int index) { return ranks.empty() ? index : ranks[index]; };
  const int own =
      ranks.empty() ? conversation.rank
                    : static_cast<int>(std::ranges::find(ranks, conversation.rank) - ranks.begin());
  const auto next = [&](int index) { return index + 1 == count ? 0 : index + 1; };
  const auto previous = [&](int index) { return (index == 0 ? count : index) - 1; };
  const auto source = [&](int to) {
    return Bytes(blocks.source + to * blocks.source_stride, blocks.block);
  };
  const auto dest = [&](int from) {
    return MutableBytes(blocks.dest + from * blocks.block, blocks.block);
  };

  if (blocks.block > Letter::largest_body) {
    for (int to = next(own), from = previous(own); to != own; to = next(to), from = previous(from))
      exchange(conversation, {rank(to), source(to)}, {rank(from), dest(from)});
    return;
  }
  for (int to = next(own); to != own; to = next(to))
    post(conversation, conversation.members[rank(to)], {conversation.tag, last_piece, source(to)});
  for (int from = previous(own); from != own; from = previous(from))
    await_whole(conversation, conversation.members[rank(from)], dest(from));
}

void PostOffice::announce_finalize() {
  ++paths_.host.own().life_signs().finalizes_begun;
  for (Correspondent *peer : all_correspondents())
    peer->with_link([](Link &link) {
      if (auto *remote = dynamic_cast<FabricLink *>(&link))
        remote->announce_finalize();
    });
}

bool PostOffice::try_send_inquiry(WorldPe to, Bytes body) {
  return correspondent(to).with_link([&](Link &link) {
    return link.try_send(
        {inquiry_tag, last_piece, body.first(std::min(body.size(), link.largest_body()))});
  });
}

[[gnu::noinline]] Correspondent &PostOffice::make_correspondent(WorldPe pe) {
  const std::lock_guard guard(making_);
  std::atomic<Correspondent *> &slot = by_pe_[number(pe)];
  if (!slot) {
    std::unique_ptr<Link> link;
    if (pe == paths_.me)
      link = std::make_unique<SelfLink>();
    else if (const auto index = paths_.host.index_of(pe))
      link = std::make_unique<NeighbourLink>(paths_.host, *index);
    else
      link =
          std::make_unique<FabricLink>(*paths_.fabric, pe, paths_.host.own().life_signs(), counts_);
    slot = made_.emplace_back(std::make_unique<Correspondent>(pe, std::move(link))).get();
    ++made_count_;
  }
  return *slot;
}

std::vector<Correspondent *> PostOffice::all_correspondents() {
  const std::lock_guard guard(making_);
  std::vector<Correspondent *> all;
  all.reserve(made_.size());
  for (const auto &peer : made_)
    all.push_back(peer.get());
  return all;
}

} // namespace weft::comm
