#include "p2p/matcher.hpp"

#include <utility>

namespace weft::p2p {
namespace {

bool may_come_from_any_pe(Traffic traffic) {
  return traffic != Traffic::collective && traffic != Traffic::control &&
         traffic != Traffic::inquiry;
}

void complete(PostedReceive &receive, WorldPe from, const Message &message) {
  receive.fill(from, message);
  // Release: its owner may now read the results, and free it.
  if (!receive.on_match) [[likely]]
    return receive.is_matched.store(true, std::memory_order_release);
  const std::function<void()> on_match = std::move(receive.on_match);
  receive.is_matched.store(true, std::memory_order_release);
  on_match();
}

} // namespace

Message Matcher::Unexpected::message() const {
  return node::Message{
      tag, static_cast<std::uint8_t>(kind), {reinterpret_cast<const std::byte *>(this + 1), size}};
}

Envelope Matcher::Unexpected::envelope() const {
  const Message kept = message();
  return {source->pe, kept.form() == Form::offer ? offer_in(kept).size : kept.body.size()};
}

Matcher::Source::~Source() {
  queues_.for_each([](auto &queues) {
    for (Unexpected *next = queues.unexpected.front(); next;)
      operator delete(std::exchange(next, next->from_source.next));
  });
}

bool Matcher::deliver(Source &source, const Message &message) {
  auto *own = source.queues_.find(message.tag);
  auto *any = may_come_from_any_pe(message.traffic()) ? &any_[message.tag] : nullptr;
  PostedReceive *named = own ? own->posted.front() : nullptr;
  PostedReceive *wild = any ? any->posted.front() : nullptr;
  if (PostedReceive *receive = !wild || (named && named->age < wild->age) ? named : wild) {
    cancel(*receive, receive == named ? &source : nullptr);
    if (any && receive == named)
      any_.drop_if_empty(message.tag, *any);
    complete(*receive, source.pe, message);
    return true;
  }

  auto *kept = new (operator new(sizeof(Unexpected) + message.body.size()))
      Unexpected{{}, {}, &source, message.tag, message.body.size(), message.kind};
  node::copy(kept + 1, message.body);
  source.queues_[message.tag].unexpected.push_back(*kept);
  ++source.unexpected_;
  if (any) {
    any->unexpected.push_back(*kept);
    ++unexpected_for_any_;
  }
  return false;
}

Matcher::Unexpected *Matcher::oldest(std::uint64_t tag, Source *source) {
  const auto first_in = [](auto *queues) { return queues ? queues->unexpected.front() : nullptr; };
  return source ? first_in(source->queues_.find(tag)) : first_in(any_.find(tag));
}

Matcher::Taken Matcher::take(PostedReceive &receive, Source *source) {
  Unexpected *kept = oldest(receive.tag, source);
  if (!kept)
    return {};
  const Message message = kept->message();
  const auto leave = [&](auto &by_tag) {
    auto &queues = *by_tag.find(message.tag);
    queues.unexpected.erase(*kept);
    by_tag.drop_if_empty(message.tag, queues);
  };
  leave(kept->source->queues_);
  --kept->source->unexpected_;
  if (may_come_from_any_pe(message.traffic())) {
    leave(any_);
    --unexpected_for_any_;
  }

  const Taken taken{kept->source, message.cost()};
  complete(receive, kept->source->pe, message);
  operator delete(kept);
  return taken;
}

void Matcher::post(PostedReceive &receive, Source *source) {
  receive.age = posts_++;
  ++posted_;
  if (!source)
    return any_[receive.tag].posted.push_back(receive);
  source->queues_[receive.tag].posted.push_back(receive);
  source->collective_receives_ += receive.traffic == Traffic::collective;
}

void Matcher::cancel(PostedReceive &receive, Source *source) {
  --posted_;
  const auto leave = [&](auto &by_tag) {
    auto &queues = *by_tag.find(receive.tag);
    queues.posted.erase(receive);
    by_tag.drop_if_empty(receive.tag, queues);
  };
  if (!source)
    return leave(any_);
  leave(source->queues_);
  source->collective_receives_ -= receive.traffic == Traffic::collective;
}

std::optional<Envelope> Matcher::probe(std::uint64_t tag, Source *source) {
  const Unexpected *kept = oldest(tag, source);
  return kept ? std::optional(kept->envelope()) : std::nullopt;
}

std::vector<std::pair<Traffic, std::uint64_t>> Matcher::unexpected_tags() {
  std::vector<std::pair<Traffic, std::uint64_t>> found;
  any_.for_each([&](auto &queues) {
    if (const Unexpected *first = queues.unexpected.front())
      found.emplace_back(first->message().traffic(), first->tag);
  });
  return found;
}

Matcher::Census Matcher::census(Traffic traffic) {
  Census census;
  any_.for_each([&](auto &queues) {
    for (const Unexpected *kept = queues.unexpected.front(); kept; kept = kept->from_any.next)
      if (kept->message().traffic() == traffic && ++census.count == 1)
        census.example = kept->envelope();
  });
  return census;
}

} // namespace weft::p2p
