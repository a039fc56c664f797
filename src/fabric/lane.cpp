#include "fabric/lane.hpp"

#include "base/shortage.hpp"
#include "fabric/network.hpp"

namespace weft::fabric {

Lane::Lane(Network &network, Endpoint &endpoint) : network_(network), endpoint_(endpoint) {}

Lane::Lane(Network &network, RawEndpoint raw)
    : network_(network), own_(std::make_unique<Endpoint>(network.domain, network, std::move(raw))),
      endpoint_(*own_) {}

Lane::~Lane() = default;

bool Lane::serve() {
  if (is_main())
    network_.inbox.send_receipts();
  return endpoint_.poll();
}

bool Lane::poll() {
  note_attention();
  const bool found_work = serve();
  if (network_.domain.traits().polling_disarms) // The progress thread must arm the queue again.
    network_.progress.note_work();
  return found_work;
}

void Lane::before_waiting() { Outbox::hurry_latest(); }

// Others' reads and writes give no completions here, so only the progress thread can see them.
bool Lane::sleep(Clock::duration limit) {
  if (attended_.exchange({}) != Clock::time_point{})
    network_.progress.wake();
  std::unique_lock guard(sleeping_);
  if (++sleeps_ % sleeps_per_review == 0 && !has_warned_)
    if (const std::string_view lack = shortage(); (has_warned_ = !lack.empty()))
      report("libfabric", fmt::format("warning: {}, so others may be unable to connect", lack));
  return traffic_.wait_for(guard, limit) == std::cv_status::no_timeout;
}

// The receipts for what arrives now are left owing, since the next batch may well carry them.
void Lane::catch_up() {
  constexpr int most_polls = 16;
  bool found_work = poll();
  for (int polls = 1; found_work && polls < most_polls; ++polls)
    found_work = endpoint_.poll();
}

bool Lane::is_idle() const {
  return endpoint_.is_idle() && !(is_main() && network_.inbox.owes_receipts());
}

std::size_t Lane::largest_records() const {
  return network_.largest_message() - sizeof(BatchHeader);
}

void Lane::send_batch(WorldPe to, std::uint32_t channel, std::uint32_t number, Bytes records) {
  const BatchHeader header{
      channel, number, is_main() ? network_.inbox.take_receipt_for(to) : Receipt{no_channel, 0}};
  network_.send(endpoint_, network_.directory.endpoint_of(to), Topic::batch, bytes_of(header),
                records);
}

void Lane::introduce(WorldPe to, std::uint32_t channel) {
  if (is_main())
    return;
  const Bytes name = endpoint_.raw().name();
  const Introduction introduction{channel, static_cast<std::uint32_t>(endpoint_.raw().context())};
  if (sizeof introduction + name.size() <= network_.largest_message())
    network_.send(endpoint_, network_.directory.endpoint_of(to), Topic::introduction,
                  bytes_of(introduction), name);
}

} // namespace weft::fabric
