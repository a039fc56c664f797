#include "comm/post_office.hpp"

#include "comm/fabric_link.hpp"
#include "comm/neighbour_link.hpp"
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

} // namespace

// One call of exchange().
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
      fail(conversation_.routine,
           "PE {} is in a different collective call, or passed a different size; all PEs must "
           "make the same calls in the same order",
           number(from));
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
      fail(conversation_.routine,
           "a buffer is a global variable, but PE {} runs a different "
           "executable",
           number(source.pe));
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

  void post(WorldPe to, const Letter &letter) {
    Correspondent &peer = office_.correspondent(to);
    const auto try_send = [&] {
      return peer.with_link([&](Link &link) { return link.try_send(letter); });
    };
    for (Waiter waiter; !try_send(); waiter.pause()) {
      if (!waiter.is_long())
        continue;
      // The receiver may itself be stuck, sending to this PE for some other team.
      for (Correspondent *other : office_.all_correspondents())
        other->clear_way(conversation_.tag);
      if (is_abandoned(peer))
        fail_abandoned(to);
    }
  }

  void await(WorldPe from, std::uint64_t tag, auto read) {
    Correspondent &peer = office_.correspondent(from);
    for (Waiter waiter;; waiter.pause()) {
      const bool abandoned = waiter.is_long() && is_abandoned(peer);
      if (peer.try_receive(tag, read))
        return;
      if (abandoned)
        fail_abandoned(from);
    }
  }

  static bool is_abandoned(Correspondent &peer) {
    return peer.with_link([](Link &link) { return link.is_abandoned(); });
  }

  [[noreturn]] void fail_abandoned(WorldPe pe) const {
    fail(conversation_.routine,
         "PE {} will never join this collective: it has called shmem_finalize or exited",
         number(pe));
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

void PostOffice::exchange(const Conversation &conversation, const Send &send,
                          const Receive &receive) {
  Exchange(*this, conversation, send, receive).run();
}

void PostOffice::announce_finalize() {
  ++paths_.host.own().life_signs().finalizes_begun;
  for (Correspondent *peer : all_correspondents())
    peer->with_link([](Link &link) {
      if (auto *remote = dynamic_cast<FabricLink *>(&link))
        remote->announce_finalize();
    });
}

Correspondent &PostOffice::correspondent(WorldPe pe) {
  Correspondent *known = by_pe_[number(pe)];
  return known ? *known : make_correspondent(pe);
}

Correspondent &PostOffice::make_correspondent(WorldPe pe) {
  const std::lock_guard guard(making_);
  std::atomic<Correspondent *> &slot = by_pe_[number(pe)];
  if (!slot) {
    std::unique_ptr<Link> link;
    if (const auto index = paths_.host.index_of(pe))
      link = std::make_unique<NeighbourLink>(paths_.host, *index);
    else
      link = std::make_unique<FabricLink>(*paths_.fabric, pe, paths_.host.own().life_signs());
    slot = made_.emplace_back(std::make_unique<Correspondent>(std::move(link))).get();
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
