// Tagged messages, of which collectives, the program's messages, notices, remote calls and file I/O
// are all made.
#pragma once

#include "am/message.hpp"
#include "base/intrusive_list.hpp"
#include "memory/segments.hpp"
#include "p2p/transfer.hpp"

#include <cfenv>
#include <functional>
#include <vector>

namespace weft::p2p {

using am::Form;
using am::Message;
using am::Traffic;

struct Offer {
  std::size_t size;
  std::uint64_t reply_tag;
  memory::Location location;
  std::uint64_t
      has_location; // The receiver is to read the data in place. A word leaves no padding.
};

inline Offer offer_in(const Message &message) {
  Bytes body = message.body;
  return take<Offer>(body).value_or(Offer{});
}

struct Envelope {
  WorldPe from;
  std::size_t size; // Of the data, which for an offer has yet to move.
};

// Takes one message. It must stay where it is until it is matched or cancelled.
struct PostedReceive {
  PostedReceive(Traffic traffic, std::uint64_t tag, std::optional<WorldPe> from, MutableBytes into)
      : traffic(traffic), tag(tag), from(from), into(into) {}

  // Sets the results, but not `is_matched`.
  [[gnu::always_inline]] void fill(WorldPe sender, const Message &message) {
    form = message.form();
    envelope = {sender, message.body.size()};
    if (form == Form::offer)
      envelope.size = (offer = offer_in(message)).size;
    else if (message.body.size() <= into.size())
      combine ? combine_with(message.body) : node::copy(into.data(), message.body);
  }

  void combine_with(Bytes data) const {
    // In a batch, a body may lie at any address.
    std::vector<std::byte> aligned;
    if (reinterpret_cast<std::uintptr_t>(data.data()) % std::min(combine->element_size, 16UL) != 0)
      data = aligned = {data.begin(), data.end()};
    femode_t own_mode;
    fegetmode(&own_mode);
    fesetmode(&combining_mode);
    (*combine)(into.first(data.size()), into.data(), data.data());
    fesetmode(&own_mode);
  }

  const Traffic traffic;
  const std::uint64_t tag;
  const std::optional<WorldPe> from; // Nothing for any PE, which collectives may not use.
  const MutableBytes into;           // Left alone by an offer, and by data that does not fit.
  const Reduction *combine = nullptr;
  femode_t combining_mode{}; // The poster's rounding, since any thread may deliver the message.
  // Called once it is matched, under the messenger's lock. By then the receive may be gone.
  std::function<void()> on_match;

  std::atomic<bool> is_matched = false; // The next three are valid after this.
  Envelope envelope{};
  Form form = Form::whole;
  Offer offer{};

  // For the matcher.
  std::uint64_t age = 0;
  ListLinks<PostedReceive> links;
};

} // namespace weft::p2p
