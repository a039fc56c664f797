// What a collective algorithm needs: a rank, a size, and messages between ranks.
#pragma once

#include "comm/transfer.hpp"

#include <array>
#include <memory>

namespace weft::collectives {

using comm::Receive;
using comm::Reduction;
using comm::Send;

class Group {
public:
  Group(int rank, int size) : rank_(rank), size_(size) {}

  int rank() const { return rank_; }
  int size() const { return size_; }

  // The rank so many places on, or back, around the ring. `distance` is at most size().
  int after(int distance) const { return wrap(rank_ + distance); }
  int before(int distance) const { return wrap(rank_ + size_ - distance); }

  // Returns when both buffers are the caller's again. Either half may wait for its partner, and
  // the buffers must not overlap. Messages between two ranks stay in order.
  virtual void exchange(const Send &send, const Receive &receive) = 0;

  void send(int to, Bytes data) { exchange({to, data}, {}); }
  void receive(int from, MutableBytes into) { exchange({}, {from, into}); }

protected:
  ~Group() = default;

private:
  int wrap(int rank) const { return rank >= size_ ? rank - size_ : rank; }

  int rank_;
  int size_;
};

// Working memory, on the stack when it is small.
class Scratch {
public:
  explicit Scratch(std::size_t size)
      : large_(size > sizeof small_ ? std::make_unique_for_overwrite<std::byte[]>(size) : nullptr),
        bytes_(large_ ? large_.get() : small_.data(), size) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  MutableBytes bytes() const { return bytes_; }
  std::byte *data() const { return bytes_.data(); }

private:
  alignas(std::max_align_t) std::array<std::byte, 1_KiB> small_;
  std::unique_ptr<std::byte[]> large_;
  MutableBytes bytes_;
};

} // namespace weft::collectives
