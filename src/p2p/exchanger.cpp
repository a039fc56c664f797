#include "p2p/exchanger.hpp"

#include "fabric/cost_model.hpp"

namespace weft::p2p {
namespace {

using Outcome = am::Messenger::Outcome;

// Above this size, it is quicker for the receiver to read a symmetric buffer for itself.
constexpr std::size_t offer_to_neighbour_above = 2_KiB;

// What is read over the network to be combined comes in pieces of this size. While one is combined,
// the others are on their way.
constexpr std::size_t piece_size = 256_KiB;
constexpr std::size_t pieces_in_flight = 3;

// Every route carries so much in one message.
constexpr std::size_t always_one_message = 48;

Awaited rest_of_team(const Conversation &conversation) {
  return {conversation.routine, "for the rest of " + conversation.team_name};
}

[[noreturn]] void fail_abandoned(const Conversation &conversation, WorldPe pe) {
  if (conversation.survives_departures)
    throw Abandoned();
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

[[gnu::always_inline]] inline void Exchanger::send_whole(const Conversation &conversation,
                                                         WorldPe to, Bytes data) {
  if (!messenger_.try_express(to, {Traffic::collective, conversation.tag, data},
                              conversation.is_blocking))
    send(conversation, to, {Traffic::collective, conversation.tag, data});
}

// It also waits out a backlog, which would copy large data twice.
[[gnu::noinline]] void Exchanger::send(const Conversation &conversation, WorldPe to,
                                       const Message &message) {
  Outcome outcome = messenger_.send(to, message, conversation.is_blocking);
  if (outcome == Outcome::sent) [[likely]]
    return;
  const auto has_left = [&] {
    if (outcome == Outcome::out_of_credit) {
      // The receiver may itself be out of credit, sending to this PE for some other team.
      receiver_.extend_credit({.sending_tag = conversation.tag});
      outcome = messenger_.send(to, message, conversation.is_blocking);
    }
    return outcome != Outcome::out_of_credit && !messenger_.has_backlog_for(to);
  };
  engine_.wait(has_left, [&] {
    if (outcome == Outcome::out_of_credit && departures.has_left(to, conversation.tag))
      fail_abandoned(conversation, to);
    return rest_of_team(conversation);
  });
}

[[gnu::noinline]] void Exchanger::await(const Conversation &conversation, PostedReceive &receive) {
  receiver_.await(
      receive, [&] { return rest_of_team(conversation); },
      [&] {
        if (conversation.is_blocking && departures.has_left(*receive.from, conversation.tag) &&
            receiver_.cancel(receive))
          fail_abandoned(conversation, *receive.from);
      });
}

[[gnu::always_inline]] inline void Exchanger::await_whole(const Conversation &conversation,
                                                          WorldPe from, MutableBytes into) {
  const auto envelope = receiver_.await_directly(from, Traffic::collective, conversation.tag, into);
  if (!envelope || envelope->size != into.size()) [[unlikely]]
    envelope ? fail_mismatch(conversation, from) : post_for_whole(conversation, from, into);
}

[[gnu::noinline]] void Exchanger::post_for_whole(const Conversation &conversation, WorldPe from,
                                                 MutableBytes into) {
  PostedReceive receive(Traffic::collective, conversation.tag, from, into);
  await(conversation, receive);
  if (receive.form != Form::whole || receive.envelope.size != into.size())
    fail_mismatch(conversation, from);
}

// One half of an exchange. Its step() sends one message, and returns whether there are more.
class Exchanger::Outgoing {
public:
  Outgoing(Exchanger &owner, const Conversation &conversation, const Send &send, bool may_offer)
      : owner_(owner), conversation_(conversation), size_(send.data.size()),
        has_more_(send.to != nobody), to_(has_more_ ? conversation.members[send.to] : WorldPe{}),
        offered_(has_more_ && may_offer ? owner.location_to_offer(to_, send.data) : std::nullopt),
        fragments_(send.data, has_more_ ? owner.messenger_.largest_body(to_) : 0) {}

  bool step() {
    if (!std::exchange(has_more_, false))
      return false;
    const std::uint64_t tag = conversation_.tag;
    if (offered_) {
      const Offer offer{size_, tag + 1, *offered_, true};
      owner_.send(conversation_, to_, {Traffic::collective, tag, bytes_of(offer), Form::offer});
      return false;
    }
    owner_.send(conversation_, to_, fragments_.next(Traffic::collective, tag));
    return has_more_ = fragments_.has_more();
  }

  void finish() {
    if (!offered_)
      return;
    PostedReceive reply(Traffic::control, conversation_.tag + 1, to_, {});
    owner_.await(conversation_, reply);
  }

private:
  Exchanger &owner_;
  const Conversation &conversation_;
  std::size_t size_;
  bool has_more_;
  WorldPe to_;
  std::optional<memory::Location> offered_;
  am::Fragments fragments_;
};

// The other half. Its step() takes one message, and returns whether there are more.
class Exchanger::Incoming {
public:
  Incoming(Exchanger &owner, const Conversation &conversation, const Receive &receive)
      : owner_(owner), conversation_(conversation), rest_(receive.into), combine_(receive.combine),
        size_(receive.size), has_more_(receive.from != nobody),
        from_(has_more_ ? conversation.members[receive.from] : WorldPe{}) {
    if (size_)
      *size_ = 0;
  }

  bool step() {
    if (!has_more_)
      return false;
    PostedReceive receive(Traffic::collective, conversation_.tag, from_, rest_);
    if ((receive.combine = combine_))
      fegetmode(&receive.combining_mode);
    owner_.await(conversation_, receive);
    const std::size_t size = receive.envelope.size;
    has_more_ = receive.form == Form::fragment;
    if (size_) {
      *size_ += size;
      if (size + has_more_ > rest_.size())
        fail(conversation_.routine,
             "what PE {} has sent runs past the end of symmetric memory; check the offsets and "
             "sizes",
             number(from_));
      if (!has_more_)
        rest_ = rest_.first(size);
    } else if (has_more_ ? size >= rest_.size() : size != rest_.size()) {
      fail_mismatch(conversation_, from_);
    }
    if (receive.form == Form::offer)
      start_reading(receive.offer);
    rest_ = rest_.subspan(size);
    return has_more_;
  }

  void start_reading(const Offer &offer) {
    fabric::Place source{from_, offer.location};
    reply_tag_ = offer.reply_tag;
    if (const std::byte *mapped = owner_.mapping_of_(source))
      return combine_ ? (*combine_)(rest_, rest_.data(), mapped)
                      : node::copy(rest_.data(), {mapped, rest_.size()});
    if (combine_)
      read_and_combine(source);
    else
      reading_ = owner_.channel_->tracked_get(rest_, source).ticket;
  }

  void read_and_combine(fabric::Place source) {
    constexpr std::size_t ring_size = pieces_in_flight * piece_size;
    const auto ring = uninitialised_bytes(std::min(ring_size, rest_.size()));
    std::array<rma::Ticket, pieces_in_flight> tickets;
    const auto size_at = [&](std::size_t at) { return std::min(piece_size, rest_.size() - at); };
    const auto ticket_at = [&](std::size_t at) -> auto & {
      return tickets[at % ring_size / piece_size];
    };

    for (std::size_t asked = 0, done = 0; done < rest_.size(); done += piece_size) {
      for (; asked < std::min(rest_.size(), done + ring_size); asked += piece_size)
        ticket_at(asked) = owner_.channel_
                               ->tracked_get({&ring[asked % ring_size], size_at(asked)},
                                             source + static_cast<std::ptrdiff_t>(asked))
                               .ticket;
      owner_.channel_->wait_for(ticket_at(done));
      (*combine_)(rest_.subspan(done, size_at(done)), &rest_[done], &ring[done % ring_size]);
    }
  }

  void finish() {
    if (reading_.flow)
      owner_.channel_->wait_for(reading_);
    if (reply_tag_)
      owner_.send(conversation_, from_, {Traffic::control, *reply_tag_, bytes_of(Reply::has_read)});
  }

private:
  Exchanger &owner_;
  const Conversation &conversation_;
  MutableBytes rest_;
  const Reduction *combine_;
  std::size_t *size_;
  bool has_more_;
  WorldPe from_;
  std::optional<std::uint64_t> reply_tag_;
  rma::Ticket reading_;
};

namespace {

// A message each way in turn, so that few are ever unexpected.
void run_halves(auto &&outgoing, auto &&incoming) {
  for (bool has_more = true; std::exchange(has_more, false);) {
    for (auto &half : outgoing)
      has_more |= half.step();
    for (auto &half : incoming)
      has_more |= half.step();
  }
  for (auto &half : incoming)
    half.finish();
  for (auto &half : outgoing)
    half.finish();
}

} // namespace

Exchanger::Exchanger(Receiver &receiver, const memory::Segments &segments, Mapper mapping_of,
                     rma::Channels *channels, const Settings &settings)
    : departures(receiver.messenger()), receiver_(receiver), messenger_(receiver.messenger()),
      engine_(messenger_.engine()), segments_(segments), mapping_of_(std::move(mapping_of)),
      channel_(channels ? &channels->take(rma::Ownership::shared) : nullptr),
      world_(messenger_.job_size()), offer_to_other_host_above_(settings.rendezvous_above) {}

std::size_t Exchanger::largest_eager(WorldPe to) const {
  if (messenger_.is_neighbour(to))
    return offer_to_neighbour_above;
  return offer_to_other_host_above_.value_or(
      fabric::CostModel(messenger_.largest_body(to)).largest_eager());
}

std::optional<memory::Location> Exchanger::location_to_offer(WorldPe to, Bytes data) const {
  if (data.size() <= largest_eager(to))
    return std::nullopt;
  return segments_.locate(data.data(), data.size());
}

[[gnu::noinline]] void Exchanger::exchange_large(const Conversation &conversation,
                                                 const Send &outgoing, const Receive &incoming) {
  run_halves(std::array{Outgoing(*this, conversation, outgoing, true)},
             std::array{Incoming(*this, conversation, incoming)});
}

[[gnu::noinline]] void Exchanger::exchange(const Conversation &conversation, const Send &outgoing,
                                           const Receive &incoming) {
  if (outgoing.data.size() > always_one_message || incoming.combine ||
      (incoming.into.size() > always_one_message && !incoming.size))
    return exchange_large(conversation, outgoing, incoming);
  if (outgoing.to != nobody)
    send_whole(conversation, conversation.members[outgoing.to], outgoing.data);
  if (incoming.from == nobody)
    return;
  const WorldPe from = conversation.members[incoming.from];
  if (!incoming.size) [[likely]]
    await_whole(conversation, from, incoming.into);
  else if (const auto whole =
               receiver_.await_directly(from, Traffic::collective, conversation.tag, incoming.into))
    *incoming.size = whole->size;
  else
    exchange_large(conversation, {}, incoming);
}

void Exchanger::exchange_several(const Conversation &conversation, std::span<const Step> steps) {
  std::vector<Outgoing> outgoing;
  std::vector<Incoming> incoming;
  outgoing.reserve(steps.size());
  incoming.reserve(steps.size());
  for (const Step &step : steps) {
    outgoing.emplace_back(*this, conversation, step.send, true);
    incoming.emplace_back(*this, conversation, step.receive);
  }
  run_halves(outgoing, incoming);
}

// `rank_at` gives the rank of each of the `count` who take part.
[[gnu::always_inline]] inline void Exchanger::exchange_among(const Conversation &conversation,
                                                             const SendToAll &blocks, int count,
                                                             int own, auto rank_at) {
  const auto next = [&](int index) { return index + 1 == count ? 0 : index + 1; };
  const auto previous = [&](int index) { return (index == 0 ? count : index) - 1; };
  const auto source = [&](int to) {
    return Bytes(blocks.source + to * blocks.source_stride, blocks.block);
  };
  const auto dest = [&](int from) {
    return MutableBytes(blocks.dest + from * blocks.block, blocks.block);
  };

  if (blocks.block > node::Inbox::largest_body) [[unlikely]] {
    for (int to = next(own), from = previous(own); to != own; to = next(to), from = previous(from))
      exchange(conversation, {rank_at(to), source(to)}, {rank_at(from), dest(from)});
    return;
  }
  for (int to = next(own); to != own; to = next(to))
    send_whole(conversation, conversation.members[rank_at(to)], source(to));
  for (int from = previous(own); from != own; from = previous(from))
    await_whole(conversation, conversation.members[rank_at(from)], dest(from));
}

void Exchanger::exchange_all(const Conversation &conversation, const SendToAll &blocks) {
  exchange_among(conversation, blocks, conversation.members.size(), conversation.rank,
                 std::identity());
}

void Exchanger::exchange_all(const Conversation &conversation, const SendToAll &blocks,
                             std::span<const int> ranks) {
  const auto own = std::ranges::find(ranks, conversation.rank) - ranks.begin();
  exchange_among(conversation, blocks, static_cast<int>(ranks.size()), static_cast<int>(own),
                 [&](int index) { return ranks[index]; });
}

// The reply and any fragments bear a tag that is the offer's alone.
Conversation Exchanger::conversation_for(Routine routine, const Offer &offer) const {
  return {routine, world_, number(messenger_.me()), offer.reply_tag - 1, large_message_, false};
}

Offer Exchanger::make_offer(WorldPe to, Bytes data) {
  const std::uint64_t own_root = derive_tag(TagRoot::offers, number(messenger_.me()));
  const auto location = location_to_offer(to, data);
  return {data.size(), derive_tag(own_root, ++offers_) + 1, location.value_or(memory::Location{}),
          location.has_value()};
}

void Exchanger::send_fragments(Routine routine, WorldPe to, const Offer &offer, Bytes data) {
  const Conversation conversation = conversation_for(routine, offer);
  for (Outgoing fragments(*this, conversation, {number(to), data}, false); fragments.step();) {
  }
}

void Exchanger::accept_offer(Routine routine, const PostedReceive &receive) {
  const WorldPe from = receive.envelope.from;
  const Offer &offer = receive.offer;
  const Conversation conversation = conversation_for(routine, offer);
  Incoming data(*this, conversation, {number(from), receive.into.first(offer.size)});
  if (offer.has_location && (channel_ || mapping_of_({from, offer.location}))) {
    data.start_reading(offer);
    return data.finish();
  }
  send(conversation, from, {Traffic::control, offer.reply_tag, bytes_of(Reply::wants_fragments)});
  while (data.step()) {
  }
}

} // namespace weft::p2p
