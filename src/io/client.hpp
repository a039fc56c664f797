// One PE's reads and writes of a file. They run in their order on one fiber, which cuts each into
// parts for the I/O PEs. Small writes wait in a batch for each of those.
#pragma once

#include "io/server.hpp"

#include <set>

namespace weft::io {

struct Transfer {
  Transfer() = default;
  explicit Transfer(Outcome outcome) : is_done(true), outcome(outcome) {}

  std::atomic<bool> is_done = false;
  Outcome outcome{}; // Valid after that.
};

// The I/O PEs take turns, each for so many stripes as cover a block of the file system. Hosts that
// wrote to one block of GPFS or Lustre would keep taking its lock from each other.
struct Striping {
  std::vector<WorldPe> servers;
  std::uint64_t stripes_per_turn;
};

// Any thread may call anything here.
class Client {
public:
  // `own` is this PE's server, if it is an I/O PE.
  Client(const Link &link, Striping striping, Server *own)
      : link_(link), striping_(std::move(striping)), own_(own) {}

  // Does a small write at once, if nothing is ahead of it and its batch has room.
  bool try_write(const Access &access);
  // The caller must then wait, or tell the engine that it will not.
  std::shared_ptr<Transfer> start_write(Routine routine, const Access &access);
  std::shared_ptr<Transfer> start_read(Routine routine, const Access &access);
  Outcome wait(Routine routine, const Transfer &transfer) const;

  // Returns when the I/O PEs have all that this PE has begun to write.
  void drain(Routine routine);
  // The same for a file that will never be closed, as Server::settle(). It involves only the I/O
  // PEs that have undrained writes, and the first one too if `tells_first`.
  int settle(Routine routine, bool tells_first);
  std::uint64_t end_of_writes();

  // The first failure that this PE has heard of. Every later read and write has that outcome.
  int error() const { return error_; }
  int note_error(int error); // Returns its argument, which may be 0.

private:
  std::shared_ptr<Transfer> start(std::function<Outcome()> work);
  WorldPe server_of(const Pattern &part) const {
    return striping_.servers[part.stripe() / striping_.stripes_per_turn % striping_.servers.size()];
  }
  bool is_own(WorldPe server) const { return server == link_.mailbox.me(); }
  bool has_room_for(const Pattern &part) const {
    return batched_ + sizeof part + part.total() <= Command::largest_data;
  }

  // These are for the fiber, or need the lock while it has no task.
  void add_to_batch(const Access &part);
  void send_batch(Routine routine, WorldPe server);
  void send_batches(Routine routine);
  void send(Routine routine, WorldPe server, const Command &command, Bytes data);
  void write(Routine routine, const Access &access);
  Outcome read(Routine routine, const Access &part, std::uint64_t known_end);
  Outcome outcome_of_write(const Access &access) const;
  int receive_error(Routine routine, WorldPe server);
  int ask_undrained(Routine routine, Command::Kind question);

  const Link &link_;
  const Striping striping_;
  Server *const own_;
  std::atomic<int> error_ = 0;

  SpinLock lock_; // Guards these two.
  int tasks_ = 0;
  std::uint64_t end_of_writes_ = 0;

  std::map<WorldPe, std::vector<std::byte>> batches_;
  std::size_t batched_ = 0;      // In all of them.
  std::vector<std::byte> spare_; // Fresh memory costs more in page faults than filling it does.
  std::set<WorldPe> undrained_;
};

} // namespace weft::io
