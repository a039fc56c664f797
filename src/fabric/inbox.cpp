#include "fabric/inbox.hpp"

#include "fabric/network.hpp"

namespace weft::fabric {

Inbox::Inbox(Network &network, const SegmentRanges &segments)
    : network_(network), segments_(segments) {}

Inbox::Sender &Inbox::sender(WorldPe pe, std::uint32_t channel) {
  const std::uint64_t key = static_cast<std::uint64_t>(pe) << 32 | channel;
  if (const auto found = senders_.find(key); found != senders_.end()) [[likely]]
    return found->second;
  return senders_[key] = {pe, {channel, 0}};
}

void Inbox::on_batch(WorldPe from, const BatchHeader &header, Bytes records) {
  const std::lock_guard guard(lock_);
  Sender &source = sender(from, header.channel);
  const std::uint32_t ahead = header.number - source.receipt.applied;
  if (ahead >= batch_window)
    return;
  if (ahead > 0) {
    source.early.try_emplace(header.number, records.begin(), records.end());
    return;
  }
  for (bool applied = apply(source, records); applied;) {
    const auto next = source.early.extract(source.receipt.applied);
    applied = next && apply(source, next.mapped());
  }
}

bool Inbox::apply(Sender &sender, Bytes records) {
  const auto read = check_records(records, segments_);
  if (!read || *read > network_.largest_message() - sizeof(Receipt)) {
    report("libfabric", fmt::format("ignored a malformed batch that claims to be from PE {}",
                                    number(sender.pe)));
    return false;
  }
  for (const std::uint64_t id : apply_records(records, segments_, read_.data()))
    network_.hand_up(Topic::notice, sender.pe, bytes_of(id));
  ++sender.receipt.applied;

  if (*read > 0) {
    answer(sender, std::span(read_).first(*read));
  } else if (!std::exchange(sender.is_owed, true)) {
    owed_.push_back(&sender);
    owes_ = true;
    network_.progress.note_work();
  }
  return true;
}

void Inbox::answer(Sender &sender, Bytes read) {
  Remote to = network_.directory.endpoint_of(sender.pe);
  to.endpoint = sender.own_endpoint.value_or(to.endpoint);
  network_.send(network_.endpoint, to, Topic::answer, bytes_of(sender.receipt), read);
  settle(sender);
}

void Inbox::settle(Sender &sender) {
  if (std::exchange(sender.is_owed, false)) {
    std::erase(owed_, &sender);
    owes_ = !owed_.empty();
  }
}

void Inbox::send_receipts() {
  if (!owes_)
    return;
  const std::lock_guard guard(lock_);
  while (!owed_.empty())
    answer(*owed_.front(), {});
}

Receipt Inbox::take_receipt_for(WorldPe pe) {
  if (const std::unique_lock guard(lock_, std::try_to_lock); guard)
    for (Sender *sender : owed_)
      if (sender->pe == pe && !sender->own_endpoint) {
        settle(*sender);
        return sender->receipt;
      }
  return {no_channel, 0};
}

void Inbox::on_introduction(WorldPe from, Bytes message) try {
  const auto introduction = take<Introduction>(message);
  if (!introduction || introduction->context >= Domain::most_private_endpoints ||
      message.size() > RawEndpoint::longest_name)
    return;
  // The provider reads as much as its kind of address takes, however short the message.
  std::array<std::byte, RawEndpoint::longest_name + 1> name{};
  std::ranges::copy(message, name.begin());
  const fi_addr_t address =
      network_.domain.insert_address(name, static_cast<int>(introduction->context));
  const std::lock_guard guard(lock_);
  sender(from, introduction->channel).own_endpoint = address;
} catch (const Error &) { // The PE's main endpoint takes any channel's answers.
}

} // namespace weft::fabric
