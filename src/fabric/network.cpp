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

} // namespace

Network::Network(job::Job &job, const Settings &settings, Candidate candidate,
                 const SegmentRanges &segments)
    : job(job), domain(std::move(candidate), settings, job.size()), endpoint(domain, *this),
      directory(job, domain, endpoint, segments), software_atomics(*this, segments),
      progress(endpoint) {}

void Network::send(WorldPe to, Topic topic, Bytes head, Bytes body, Pending *delivered) {
  const Envelope envelope{directory.token_of(to), static_cast<std::uint32_t>(job.me()), topic};
  endpoint.send(directory.endpoint_of(to), {bytes_of(envelope), head, body}, delivered);
}

std::size_t Network::largest_message() const {
  return domain.protocols().limit(Protocol::bounce) - sizeof(Envelope);
}

bool Network::poll() {
  progress.note_poll();
  return endpoint.poll();
}

void Network::on_message(Bytes message) {
  const auto envelope = take<Envelope>(message);
  if (!envelope || envelope->token != directory.own_token() ||
      envelope->from >= static_cast<std::uint32_t>(job.size()))
    return;
  if (const auto topic = static_cast<std::size_t>(envelope->topic);
      topic < topic_count && handlers[topic])
    handlers[topic](WorldPe(envelope->from), message);
}

void Network::on_failure(std::optional<WorldPe> peer, std::string_view reason) {
  if (departures_expected || failing.exchange(true))
    return;
  // Most often the peer has died or the job is ending, and the launcher's account is the better
  // one. Give it time to end this PE.
  const auto deadline = Clock::now() + std::chrono::seconds(1);
  while (!departures_expected && Clock::now() < deadline)
    if (!endpoint.poll())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  failing = !departures_expected;
  if (!failing)
    return;
  if (peer)
    fail("libfabric", "lost contact with PE {}: {}", number(*peer), reason);
  fail("libfabric", "an operation failed: {}", reason);
}

} // namespace weft::fabric
