// The libfabric path as the layers above see it, free of libfabric's own types.
#pragma once

#include "base/settings.hpp"
#include "base/waiting.hpp"
#include "fabric/channel.hpp"
#include "job/job.hpp"
#include "memory/globals.hpp"

#include <functional>
#include <memory>

namespace weft::fabric {

// What a message is about, and so which handler gets it.
enum class Topic : std::uint32_t { batch, answer, introduction, post, global_exit, notice };
inline constexpr std::size_t topic_count = static_cast<std::size_t>(Topic::notice) + 1;

// Runs on whichever thread is polling, perhaps on several at once. It may send, but must not wait.
using Handler = std::function<void(WorldPe from, Bytes message)>;

// What a PE has opened, for reports.
struct Summary {
  std::string provider;
  std::string nic; // The domain: a card, or an interface.
  bool uses_sockets;
  bool pins;
  std::vector<std::string> passed_over; // Each better provider that failed, with the reason.
};

struct Network;
class Opener;

class Fabric {
public:
  // Opens the best provider that works and registers the segments. Call before the job's exchange.
  Fabric(job::Job &job, const Settings &settings, const SegmentRanges &segments);
  ~Fabric();

  // Collective, after the exchange and before all else. Settles on a provider that every PE has.
  void agree();

  // Call after every subscribe().
  void start();
  void subscribe(Topic topic, Handler handler);

  // The caller bounds how many messages it has on their way. They may arrive in any order.
  void send(WorldPe to, Topic topic, Bytes head, Bytes body = {}, Pending *delivered = nullptr);
  std::size_t largest_message() const;

  // A channel is given back only after its quiet.
  Channel &take_channel(Ownership ownership);
  void give_back(Channel &channel);

  // Whether every operation of every channel has taken effect.
  bool is_quiet() const;

  // What the program's threads do while they wait.
  Progress &progress();

  // If so, every atomic must go through a channel, even one on this PE's own memory.
  bool card_does_atomics() const;

  const memory::ExecutableSizes &executable_of(WorldPe pe);

  // See Registry and Directory.
  bool pins() const;
  std::size_t registered_heap() const;
  std::uint64_t register_heap_to(std::size_t end);
  void add_heap_chunk(std::vector<std::uint64_t> keys);
  void drop_heap_chunk();
  Window open_window(Bytes range);
  void close_window(Bytes range);
  void add_block(Place start, const Window &window);
  void remove_block(Place start);

  // While PEs may be exiting, a broken connection is no fault.
  void expect_departures(bool expected);

  // For the end of the process.
  void close();

  Summary summary() const;
  std::string describe() const;

private:
  std::unique_ptr<Opener> opener_;
  std::unique_ptr<Network> network_;
};

// The usable providers and domains, best first, and their protocol thresholds, as text.
std::string describe_providers(const Settings &settings);

} // namespace weft::fabric
