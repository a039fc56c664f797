// The tag matcher: it pairs messages with posted receives, and keeps the unexpected ones.
//
// A message goes to the oldest receive that fits it, and a receive takes the oldest message. Each
// sender has queues for each tag, and so have the receives from any PE. So every step takes
// constant time, however many receives, messages, senders or teams there are.
#pragma once

#include "p2p/message.hpp"

#include <unordered_map>

namespace weft::p2p {

// One thread at a time may use it.
class Matcher {
  struct Unexpected;

  // Queues by tag. Nearly always one tag is in use at a time, and that one needs no hashing.
  template <class Queues>
  class ByTag {
  public:
    Queues *find(std::uint64_t tag) {
      if (tag == first_tag_) [[likely]]
        return &first_;
      const auto found = others_.empty() ? others_.end() : others_.find(tag);
      return found == others_.end() ? nullptr : &found->second;
    }
    Queues &operator[](std::uint64_t tag) {
      if (Queues *known = find(tag))
        return *known;
      if (!first_.empty())
        return others_[tag];
      first_tag_ = tag;
      return first_;
    }
    void for_each(auto visit) {
      visit(first_);
      for (auto &[tag, queues] : others_)
        visit(queues);
    }
    void drop_if_empty(std::uint64_t tag, const Queues &queues) {
      if (&queues != &first_ && queues.empty()) [[unlikely]]
        others_.erase(tag);
    }

  private:
    std::uint64_t first_tag_ = 0;
    Queues first_;
    std::unordered_map<std::uint64_t, Queues> others_;
  };

public:
  class Source;

private:
  // Its body follows it in memory.
  struct alignas(16) Unexpected {
    Message message() const;
    Envelope envelope() const;

    ListLinks<Unexpected> from_source;
    ListLinks<Unexpected> from_any;
    Source *source;
    std::uint64_t tag;
    std::uint64_t size : 56;
    std::uint64_t kind : 8;
  };

  template <auto Links>
  struct Queues {
    bool empty() const { return posted.empty() && unexpected.empty(); }
    IntrusiveList<PostedReceive, &PostedReceive::links> posted;
    IntrusiveList<Unexpected, Links> unexpected;
  };

public:
  // What the matcher keeps for one sender.
  class Source {
  public:
    explicit Source(WorldPe pe) : pe(pe) {}
    Source(const Source &) = delete;
    ~Source(); // Its matcher may not be used afterwards.
    bool is_awaited_by_collective() const { return collective_receives_ > 0; }

    const WorldPe pe;

  private:
    friend Matcher;
    int collective_receives_ = 0;
    std::size_t unexpected_ = 0;
    ByTag<Queues<&Unexpected::from_source>> queues_;
  };

  // An unexpected message that a receive has taken.
  struct Taken {
    Source *source = nullptr;
    std::size_t cost = 0;
  };

  // Returns whether a receive was waiting. If not, the message has been copied.
  bool deliver(Source &source, const Message &message);

  // In these, `source` is the one that the receive names, or null for any PE. post() is for a
  // receive that take() has found nothing for.
  Taken take(PostedReceive &receive, Source *source);
  void post(PostedReceive &receive, Source *source);
  void cancel(PostedReceive &receive, Source *source);
  std::optional<Envelope> probe(std::uint64_t tag, Source *source);
  // Of what a receive from any PE could take.
  std::vector<std::pair<Traffic, std::uint64_t>> unexpected_tags();
  struct Census {
    std::size_t count = 0;
    Envelope example{};
  };
  Census census(Traffic traffic);

  // If neither holds, a message may go straight to a receive that is not posted.
  bool has_posted() const { return posted_ > 0; }
  bool has_unexpected(const Source *source) const {
    return (source ? source->unexpected_ : unexpected_for_any_) > 0;
  }

private:
  Unexpected *oldest(std::uint64_t tag, Source *source);

  std::size_t posted_ = 0;
  std::size_t unexpected_for_any_ = 0;
  ByTag<Queues<&Unexpected::from_any>> any_; // Only for the program's own traffic.
  std::uint64_t posts_ = 0;
};

} // namespace weft::p2p
