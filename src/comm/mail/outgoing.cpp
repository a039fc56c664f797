#include "comm/mail/outgoing.hpp"

namespace weft::comm {
namespace {

constexpr std::size_t most_for_one_pe = 1_MiB;

std::size_t memory_of(const KeptLetter &letter) { return shortest_cache_line + letter.body.size(); }

} // namespace

bool Outgoing::try_send(WorldPe to, const Letter &letter) {
  return post_.correspondent(to).with_link([&](auto &link) { return link.try_send(letter); });
}

bool Outgoing::send(WorldPe to, const Letter &letter) {
  if (is_empty() && try_send(to, letter)) [[likely]]
    return true;
  push();
  const std::lock_guard guard(lock_);
  if (!queues_.contains(to) && try_send(to, letter))
    return true;
  Queue &queue = queues_[to];
  queue.bytes += memory_of(queue.letters.emplace_back(letter));
  ++waiting_;
  return false;
}

bool Outgoing::push() {
  if (is_empty())
    return false;
  const std::lock_guard guard(lock_);
  const std::size_t before = waiting_;
  for (auto &[to, queue] : queues_)
    for (; !queue.letters.empty() && try_send(to, queue.letters.front().letter()); --waiting_) {
      queue.bytes -= memory_of(queue.letters.front());
      queue.letters.pop_front();
    }
  std::erase_if(queues_, [](const auto &entry) { return entry.second.letters.empty(); });
  return waiting_ < before;
}

void Outgoing::clear() {
  const std::lock_guard guard(lock_);
  queues_.clear();
  waiting_ = 0;
}

bool Outgoing::is_full(WorldPe to) {
  const std::lock_guard guard(lock_);
  const auto found = queues_.find(to);
  return found != queues_.end() && found->second.bytes >= most_for_one_pe;
}

} // namespace weft::comm
