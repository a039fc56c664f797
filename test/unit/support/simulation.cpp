#include "simulation.hpp"

#include <gtest/gtest.h>
#include <ucontext.h>

#include <deque>

namespace weft::collectives {
namespace {

constexpr std::size_t stack_size = 128_KiB;

class Rank;

struct World {
  const Simulation &setup;
  const std::function<void(Group &)> &program;
  std::deque<Shape> shapes = {};
  std::deque<Rank> ranks = {};
  std::deque<Rank *> ready = {};
  ucontext_t scheduler = {};
  int finished = 0;
  Cost cost = {};
};

World *world = nullptr;

class Rank final : public Group {
public:
  Rank(int rank, const Shape &shape)
      : Group(rank, world->setup.size, shape.level, shape, world->setup.overrides) {
    getcontext(&context);
    context.uc_stack = {stack_.get(), 0, stack_size};
    context.uc_link = &world->scheduler;
    makecontext(&context, reinterpret_cast<void (*)()>(&start), 1, rank);
  }

  void exchange(const Send &send, const Receive &receive) override {
    send_ = send;
    receive_ = receive;
    began_ = frozen_.value_or(clock_);
    if (send.to != p2p::nobody)
      deliver(*this, world->ranks[send.to]);
    if (receive_.from != p2p::nobody)
      deliver(world->ranks[receive.from], *this);
    if ((is_waiting_ = is_busy()))
      swapcontext(&context, &world->scheduler);
  }

  void exchange_several(std::span<const Step> steps) override {
    frozen_ = clock_;
    for (const Step &step : steps)
      exchange(step.send, step.receive);
    frozen_.reset();
  }

  // The messages leave together, so they count as one round.
  void exchange_all(const SendToAll &blocks, std::span<const int> ranks) override {
    const int count = ranks.empty() ? size() : static_cast<int>(ranks.size());
    const int own = ranks.empty() ? rank() : shape().own_index;
    const auto rank_at = [&](int index) { return ranks.empty() ? index : ranks[index]; };
    frozen_ = clock_;
    for (int distance = 1; distance < count; ++distance) {
      const int to = (own + distance) % count;
      const int from = (own + count - distance) % count;
      expect_neighbour(rank_at(to));
      exchange({rank_at(to), {blocks.source + to * blocks.source_stride, blocks.block}},
               {rank_at(from), {blocks.dest + from * blocks.block, blocks.block}});
    }
    frozen_.reset();
  }

  [[noreturn]] void fail_mismatch(int other) override {
    ADD_FAILURE() << "rank " << rank() << " finds that rank " << other << " passed another size";
    std::abort();
  }

  BufferName name_of(Bytes buffer) override {
    return rank() == world->setup.private_rank
               ? BufferName::unshared
               : BufferName(reinterpret_cast<std::uintptr_t>(buffer.data()));
  }

  std::byte *view(int other, BufferName name) override {
    expect_neighbour(other);
    return reinterpret_cast<std::byte *>(name);
  }

  ucontext_t context{};

private:
  static void start(int rank) {
    world->program(world->ranks[rank]);
    ++world->finished;
  }

  static void deliver(Rank &from, Rank &to) {
    if (from.send_.to != to.rank() || to.receive_.from != from.rank())
      return;
    const Bytes data = from.send_.data;
    const MutableBytes into = to.receive_.into;
    ASSERT_EQ(data.size(), into.size());
    if (to.receive_.combine)
      (*to.receive_.combine)(into, into.data(), data.data());
    else
      std::copy_n(data.data(), data.size(), into.data());

    Cost &cost = world->cost;
    const int round = std::max(from.began_, to.began_) + 1;
    cost.rounds = std::max(cost.rounds, round);
    cost.bytes = std::max(cost.bytes, from.sent_ += data.size());
    cost.between_hosts += world->setup.host_of(from.rank()) != world->setup.host_of(to.rank());
    if (const auto &locality_of = world->setup.locality_of) {
      const job::Locality one = locality_of(from.rank()), other = locality_of(to.rank());
      cost.between_caches += one.cache != other.cache;
      cost.between_numa_nodes += one.numa_node != other.numa_node;
    }
    from.send_ = {};
    to.receive_ = {};
    for (Rank *end : {&from, &to}) {
      end->clock_ = std::max(end->clock_, round);
      if (!end->is_busy() && std::exchange(end->is_waiting_, false))
        world->ready.push_back(end);
    }
  }

  bool is_busy() const { return send_.to != p2p::nobody || receive_.from != p2p::nobody; }
  void expect_neighbour(int other) const {
    EXPECT_EQ(world->setup.host_of(other), world->setup.host_of(rank()));
  }

  std::unique_ptr<std::byte[]> stack_ = uninitialised_bytes(stack_size);
  Send send_;
  Receive receive_;
  bool is_waiting_ = false;
  int clock_ = 0;
  int began_ = 0;
  std::optional<int> frozen_;
  std::size_t sent_ = 0;
};

} // namespace

Cost Simulation::run(const std::function<void(Group &)> &program) const {
  World state{*this, program};
  world = &state;
  // Working out a shape takes time that grows with the size, and with one rank to a host all are
  // alike.
  const Shape first(0, size, host_of);
  for (int rank = 0; rank < size; ++rank)
    state.ready.push_back(&state.ranks.emplace_back(
        rank, first.level != Level::network
                  ? state.shapes.emplace_back(rank, size, host_of, locality_of)
                  : first));
  for (; !state.ready.empty(); state.ready.pop_front())
    swapcontext(&state.scheduler, &state.ready.front()->context);
  EXPECT_EQ(state.finished, size) << "deadlock";
  world = nullptr;
  return state.cost;
}

} // namespace weft::collectives
