// One PE's reads and writes of a file. They run in their order on one fiber, which cuts each into
// parts for the I/O PEs. Small writes wait in a batch for each of those.
#pragma once

#include "io/server.hpp"

#include <set>

namespace weft::io {

struct Transfer {
  explicit Transfer(bool is_done = false, std::size_t size = 0) : is_done(is_done), size(size) {}

  std::atomic<bool> is_done;
  std::size_t size; // Valid after that.
};

// Any thread may call anything here.
class Client {
public:
  // `own` is this PE's server, if it is an I/O PE.
  Client(const Link &link, std::vector<WorldPe> servers, Server *own)
      : link_(link), servers_(std::move(servers)), own_(own) {}

  // Does a small write at once, if nothing is ahead of it and its batch has room.
  bool try_write(const Access &access);
  // The caller must then wait, or tell the engine that it will not.
  std::shared_ptr<Transfer> start_write(Routine routine, const Access &access);
  std::shared_ptr<Transfer> start_read(Routine routine, const Access &access);
  std::size_t wait(Routine routine, const Transfer &transfer) const;

  // Returns when the I/O PEs have all that this PE has begun to write.
  void drain(Routine routine);
  std::uint64_t end_of_writes();

private:
  std::shared_ptr<Transfer> start(std::function<std::size_t()> work);
  WorldPe server_of(const Pattern &part) const { return servers_[part.stripe() % servers_.size()]; }
  bool is_own(WorldPe server) const { return server == link_.engine.messenger.me(); }
  bool has_room_for(const Pattern &part) const {
    return batched_ + sizeof part + part.total() <= Command::largest_data;
  }

  // These are for the fiber, or need the lock while it has no task.
  void add_to_batch(const Access &part);
  void send_batch(Routine routine, WorldPe server);
  void send_batches(Routine routine);
  void send(Routine routine, WorldPe server, const Command &command, Bytes data);
  void write(Routine routine, const Access &access);
  std::size_t read(Routine routine, const Access &part, std::uint64_t known_end);

  const Link &link_;
  const std::vector<WorldPe> servers_;
  Server *const own_;

  SpinLock lock_; // Guards these two.
  int tasks_ = 0;
  std::uint64_t end_of_writes_ = 0;

  std::map<WorldPe, std::vector<std::byte>> batches_;
  std::size_t batched_ = 0;      // In all of them.
  std::vector<std::byte> spare_; // Fresh memory costs more in page faults than filling it does.
  std::set<WorldPe> undrained_;
};

} // namespace weft::io
