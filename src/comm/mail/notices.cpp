#include "comm/mail/notices.hpp"

namespace weft::comm {
namespace {

constexpr std::uint64_t window = 16384;

std::uint64_t word_in(Letter letter) { return take<std::uint64_t>(letter.body).value_or(0); }

} // namespace

Notices::Notices(PostOffice &post, Outgoing &outgoing)
    : post_(post), outgoing_(outgoing), senders_(post) {
  if (fabric::Fabric *fabric = post.paths().fabric)
    fabric->subscribe(fabric::Topic::notice, [this](WorldPe from, Bytes id) {
      const std::lock_guard guard(lock_);
      remote_.push_back({from, weft::take<std::uint64_t>(id).value_or(0)});
      ++accounts_[from].arrived;
    });
}

std::optional<Notice> Notices::take() {
  const std::lock_guard guard(drawing_);
  if (!post_.paths().fabric)
    return take_neighbours();
  remote_first_ = !remote_first_;
  if (const auto notice = remote_first_ ? take_remote() : take_neighbours())
    return notice;
  return remote_first_ ? take_neighbours() : take_remote();
}

std::optional<Notice> Notices::take_neighbours() {
  std::optional<Notice> notice;
  senders_.find([&](Correspondent &sender) {
    return sender.try_read_mail(notice_tag, post_.epoch(), [&](const Letter &letter) {
      notice = {sender.pe(), word_in(letter)};
    });
  });
  return notice;
}

std::optional<Notice> Notices::take_remote() {
  std::unique_lock guard(lock_);
  if (remote_.empty())
    return std::nullopt;
  const Notice notice = remote_.front();
  remote_.pop_front();
  if (Account &account = accounts_[notice.from]; ++account.drawn >= account.credited + window / 2) {
    const std::uint64_t credit = account.credited = account.drawn;
    guard.unlock();
    outgoing_.send(notice.from, {credit_tag, mail_kind(post_.epoch()), bytes_of(credit)});
  }
  return notice;
}

void Notices::credit_all() {
  std::vector<std::pair<WorldPe, std::uint64_t>> credits;
  {
    const std::lock_guard guard(lock_);
    for (auto &[pe, account] : accounts_)
      if (account.arrived > account.credited)
        credits.emplace_back(pe, account.credited = account.arrived);
  }
  for (const auto &[pe, credit] : credits)
    outgoing_.send(pe, {credit_tag, mail_kind(post_.epoch()), bytes_of(credit)});
}

void Notices::clear() {
  const std::lock_guard guard(lock_);
  remote_.clear();
  accounts_.clear();
}

bool Notices::try_use_credit(WorldPe to) {
  std::uint64_t credit = 0;
  const auto read = [&](const Letter &letter) { credit = word_in(letter); };
  do {
    const std::lock_guard guard(lock_);
    Account &account = accounts_[to];
    account.credit = std::max(account.credit, credit);
    if (account.sent < account.credit + window) {
      ++account.sent;
      return true;
    }
  } while (post_.correspondent(to).try_read_mail(credit_tag, post_.epoch(), read));
  return false;
}

} // namespace weft::comm
