#include "io/file.hpp"

#include "base/random.hpp"
#include "collectives/collectives.hpp"

namespace weft::io {
namespace {

using Pair = std::array<std::uint64_t, 2>;

Pair greatest(collectives::Group &group, Pair own) {
  return collectives::agree(group, own, [](Pair a, Pair b) {
    return Pair{std::max(a[0], b[0]), std::max(a[1], b[1])};
  });
}

} // namespace

int File::agree(collectives::Group &group, std::uint64_t own_end) {
  const auto [error, end] = greatest(group, {static_cast<std::uint64_t>(error_), own_end});
  size_ = std::max<std::uint64_t>(size_, end);
  return static_cast<int>(error);
}

int File::open(Routine routine, collectives::Group &group, const char *path,
               std::vector<WorldPe> servers) {
  using Role = OpenFile::Role;
  const WorldPe me = link_.engine.messenger.me();
  const auto open_as = [&](Role role, std::uint64_t token) {
    link_.disk.run(routine, [&] { error_ = file_.emplace(path, mode, role, token).error(); });
  };

  // The first barrier also keeps the open behind whatever any PE has done to the file before.
  is_first_server_ = servers.front() == me;
  const std::uint64_t token = greatest(group, {is_first_server_ ? random_word() : 0, 0})[0];
  if (is_first_server_)
    open_as(servers.size() == 1 ? Role::only : Role::first, token);
  if (const int error = agree(group, file_ ? file_->size_at_open() : 0))
    return error;
  if (servers.size() > 1) {
    if (!is_first_server_ && std::ranges::count(servers, me) > 0)
      open_as(Role::other, token);
    if (const int error = agree(group, 0))
      return error;
  }

  if (file_)
    server_.emplace(link_, *file_);
  client_.emplace(link_, std::move(servers), server_ ? &*server_ : nullptr);
  return 0;
}

int File::sync(Routine routine, collectives::Group &group, bool durably) {
  client_->drain(routine);
  collectives::barrier(group);
  if (server_)
    link_.disk.run(routine, [&] {
      server_->store.flush();
      file_->flush(durably);
      error_ = file_->error();
    });
  return agree(group, client_->end_of_writes());
}

int File::append(Routine routine, collectives::Group &group, Bytes data) {
  const std::vector<Pair> all =
      collectives::gather_all(group, Pair{data.size(), client_->end_of_writes()});
  std::uint64_t end = size_;
  std::uint64_t before = 0;
  for (int rank = 0; rank < group.size(); ++rank) {
    before += rank < group.rank() ? all[rank][0] : 0;
    end = std::max(end, all[rank][1]);
  }
  client_->start_write(routine,
                       {{end + before, data.size()}, const_cast<std::byte *>(data.data()), 0});
  return sync(routine, group, false);
}

int File::close(Routine routine, collectives::Group &group, bool commits) {
  const bool is_discarded = greatest(group, {!commits, 0})[0] != 0;
  const bool replaces = mode == Mode::replace && !is_discarded;
  const int error = sync(routine, group, replaces);
  if (server_)
    server_->stop(routine);
  if (file_)
    link_.disk.run(routine, [&] {
      if (replaces && error == 0 && is_first_server_)
        file_->commit();
      error_ = file_->error();
      file_.reset();
    });
  const int last_error = agree(group, 0);
  return last_error == 0 && mode == Mode::replace && commits && is_discarded ? ECANCELED
                                                                             : last_error;
}

int File::abandon(Routine routine) {
  if (!server_)
    return 0;
  server_->stop(routine);
  return file_->error();
}

} // namespace weft::io
