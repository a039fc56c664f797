// One open provider, and the Transport that each of its endpoints makes.
#pragma once

#include "fabric/ofi/descriptor_reserve.hpp"
#include "fabric/ofi/directory.hpp"
#include "fabric/ofi/poll_rota.hpp"

#include <deque>

namespace weft::fabric {

struct Device;

class OfiTransport final : public Transport, Endpoint::Events {
public:
  OfiTransport(Device &device, RawEndpoint raw, DatagramEndpoint *datagrams = nullptr);

  Endpoint &endpoint() { return endpoint_; }

  void send(WorldPe to, std::initializer_list<Bytes> parts, Bytes lent) override;
  void reclaim_lent() override { endpoint_.await_current_call(); }
  void send_datagram(WorldPe to, std::initializer_list<Bytes> parts) override;
  bool has_atomic(const Atomic &atomic) const override;
  bool can_use_in_place(Bytes buffer) const override;
  void resolve(Rma &rma, const Window &window, std::size_t offset) override;
  void start(const Rma &rma, Callback &callback) override;
  bool poll(Clock::time_point now) override;
  bool is_idle() const override { return endpoint_.is_idle(); }
  Sleep prepare_to_sleep() override;
  Transport *open_private() override;

private:
  bool poll_datagrams();
  void unwrap(Bytes message, Delivery delivery);
  void on_message(Bytes message) override { unwrap(message, Delivery::reliable); }
  void on_failure(std::optional<WorldPe> peer, std::string_view reason) override;

  Device &device_;
  Endpoint endpoint_;
  DatagramEndpoint *const datagrams_;
  PollRota rota_;
  Clock::time_point next_reserve_check_ = Clock::now() + std::chrono::seconds(1);
};

struct Device {
  // Publishes its addresses under keys that name the round of the agreement.
  Device(job::Job &job, const Settings &settings, Candidate candidate, const job::Vantage &vantage,
         const SegmentRanges &segments, int round);

  const job::Job &job;
  Domain domain;
  const std::unique_ptr<DatagramEndpoint> datagrams; // It may be null.
  OfiTransport main; // It carries all messages, and is the target of all that other PEs start.
  Registry registry;
  std::atomic<bool> departures_expected = false;
  std::atomic<bool> is_failing = false;
  job::Lifelines lifelines;
  Directory directory;
  DescriptorReserve descriptor_reserve{job.size(), departures_expected};

  std::mutex opening; // Guards the next two.
  std::optional<ScalableEndpoint> scalable;
  std::deque<OfiTransport> privates;
};

} // namespace weft::fabric
