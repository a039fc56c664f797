// Two real streams, on a network whose every choice the input makes: what is lost, repeated or
// overtaken, and when timers run out. Each fetch-add and message must take effect once and in
// order. The rest of the input is then given to a stream as packets, which must do no harm.
#include "rma/channels.hpp"

#include <cstdlib>

using namespace weft;
using fabric::Delivery;

namespace {

struct Packet {
  int to;
  Delivery delivery;
  std::vector<std::byte> bytes;
};

void require(bool condition) {
  if (!condition)
    std::abort();
}

class Side final : public fabric::Transport {
public:
  Side(int me, std::vector<Packet> &wire)
      : Transport({.largest_message = 512,
                   .largest_buffered = 512,
                   .has_costly_messages = true,
                   .largest_datagram = 64}),
        me_(me), wire_(wire) {
    network.datagram_policy.first_pause = 1;
    network.subscribe([this](WorldPe, fabric::Target, Bytes message) {
      is_in_order &= take<int>(message) == received++;
    });
    for (rma::Channel *&channel : channels_)
      channel = &channels.take(rma::Ownership::shared);
  }

  bool has_work() const { return !network.is_idle() || !engine.deadlines.is_empty(); }
  WorldPe other() const { return WorldPe(1 - me_); }
  void fetch_add(unsigned choice) {
    channels_[choice % channels_.size()]->atomic({other(), {}}, {AtomicOp::add, 8, 1},
                                                 &fetched.emplace_back(UINT64_MAX),
                                                 rma::Completion::deferred);
  }
  void send_message(bool is_large) {
    const std::array<std::byte, 100> padding{};
    network.send(other(), bytes_of(sent++), is_large ? padding : Bytes());
  }

  std::vector<std::uint64_t> word{0};
  fabric::Targets targets{{std::as_writable_bytes(std::span(word))}, 0, {}};
  fabric::Network network{*this, 2, targets};
  Doorbell bell{};
  const Settings settings;
  progress::Engine engine{bell, false, &network};
  rma::Channels channels{engine, network, settings};
  std::deque<std::uint64_t> fetched;
  int sent = 0;
  int received = 0;
  bool is_in_order = true;

private:
  void transmit(Delivery delivery, std::initializer_list<Bytes> parts, Bytes lent) {
    auto &bytes = wire_.emplace_back(Packet{1 - me_, delivery, {}}).bytes;
    for (const Bytes part : parts)
      bytes.insert(bytes.end(), part.begin(), part.end());
    bytes.insert(bytes.end(), lent.begin(), lent.end());
  }
  void send(WorldPe, std::initializer_list<Bytes> parts, Bytes lent) override {
    transmit(Delivery::reliable, parts, lent);
  }
  void send_datagram(WorldPe, std::initializer_list<Bytes> parts) override {
    transmit(Delivery::datagram, parts, {});
  }

  bool has_atomic(const Atomic &) const override { return false; }
  bool can_use_in_place(Bytes) const override { return true; }
  void resolve(fabric::Rma &, const fabric::Window &, std::size_t) override { std::abort(); }
  void start(const fabric::Rma &, Callback &) override { std::abort(); }
  bool poll(Clock::time_point) override { return false; }
  bool is_idle() const override { return true; }
  Sleep prepare_to_sleep() override { return {Sleep::by_naps}; }
  Transport *open_private() override { return nullptr; }

  const int me_;
  std::vector<Packet> &wire_;
  std::array<rma::Channel *, 12> channels_{};
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte *data, std::size_t size) {
  using namespace std::chrono_literals;
  std::vector<Packet> wire;
  std::array<Side, 2> sides{Side(0, wire), Side(1, wire)};
  Clock::time_point now = Clock::now() + 1h;
  const auto deliver = [&](const Packet &packet) {
    Side &side = sides[packet.to];
    side.events->on_message(side.other(), packet.bytes, packet.delivery);
  };

  Bytes input(data, size);
  for (int steps = 0; steps < 400 && !input.empty() && input[0] != std::byte{0xff}; ++steps) {
    const unsigned command = take<std::uint8_t>(input).value();
    const unsigned choice = command >> 4;
    Side &side = sides[command >> 3 & 1];
    if (const unsigned action = command % 8; action == 0) {
      side.fetch_add(choice);
    } else if (action == 1) {
      side.send_message(choice % 2);
    } else if (action == 2) {
      side.network.poll(side, now += choice * 200us);
    } else if (!wire.empty()) {
      const auto chosen = wire.begin() + (command >> 3) % std::ssize(wire);
      const Packet packet = *chosen;
      const bool is_datagram = packet.delivery == Delivery::datagram;
      if (!(is_datagram && action == 3)) // It is repeated.
        wire.erase(chosen);
      if (!(is_datagram && action == 4)) // It is lost.
        deliver(packet);
    }
  }

  // From here on every datagram is lost, and no further call is made.
  while (!wire.empty() || sides[0].has_work() || sides[1].has_work()) {
    for (const Packet &packet : std::exchange(wire, {}))
      if (packet.delivery == Delivery::reliable)
        deliver(packet);
    for (Side &side : sides)
      side.network.serve(side, Program::is_away, now += 3ms);
  }
  for (Side &side : sides) {
    const Side &other = sides[number(side.other())];
    require(side.channels.are_quiet() && other.word[0] == side.fetched.size());
    require(other.is_in_order && other.received == side.sent);
    std::ranges::sort(side.fetched);
    for (std::size_t index = 0; index < side.fetched.size(); ++index)
      require(side.fetched[index] == index);
  }

  sides[0].fetch_add(0);
  take<std::byte>(input);
  while (const auto label = take<std::uint8_t>(input)) {
    const Bytes forged = input.first(std::min<std::size_t>(*label / 2, input.size()));
    input = input.subspan(forged.size());
    deliver(
        {0, *label % 2 ? Delivery::datagram : Delivery::reliable, {forged.begin(), forged.end()}});
  }
  return 0;
}
