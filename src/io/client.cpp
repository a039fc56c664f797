#include "io/client.hpp"

namespace weft::io {

void Client::add_to_batch(const Access &part) {
  std::vector<std::byte> &batch = batches_[server_of(part.pattern)];
  if (batch.empty())
    batch.swap(spare_);
  const std::size_t size = sizeof part.pattern + part.pattern.total();
  batch.resize(batch.size() + size);
  std::byte *record = &batch[batch.size() - size];
  node::copy(record, bytes_of(part.pattern));
  node::copy_strided(record + sizeof part.pattern, part.memory, part.packing());
  batched_ += size;
}

void Client::send(Routine routine, WorldPe server, const Command &command, Bytes data) {
  link_.mailbox.send(routine, server, bytes_of(command), link_.commands());
  link_.mailbox.send(routine, server, data, link_.data());
  undrained_.insert(server);
}

void Client::send_batch(Routine routine, WorldPe server) {
  auto taken = batches_.extract(server);
  if (!taken)
    return;
  const Bytes batch = taken.mapped();
  batched_ -= batch.size();
  if (is_own(server))
    own_->write_own_batch(routine, batch);
  else
    send(routine, server, {Command::batch}, batch);
  (spare_ = std::move(taken.mapped())).clear();
}

void Client::send_batches(Routine routine) {
  while (!batches_.empty())
    send_batch(routine, batches_.begin()->first);
}

void Client::write(Routine routine, const Access &access) {
  // This PE's own disk reads the caller's memory. It always has the next part at hand.
  Disk::Ticket latest = 0;
  for_each_part(access, [&](const Access &part) {
    const WorldPe server = server_of(part.pattern);
    if (!part.pattern.is_large()) {
      if (!has_room_for(part.pattern))
        send_batches(routine);
      add_to_batch(part);
      return true;
    }
    send_batch(routine, server);
    if (is_own(server))
      link_.disk.wait(routine, std::exchange(latest, link_.disk.submit([this, part] {
                        own_->store.write(part.pattern, part.memory);
                      })));
    else
      send(routine, server, {Command::write, part.pattern}, {part.memory, part.pattern.block});
    return true;
  });
  link_.disk.wait(routine, latest);
}

int Client::note_error(int error) {
  int none = 0;
  error_.compare_exchange_strong(none, error);
  return error;
}

int Client::receive_error(Routine routine, WorldPe server) {
  int error = 0;
  link_.mailbox.receive(routine, server, mutable_bytes_of(error), link_.replies());
  return error;
}

Outcome Client::read(Routine routine, const Access &part, std::uint64_t known_end) {
  const Pattern &pattern = part.pattern;
  const WorldPe server = server_of(pattern);
  send_batch(routine, server);
  const bool is_packed = pattern.count == 1 || part.memory_stride == pattern.block;
  std::vector<std::byte> scratch(is_packed ? 0 : pattern.total());
  const MutableBytes packed(is_packed ? part.memory : scratch.data(), pattern.total());

  Outcome outcome{};
  std::size_t &size = outcome.size;
  if (is_own(server)) {
    link_.disk.run(routine, [&] { outcome = own_->store.read(pattern, packed.data()); });
  } else {
    link_.mailbox.send(routine, server, bytes_of(Command{Command::read, pattern}),
                       link_.commands());
    size = link_.mailbox.receive(routine, server, packed, link_.replies()).size;
    if (size < packed.size())
      outcome.error = receive_error(routine, server);
  }
  if (note_error(outcome.error) != 0)
    return outcome;
  // A later stripe's write may still be on its way, and the file so far end in the hole before it.
  if (const std::size_t known = pattern.total_before(known_end); size < known) {
    std::ranges::fill(packed.subspan(size, known - size), std::byte{0});
    size = known;
  }
  for (std::size_t at = 0; !is_packed && at < size; at += pattern.block)
    node::copy(part.memory + at / pattern.block * part.memory_stride, &packed[at],
               std::min(pattern.block, size - at));
  return outcome;
}

bool Client::try_write(const Access &access) {
  const Pattern &pattern = access.pattern;
  const std::lock_guard guard(lock_);
  if (pattern.total() == 0)
    return true;
  end_of_writes_ = std::max(end_of_writes_, pattern.end());
  if (tasks_ > 0 || pattern.total() >= large_write || !has_room_for(pattern) ||
      (pattern.end() - 1) / stripe_size != pattern.stripe())
    return false;
  add_to_batch(access);
  return true;
}

std::shared_ptr<Transfer> Client::start(std::function<Outcome()> work) {
  const auto count = [this](int change) {
    const std::lock_guard guard(lock_);
    tasks_ += change;
  };
  auto transfer = std::make_shared<Transfer>();
  count(1);
  link_.engine.fibers.start(reinterpret_cast<std::uintptr_t>(this),
                            [=, &engine = link_.engine, work = std::move(work)] {
                              transfer->outcome = work();
                              count(-1);
                              transfer->is_done = true; // The file may be gone after this.
                              engine.doorbell.ring();
                            });
  return transfer;
}

Outcome Client::outcome_of_write(const Access &access) const {
  const int error = error_;
  return {error == 0 ? access.pattern.total() : 0, error};
}

std::shared_ptr<Transfer> Client::start_write(Routine routine, const Access &access) {
  if (try_write(access))
    return std::make_shared<Transfer>(outcome_of_write(access));
  return start([=, this] {
    write(routine, access);
    return outcome_of_write(access);
  });
}

std::shared_ptr<Transfer> Client::start_read(Routine routine, const Access &access) {
  return start([=, this, known_end = end_of_writes()] {
    Outcome whole{0, error_};
    if (whole.error == 0)
      for_each_part(access, [&](const Access &part) {
        const auto [size, error] = read(routine, part, known_end);
        whole = {whole.size + size, error};
        return size == part.pattern.total();
      });
    return whole;
  });
}

Outcome Client::wait(Routine routine, const Transfer &transfer) const {
  link_.disk.help_until(routine, transfer.is_done);
  return transfer.outcome;
}

int Client::ask_undrained(Routine routine, Command::Kind question) {
  for (const WorldPe server : undrained_)
    link_.mailbox.send(routine, server, bytes_of(Command{question}), link_.commands());
  int error = 0;
  for (const WorldPe server : std::exchange(undrained_, {}))
    error = std::max(error, receive_error(routine, server));
  return note_error(error);
}

void Client::drain(Routine routine) {
  wait(routine, *start([&] {
         send_batches(routine);
         return Outcome{0, ask_undrained(routine, Command::drain)};
       }));
}

int Client::settle(Routine routine, bool tells_first) {
  const auto settling = start([&] {
    send_batches(routine);
    if (const WorldPe first = striping_.servers.front(); tells_first && !is_own(first))
      undrained_.insert(first);
    const int own_error = own_ ? note_error(own_->settle()) : 0;
    return Outcome{0, std::max(own_error, ask_undrained(routine, Command::settle))};
  });
  return wait(routine, *settling).error;
}

std::uint64_t Client::end_of_writes() {
  const std::lock_guard guard(lock_);
  return end_of_writes_;
}

} // namespace weft::io
