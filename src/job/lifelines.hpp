// Ends this PE when a peer dies or its host falls silent.
//
// A lifeline is a TCP connection that carries no data. The peer's kernel answers its keepalive
// probes, and closes it when the peer dies, so a PE that is slow or stopped is never taken for
// dead, as it would be with heartbeats. A PE holds lifelines to
//   - the next PE, so that every death is seen by someone;
//   - the next PE on another host, so that every PE of a host that is cut off sees that itself;
//   - each other host that it talks to.
#pragma once

#include "base/descriptor.hpp"
#include "base/settings.hpp"
#include "base/watch_thread.hpp"
#include "job/ip_address.hpp"
#include "job/job.hpp"

#include <poll.h>

#include <mutex>
#include <set>

namespace weft::job {

class Lifelines final : Watch {
public:
  struct Interface {
    std::optional<IpAddress> address;
    bool carries_the_job; // If not, a lifeline that never connects says nothing of the job's path.
  };

  // Listens, and publishes where under `key`, so call it before the exchange. With one host it does
  // nothing.
  Lifelines(Job &job, std::string key, const Settings &settings, const Interface &interface,
            const std::atomic<bool> &departures_expected);

  // Call after the exchange, on one object, which must then last as long as the process.
  void start();

  // Call, from any thread, before the first operation on a PE.
  void watch_host_of(WorldPe pe);

private:
  struct Line {
    Descriptor socket;
    std::string peer; // For messages.
    bool has_connected = false;
  };
  struct Closure {
    std::string message;
    Clock::time_point end_of_grace;
  };

  std::optional<IpAddress> address_of(WorldPe pe) const;
  void connect_to(WorldPe pe, const IpAddress &address);
  void close_in_forked_children();

  std::optional<Clock::time_point> before_sleep(std::vector<pollfd> &descriptors) override;
  void after_sleep(std::span<const pollfd> descriptors) override;
  void on_event(int socket);
  void admit_guest();
  bool survives_event(Line &line);
  void note_closure(const Line &line, std::string_view reason);
  void on_no_connection(const Line &line, int error) const;

  const Job &job_;
  const std::string key_;
  const std::chrono::seconds timeout_;
  const bool debug_;
  const bool must_connect_;
  const std::atomic<bool> &departures_expected_;
  std::optional<IpAddress> own_; // Nothing if this PE keeps no lifelines.

  std::mutex lock_; // Guards the next five.
  Descriptor listener_;
  std::vector<Line> lines_;
  std::set<std::string> watched_addresses_;
  std::vector<Descriptor> guests_; // The far ends of others' lifelines, held but never read.
  std::size_t most_guests_;

  std::optional<Closure> first_closure_;
};

} // namespace weft::job
