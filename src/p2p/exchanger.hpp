// Moves data of any size between two PEs, as tagged messages. Collectives are made of this, and so
// are the program's large messages. Either way a PE's buffers are touched only while it is in the
// call. The code blocks, so for a request it runs on a fiber.
//
// Small data goes eagerly, in one message or in fragments. Large data has a rendezvous:
//
//   sender                                  receiver
//     | -- offer: size, location ------------> |  matched as any message is
//     | <=============== reads it in place === |  one copy, or RMA gets
//     | <-------------------------- reply ---- |
//
// A buffer that is not symmetric has no location. A collective then goes on eagerly, since its
// receiver must come. For the program's message, the reply asks for the fragments instead.
#pragma once

#include "base/error.hpp"
#include "p2p/departures.hpp"
#include "p2p/receiver.hpp"
#include "rma/channels.hpp"
#include "rma/members.hpp"

namespace weft::p2p {

// One PE's part in one collective call. Messages are matched by their sender and a tag that stands
// for the team or active set, so a team has no shared state and costs nothing to make.
struct Conversation {
  Routine routine;
  const rma::Members &members;
  int rank;
  std::uint64_t tag; // Even. The odd one above it marks replies to offers.
  const std::string &team_name;
  bool is_blocking;                 // Every member is in it on a thread, and none on a fiber.
  bool survives_departures = false; // A member that has left causes Abandoned, and not a failure.
};

struct Abandoned {};

[[noreturn]] void fail_mismatch(const Conversation &conversation, WorldPe pe);

enum class Reply : std::uint8_t { has_read, wants_fragments }; // To an offer.

class Exchanger {
public:
  // `mapping_of` gives null for a place that only the network reaches.
  using Mapper = std::function<const std::byte *(fabric::Place)>;
  Exchanger(Receiver &receiver, const memory::Segments &segments, Mapper mapping_of,
            rma::Channels *channels, const Settings &settings);

  // These do their sends and receives at once, so a ring of PEs that all send first cannot
  // deadlock. The second has several transfers in flight, each with a different partner.
  void exchange(const Conversation &conversation, const Send &send, const Receive &receive);
  void exchange_several(const Conversation &conversation, std::span<const Step> steps);
  // Among all the members, or those with these ranks. They must be neighbours.
  void exchange_all(const Conversation &conversation, const SendToAll &blocks);
  void exchange_all(const Conversation &conversation, const SendToAll &blocks,
                    std::span<const int> ranks);

  // A rendezvous for the program. The sender makes an offer, and sends fragments if the reply asks
  // for them. The receiver accepts the offer that has matched its receive.
  Offer make_offer(WorldPe to, Bytes data);
  void send_fragments(Routine routine, WorldPe to, const Offer &offer, Bytes data);
  void accept_offer(Routine routine, const PostedReceive &receive);

  Departures departures;

private:
  class Outgoing;
  class Incoming;

  std::size_t largest_eager(WorldPe to) const;
  std::optional<memory::Location> location_to_offer(WorldPe to, Bytes data) const;
  void send(const Conversation &conversation, WorldPe to, const Message &message);
  void send_whole(const Conversation &conversation, WorldPe to, Bytes data);
  void await(const Conversation &conversation, PostedReceive &receive);
  void await_whole(const Conversation &conversation, WorldPe from, MutableBytes into);
  void post_for_whole(const Conversation &conversation, WorldPe from, MutableBytes into);
  void exchange_large(const Conversation &conversation, const Send &send, const Receive &receive);
  void exchange_among(const Conversation &conversation, const SendToAll &blocks, int count, int own,
                      auto rank_at);
  Conversation conversation_for(Routine routine, const Offer &offer) const;

  Receiver &receiver_;
  am::Messenger &messenger_;
  progress::Engine &engine_;
  const memory::Segments &segments_;
  const Mapper mapping_of_;
  rma::Channel *const channel_;
  const rma::Members world_;
  const std::optional<std::size_t> offer_to_other_host_above_;
  const std::string large_message_ = "a large message";
  std::atomic<std::uint64_t> offers_ = 0;
};

} // namespace weft::p2p
