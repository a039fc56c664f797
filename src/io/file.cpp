#include "io/file.hpp"

#include "base/random.hpp"
#include "collectives/collectives.hpp"

#include <cstring>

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
  if (error == 0)
    size_ = std::max<std::uint64_t>(size_, end);
  if (client_)
    client_->note_error(static_cast<int>(error));
  return static_cast<int>(error);
}

int File::open(Routine routine, collectives::Group &group, const char *path,
               std::vector<WorldPe> servers) {
  using Role = OpenFile::Role;
  const WorldPe me = link_.mailbox.me();
  const auto open_as = [&](Role role, std::uint64_t token) {
    link_.disk.run(routine, [&] { error_ = file_.emplace(path, mode, role, token).error(); });
  };

  std::error_code ignored;
  path_ = std::filesystem::absolute(path, ignored);

  if (servers.front() == me)
    open_as(servers.size() == 1 ? Role::only : Role::first, random_word());
  if (const int error = agree(group, file_ ? file_->size_at_open() : 0))
    return error;
  const auto [token, block_size] =
      greatest(group, file_ ? Pair{file_->token(), file_->block_size()} : Pair{});
  token_ = token;
  if (servers.size() > 1) {
    if (!file_ && std::ranges::count(servers, me) > 0)
      open_as(Role::other, token);
    if (const int error = agree(group, 0)) {
      close_own(routine, false);
      collectives::barrier(group); // So no PE finds the temporary file afterwards.
      return error;
    }
  }

  if (file_)
    server_.emplace(link_, *file_);
  const std::uint64_t stripes_per_turn =
      std::max<std::uint64_t>(1, (block_size + stripe_size - 1) / stripe_size);
  client_.emplace(link_, Striping{std::move(servers), stripes_per_turn},
                  server_ ? &*server_ : nullptr);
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

void File::close_own(Routine routine, bool commits) {
  if (file_)
    link_.disk.run(routine, [&] {
      file_->close(commits);
      error_ = file_->error();
    });
}

int File::close(Routine routine, collectives::Group &group, bool commits) {
  const bool is_discarded = greatest(group, {!commits, 0})[0] != 0;
  const bool replaces = mode == Mode::replace && !is_discarded;
  const int error = sync(routine, group, replaces);
  if (server_)
    server_->stop(routine);
  close_own(routine, replaces && error == 0);
  const int last_error = agree(group, 0);
  return last_error == 0 && mode == Mode::replace && commits && is_discarded ? ECANCELED
                                                                             : last_error;
}

int File::abandon(Routine routine) {
  if (!server_)
    return 0;
  server_->stop(routine);
  return server_->settle();
}

Outcome File::transfer_alone(Routine routine, Direction direction, const Access &access) {
  if (mode == Mode::replace)
    client_->note_error(ECANCELED);
  if (const int error = client_->error())
    return {0, error};
  OpenFile file(path_, mode, OpenFile::Role::other, token_);
  const auto [offset, block, count, stride] = access.pattern;
  const std::uint64_t start = direction == Direction::appending ? file.size_at_open() : offset;
  std::size_t done = 0;
  for (std::size_t index = 0; index < count && done == index * block; ++index) {
    const MutableBytes memory(access.memory + index * access.memory_stride, block);
    if (direction == Direction::reading) {
      done += file.read(start + index * stride, memory);
    } else {
      file.write(start + index * stride, memory);
      done += block;
    }
  }
  file.flush(false);
  if (client_->note_error(file.error()) == 0)
    return {done};
  report(routine,
         fmt::format("after shmem_global_exit this PE must reach {} by itself, and cannot: {}",
                     path_.native(), std::strerror(file.error())));
  return {0, file.error()};
}

} // namespace weft::io
