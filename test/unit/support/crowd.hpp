// One real sender, and a Transport that stands in for all the other PEs of a very large job. They
// count the records of each batch, and acknowledge it some polls later, in any order.
#pragma once

#include "rma/channels.hpp"

#include "../../features/support/old_glibc.h"

#include <map>
#include <random>
#include <unordered_map>

namespace weft::simulated {

class Crowd final : public fabric::Transport {
public:
  // The sender is PE 0, on a further host.
  Crowd(int hosts, int pes_per_host)
      : Transport({.largest_message = 16_KiB - 16,
                   .largest_buffered = 16_KiB,
                   .has_costly_messages = true}),
        first_(pes_per_host), others_(hosts * pes_per_host), before_(heap_in_use()),
        network(*this, first_ + others_, targets_) {
    std::vector<WorldPe> leaders(first_ + others_);
    for (int pe = 0; pe < first_ + others_; ++pe)
      leaders[pe] = WorldPe(pe - pe % pes_per_host);
    BiasedLock::allow_owners();
    network.learn_hosts({WorldPe{0}, leaders});
  }

  // Adds to random words of random PEs, and then quiets.
  void scatter_adds(rma::Channel &channel, std::size_t count) {
    for (std::size_t done = 0; done < count; ++done) {
      state_ = state_ * 6364136223846793005U + 1442695040888963407U;
      const auto pe = WorldPe(first_ + ((state_ >> 32) * others_ >> 32));
      add_one(channel, pe, {memory::heap_segment, (state_ >> 16 & 0xffff) * 8});
    }
    most_memory = std::max(most_memory, heap_in_use() - before_);
    channel.quiet();
  }

  std::size_t connections() const { return applied_.size(); }

private:
  // These two are as an entry point's hot path and its slow one.
  [[gnu::noinline]] static void add_one(rma::Channel &channel, WorldPe pe, memory::Location word) {
    if (!channel.try_update({pe, word}, {AtomicOp::add, 8, 1}))
      add_one_slowly(channel, pe, word);
  }
  [[gnu::noinline]] static void add_one_slowly(rma::Channel &channel, WorldPe pe,
                                               memory::Location word) {
    channel.atomic({pe, word}, {AtomicOp::add, 8, 1}, nullptr, rma::Completion::deferred);
  }

  static std::size_t heap_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

  // It copies the message, as the kernel would.
  void send(WorldPe to, std::initializer_list<Bytes> parts, Bytes lent) override {
    std::byte *end = copy_.data();
    for (const Bytes part : parts)
      end = std::copy(part.begin(), part.end(), end);
    std::copy(lent.begin(), lent.end(), end);
    if (const Bytes records = Bytes(copy_.data(), end).subspan(sizeof(fabric::Stream::Header));
        on_message && !records.empty())
      fabric::apply_records(records, targets_, {}, on_message);
    adds += lent.size() / (fabric::record_head_size - 4 + 8); // They are all one run.
    ++messages;
    due_.emplace(polls_ + 1 + random_() % 8, std::pair(to, ++applied_[to]));
  }

  bool poll(Clock::time_point) override {
    const bool has_work = !due_.empty();
    for (++polls_; !due_.empty() && due_.begin()->first <= polls_;) {
      const auto [from, applied] = due_.extract(due_.begin()).mapped();
      events->on_message(from,
                         bytes_of(fabric::Stream::Header{fabric::Stream::Header::acknowledgement, 0,
                                                         fabric::Stream::first_number + applied}),
                         fabric::Delivery::reliable);
    }
    return has_work;
  }

  void send_datagram(WorldPe, std::initializer_list<Bytes>) override { std::abort(); }
  bool has_atomic(const Atomic &) const override { return false; }
  bool can_use_in_place(Bytes) const override { return true; }
  void resolve(fabric::Rma &, const fabric::Window &, std::size_t) override { std::abort(); }
  void start(const fabric::Rma &, Callback &) override { std::abort(); }
  bool is_idle() const override { return due_.empty(); }
  Sleep prepare_to_sleep() override { return {Sleep::by_naps}; }
  Transport *open_private() override { return nullptr; }

  Doorbell bell_{};
  const Settings settings_;
  const int first_; // Of the PEs on other hosts.
  const int others_;
  const std::size_t before_;
  fabric::Targets targets_{{}, 0, {}};
  std::uint64_t state_ = 1;
  std::mt19937 random_{1};
  std::uint64_t polls_ = 0;
  std::multimap<std::uint64_t, std::pair<WorldPe, std::uint32_t>> due_;
  std::unordered_map<WorldPe, std::uint32_t> applied_;
  std::array<std::byte, 16_KiB> copy_{};

public:
  fabric::Network network;
  progress::Engine engine{bell_, false, &network};
  rma::Channels channels{engine, network, settings_};
  fabric::OnMessage on_message; // If set, it is shown the batches that hold only messages.
  std::size_t adds = 0;
  std::size_t messages = 0;
  std::size_t most_memory = 0; // All that the sender has taken from malloc.
};

} // namespace weft::simulated
