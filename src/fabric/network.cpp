#include "fabric/network.hpp"

namespace weft::fabric {
namespace {

// Anyone who can reach the endpoint can send to it, so a message proves that its sender has read
// the receiver's token from the launcher.
struct Envelope {
  std::uint64_t token;
  std::uint32_t from;
  Topic topic;
};

// A card without an IP address has its lifelines on whatever network leads to the other hosts.
job::Lifelines::Interface interface_for_lifelines(const Candidate &choice,
                                                  const job::Vantage &vantage) {
  return {.address = choice.ip_address() ? choice.ip_address() : vantage.way_out,
          .carries_the_job = choice.traits.uses_sockets};
}

} // namespace

Network::Network(job::Job &job, const Settings &settings, Candidate candidate,
                 const job::Vantage &vantage, const SegmentRanges &segments, int round)
    : job(job), aggregation(settings.aggregation),
      domain(std::move(candidate), settings, job.size()),
      endpoint(domain, *this, RawEndpoint(domain, Role::main)),
      registry(domain, endpoint.raw().transmitter(), segments),
      lifelines(job, fmt::format("weft.lifeline.{}", round), settings,
                interface_for_lifelines(domain.choice(), vantage), departures_expected),
      directory(job, fmt::format("weft.fabric.{}", round), domain, endpoint, registry, lifelines),
      inbox(*this, segments), main_lane(*this, endpoint), channels(main_lane),
      progress(channels, domain) {}

void Network::send(Endpoint &from, const Remote &to, Topic topic, Bytes head, Bytes body,
                   Pending *delivered) {
  const Envelope envelope{directory.token_of(to.pe), static_cast<std::uint32_t>(job.me()), topic};
  from.send(to, {bytes_of(envelope), head, body}, delivered);
}

std::size_t Network::largest_message() const {
  return domain.protocols().limit(Protocol::bounce) - sizeof(Envelope);
}

void Network::on_message(Bytes message) {
  const auto envelope = take<Envelope>(message);
  if (!envelope || envelope->token != directory.own_token() ||
      envelope->from >= static_cast<std::uint32_t>(job.size()))
    return;
  const auto from = WorldPe(envelope->from);
  switch (envelope->topic) {
  case Topic::batch:
    if (const auto header = take<BatchHeader>(message)) {
      inbox.on_batch(from, *header, message);
      on_answer(from, header->for_receiver, {});
    }
    return;
  case Topic::answer:
    if (const auto receipt = take<Receipt>(message))
      on_answer(from, *receipt, message);
    return;
  case Topic::introduction: return inbox.on_introduction(from, message);
  default: return hand_up(envelope->topic, from, message);
  }
}

void Network::hand_up(Topic topic, WorldPe from, Bytes message) {
  if (const auto index = static_cast<std::size_t>(topic); index < topic_count && handlers[index])
    handlers[index](from, message);
}

void Network::on_answer(WorldPe from, Receipt receipt, Bytes read) {
  if (Channel *channel = receipt.channel == no_channel ? nullptr : channels.find(receipt.channel))
    channel->outbox().on_answer(from, receipt.applied, read);
}

void Network::on_failure(std::optional<WorldPe> peer, std::string_view reason) {
  if (departures_expected || failing.exchange(true))
    return;
  // Most often the peer has died or the job is ending, and the launcher's account is the better
  // one. Give it time to end this PE.
  const auto deadline = Clock::now() + std::chrono::seconds(1);
  while (!departures_expected && Clock::now() < deadline)
    if (!endpoint.poll())
      sleep_for(std::chrono::milliseconds(1));
  failing = !departures_expected;
  if (!failing)
    return;
  domain.check_reserve();
  if (peer)
    fail("libfabric", "lost contact with PE {}: {}", number(*peer), reason);
  fail("libfabric", "an operation failed: {}", reason);
}

} // namespace weft::fabric
