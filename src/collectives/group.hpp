// What a collective algorithm needs: a rank, a size, and ways to reach the other ranks.
#pragma once

#include "collectives/shape.hpp"
#include "p2p/transfer.hpp"

namespace weft::collectives {

using p2p::Receive;
using p2p::Reduction;
using p2p::Send;
using p2p::SendToAll;
using p2p::Step;

class Overrides;

// What another rank of the host needs to find a buffer.
enum class BufferName : std::uint64_t { unshared = UINT64_MAX };

class Group {
public:
  int rank() const { return rank_; }
  int size() const { return size_; }
  Level level() const { return level_; }
  const Shape &shape() const { return shape_; }
  const Overrides *overrides() const { return overrides_; } // Null if there are none.

  // The rank so many places on, or back, around the ring. `distance` is at most size().
  int after(int distance) const { return wrap(rank_ + distance); }
  int before(int distance) const { return wrap(rank_ + size_ - distance); }

  // Returns when both buffers are the caller's again. Either half may wait for its partner, and
  // the buffers must not overlap. Messages between two ranks stay in order.
  virtual void exchange(const Send &send, const Receive &receive) = 0;

  // The same for several, all in flight at once. No two have the same receiver, or sender.
  virtual void exchange_several(std::span<const Step> steps) = 0;
  void send(int to, Bytes data) { exchange({to, data}, {}); }
  void receive(int from, MutableBytes into) { exchange({}, {from, into}); }

  // For a rank that turns out to have passed a different size.
  [[noreturn]] virtual void fail_mismatch(int rank) = 0;

  // The rest is for Level::host. `ranks`, if not empty, stands in for the whole group.
  virtual void exchange_all(const SendToAll &blocks, std::span<const int> ranks = {}) = 0;
  virtual BufferName name_of(Bytes buffer) = 0;
  virtual std::byte *view(int rank, BufferName name) = 0;

protected:
  Group(int rank, int size, Level level, const Shape &shape, const Overrides *overrides)
      : rank_(rank), size_(size), level_(level), shape_(shape), overrides_(overrides) {}
  ~Group() = default;

private:
  int wrap(int rank) const { return rank >= size_ ? rank - size_ : rank; }

  int rank_;
  int size_;
  Level level_;
  const Shape &shape_;
  const Overrides *overrides_;
};

// One level of a group that has both.
class Subgroup final : public Group {
public:
  static Subgroup host_of(Group &whole) {
    return {whole, whole.shape().neighbours, whole.shape().own_index, Level::host};
  }

  // Only a leader may use this one.
  static Subgroup leaders_of(Group &whole) {
    return {whole, whole.shape().leaders, whole.shape().own_host, Level::network};
  }

  void exchange(const Send &send, const Receive &receive) override {
    whole_.exchange({in_whole(send.to), send.data},
                    {in_whole(receive.from), receive.into, receive.combine, receive.size});
  }
  void exchange_several(std::span<const Step> steps) override {
    std::vector<Step> translated(steps.begin(), steps.end());
    for (Step &step : translated) {
      step.send.to = in_whole(step.send.to);
      step.receive.from = in_whole(step.receive.from);
    }
    whole_.exchange_several(translated);
  }
  [[noreturn]] void fail_mismatch(int rank) override {
    whole_.fail_mismatch(ranks_[rank]);
    __builtin_unreachable();
  }
  void exchange_all(const SendToAll &blocks, std::span<const int>) override {
    whole_.exchange_all(blocks, ranks_);
  }
  BufferName name_of(Bytes buffer) override { return whole_.name_of(buffer); }
  std::byte *view(int rank, BufferName name) override { return whole_.view(ranks_[rank], name); }

private:
  Subgroup(Group &whole, std::span<const int> ranks, int rank, Level level)
      : Group(rank, static_cast<int>(ranks.size()), level, whole.shape(), whole.overrides()),
        whole_(whole), ranks_(ranks) {}

  int in_whole(int rank) const { return rank == p2p::nobody ? rank : ranks_[rank]; }

  Group &whole_;
  std::span<const int> ranks_;
};

} // namespace weft::collectives
