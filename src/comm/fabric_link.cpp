#include "comm/fabric_link.hpp"

#include <algorithm>
#include <utility>

namespace weft::comm {
namespace {

// The counts wrap around.
bool is_after(std::uint32_t left, std::uint32_t right) {
  return static_cast<std::int32_t>(left - right) > 0;
}

// A body must hold whole elements of any type, since a reduction combines each as it comes.
constexpr std::size_t widest_element = 16;

} // namespace

FabricLink::FabricLink(fabric::Fabric &fabric, WorldPe peer, memory::LifeSigns &ours,
                       MessageCounts &counts)
    : Link(round_down(fabric.largest_message() - sizeof(Header), widest_element), 48_KiB),
      fabric_(fabric), peer_(peer), ours_(ours), counts_(counts) {}

void FabricLink::send(Purpose purpose, const Letter &letter) {
  const Header header{sent_, taken_, ours_.finalizes_begun, purpose, letter.kind, letter.tag};
  fabric_.send(peer_, fabric::Topic::post, bytes_of(header), letter.body);
  taken_reported_ = taken_;
  counts_.sent += letter.tag != inquiry_tag;
}

bool FabricLink::try_send(const Letter &letter) {
  if (sent_ - taken_by_peer_ >= window)
    return false;
  send(Purpose::letter, letter);
  ++sent_;
  return true;
}

std::optional<Letter> FabricLink::peek() {
  const Arrival &arrival = arrivals_[taken_ % window];
  if (!arrival.present)
    return std::nullopt;
  return Letter{arrival.tag, arrival.kind, arrival.body};
}

void FabricLink::pop() {
  arrivals_[taken_++ % window] = {};
  if (taken_ - taken_reported_ >= window / 2)
    send(Purpose::status);
}

bool FabricLink::is_abandoned() {
  if (!std::exchange(watching_, true))
    send(Purpose::watch);
  return peers_finalizes_ > ours_.finalizes_begun && !is_after(sent_before_finalize_, taken_);
}

void FabricLink::report_hold_up() {
  if (!std::exchange(has_reported_hold_up_, true))
    send(Purpose::hold_up);
}

void FabricLink::announce_finalize() {
  if (watched_)
    send(Purpose::status);
}

void FabricLink::on_message(Bytes message) {
  const auto header = take<Header>(message);
  if (!header)
    return;
  if (is_after(header->taken, taken_by_peer_))
    taken_by_peer_ = header->taken;
  if (header->finalizes_begun > peers_finalizes_) {
    peers_finalizes_ = header->finalizes_begun;
    sent_before_finalize_ = header->sent;
  }

  if (header->purpose == Purpose::letter) {
    arrivals_[header->sent % window] = {
        true, header->kind, header->tag, {message.begin(), message.end()}};
  } else if (header->purpose == Purpose::watch) {
    watched_ = true;
    send(Purpose::status);
  } else if (header->purpose == Purpose::hold_up) {
    ours_.has_held_up_mail = true;
  }
  counts_.arrived += header->tag != inquiry_tag;
}

} // namespace weft::comm
