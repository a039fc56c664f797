// What every route carries: a traffic class, a tag and a body.
#pragma once

#include "base/types.hpp"
#include "node/express.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

namespace weft::am {

enum class Traffic : std::uint8_t {
  // These four have credit, each its own, so that none can block another.
  collective,
  message,
  notice,
  call,
  // The rest need none. Each answers something that its receiver has begun, belongs to a fixed few,
  // or is waited for.
  control,
  service, // For files, and for Fortran's images.
  inquiry, // About a possible deadlock. It is not counted as progress, and wakes nobody.
  active   // Its tag is a Kind, whose handler runs as it arrives. All the others are matched.
};
inline constexpr std::size_t credited_traffic_count = 4;
constexpr bool is_credited(Traffic traffic) { return traffic < Traffic::control; }

// All other tags come from derive_tag().
enum FixedTag : std::uint64_t { message_tag = 1, notice_tag, call_tag, long_call_tag, inquiry_tag };

enum class Form : std::uint8_t {
  whole,    // Eager data, or the last fragment of some.
  fragment, // More follows.
  offer,    // It begins a rendezvous.
  // The last two are the messenger's own.
  urgent, // Of an UrgentKind.
  relayed // A partner has passed it on. Its body is a RelayHeader, and then the sender's body.
};

// Between hosts, this comes before the body.
struct [[gnu::packed]] WireHeader {
  std::uint64_t tag;
  std::uint8_t kind;
};

// A body must hold whole elements of any type, since a reduction combines each as it comes.
inline constexpr std::size_t widest_element = 16;

// It leaves the sender's body aligned for any element.
struct RelayHeader {
  WorldPe origin;
  std::uint32_t kind;
  std::uint64_t unused = 0;
};
static_assert(sizeof(RelayHeader) == widest_element);

struct Message : node::Message {
  Message(const node::Message &received) : node::Message(received) {}
  Message(Traffic traffic, std::uint64_t tag, Bytes body, Form form = Form::whole)
      : Message(node::Message{
            tag, static_cast<std::uint8_t>(static_cast<int>(form) << 3 | static_cast<int>(traffic)),
            body}) {}

  Traffic traffic() const { return static_cast<Traffic>(kind & 7); }
  Form form() const { return static_cast<Form>(kind >> 3); }
  bool is_inquiry() const { return traffic() == Traffic::inquiry; }
  WireHeader wire_header() const { return {tag, kind}; }

  // The credit that it takes: about the memory that it needs while it is unexpected.
  std::size_t cost() const { return 56 + body.size(); }
};

inline Message notice_message(const std::uint64_t &id) {
  return {Traffic::notice, notice_tag, bytes_of(id)};
}

using Packet = std::vector<std::byte>;

inline Packet packet_of(std::initializer_list<Bytes> parts) {
  Packet packet;
  for (const Bytes part : parts)
    packet.insert(packet.end(), part.begin(), part.end());
  return packet;
}

// A message that cannot leave yet.
class KeptMessage {
public:
  explicit KeptMessage(const node::Message &message)
      : tag_(message.tag), kind_(message.kind), body_(message.body.begin(), message.body.end()) {}
  Message get() const { return node::Message{tag_, kind_, body_}; }

private:
  std::uint64_t tag_;
  std::uint8_t kind_;
  Packet body_;
};

// Cuts data of any size into the bodies of messages. Empty data makes one empty body.
class Fragments {
public:
  Fragments(Bytes data, std::size_t largest) : rest_(data), largest_(largest) {}

  bool has_more() const { return has_more_; }

  Message next(Traffic traffic, std::uint64_t tag) {
    const Bytes body = rest_.first(std::min(rest_.size(), largest_));
    rest_ = rest_.subspan(body.size());
    has_more_ = !rest_.empty();
    return {traffic, tag, body, has_more_ ? Form::fragment : Form::whole};
  }

private:
  Bytes rest_;
  std::size_t largest_;
  bool has_more_ = true;
};

// A kind of active message. Its name gives its tag, so no list of kinds is kept anywhere.
//
// It may have any size and go to any PE, and stays in order with the sender's other messages. Its
// handler runs under the messenger's lock, and so can send only with Messenger::reply().
struct Kind {
  explicit constexpr Kind(std::string_view name) {
    for (const char letter : name)
      tag = derive_tag(tag, static_cast<unsigned char>(letter));
  }

  std::uint64_t tag = 0;
};

// A kind for when nothing else may be moving. It is one packet, and goes straight to a PE of
// another host, perhaps past earlier messages. Neither end takes the messenger's lock, so its
// handler may send, and may run on several threads at once.
struct UrgentKind {
  explicit constexpr UrgentKind(std::string_view name) : tag(Kind(name).tag) {}

  std::uint64_t tag;
};

} // namespace weft::am
