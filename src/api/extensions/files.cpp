#include "api/extensions/files.hpp"

#include "api/collective_call.hpp"
#include "api/extensions/messages.hpp"
#include "api/teams.hpp"
#include "base/pe_groups.hpp"
#include "base/text.hpp"
#include "collectives/collectives.hpp"

#include <fmt/format.h>

namespace weft::api {
namespace {

using runtime::GlobalExit;
using runtime::TeamFile;
using Direction = io::File::Direction;

std::vector<WorldPe> servers_named(Routine routine, const runtime::Team &team, const int *ranks,
                                   int count) {
  if (checked_count(routine, "n_io_pes", count) == 0)
    return {team.members[0]};
  return *distinct_pes(routine, "io_pes", team.members, ranks, count);
}

// Collective. If the PEs' arguments differ, the first PE shows each side.
bool all_open_the_same(runtime::Call &call, const char *path, int mode,
                       const std::vector<WorldPe> &servers) {
  constexpr const char *mode_names[] = {"READ", "UPDATE", "REPLACE"};
  std::string arguments = fmt::format("\"{}\" with SHMEMX_FILE_{} and I/O PEs", path,
                                      mode_names[mode - SHMEMX_FILE_READ]);
  for (const WorldPe server : servers)
    arguments += fmt::format(" {}", number(server));
  const std::size_t digest = std::hash<std::string>()(arguments);
  const auto [least, most] =
      collectives::agree(call, std::array{digest, digest}, [](auto a, auto b) {
        return std::array{std::min(a[0], b[0]), std::max(a[1], b[1])};
      });
  if (least == most)
    return true;

  std::array<char, 512> own{};
  arguments.copy(own.data(), own.size() - 1);
  const auto sides = collectives::gather_all(call, own);
  if (call.rank() == 0) {
    std::vector<std::string> by_pe;
    for (int rank = 0; rank < call.size(); ++rank) {
      const std::size_t pe = number(call.conversation().members[rank]);
      by_pe.resize(std::max(by_pe.size(), pe + 1));
      by_pe[pe] = sides[rank].data();
    }
    report(call.routine(),
           fmt::format("all PEs of the team must give the same path, mode and I/O PEs\n  {}",
                       join(group_like_pes(by_pe), "\n  ")));
  }
  collectives::barrier(call); // Another PE may end the job as soon as it has the error.
  return false;
}

// What a PE wrote from now on would not be stored, so its program must not go on as if it were.
void stop_if_job_is_ending(runtime::Runtime &runtime) {
  if (runtime.last_writes.have_begun()) [[unlikely]]
    GlobalExit::abandon_caller();
}

// What a collective call returns in an exit handler, after a global exit has stored what it could.
int error_at_exit(Routine routine, TeamFile &open) {
  if (open.file.mode == io::Mode::replace)
    return ECANCELED;
  if (const int error = open.file.client().error())
    return error;
  return open.file.mode == io::Mode::update && running(routine).last_writes.have_failed() ? EIO : 0;
}

std::shared_ptr<TeamFile> writable(Routine routine, shmemx_file_t handle) {
  auto open = running(routine).files.find(routine, handle);
  if (open->file.mode == io::Mode::read)
    fail(routine, "{} was opened with SHMEMX_FILE_READ, and cannot be written", open->path);
  return open;
}

runtime::Call begin_on(Routine routine, const TeamFile &open, std::string_view family = {}) {
  runtime::Call call = running(routine).call(routine, open.team);
  if (is_checked())
    diagnose::check_same_call(call, "", family);
  note_meeting(call);
  return call;
}

io::Access access_of(const FileTransfer &transfer, bool is_read) {
  const auto [routine, file, offset, buffer, block, count, file_stride, memory_stride] = transfer;
  if (block == 0 || count == 0)
    return {{0, 0}, nullptr, 0};
  if (count > 1 && (file_stride < block || (is_read && memory_stride < block)))
    fail(routine,
         "the strides are {} in the file and {} in memory, so blocks of {} bytes would overlap",
         file_stride, memory_stride, block);
  const auto extent = [block = block, count = count](std::size_t stride) {
    return std::min<std::size_t>(saturating_product(stride, count - 1), 1UL << 63) +
           std::min<std::size_t>(block, PTRDIFF_MAX);
  };
  std::byte *memory = private_buffer(routine, is_read ? "dest" : "source", buffer,
                                     count == 1 ? block : extent(memory_stride))
                          .data();
  if (extent(file_stride) > INT64_MAX || offset > INT64_MAX - extent(file_stride))
    fail(routine,
         "the offset, {}, takes the data past the end of any file; was it or the stride negative?",
         offset);
  Entry::add_bytes(block * count);
  if (count == 1 || (file_stride == block && memory_stride == block))
    return {{offset, block * count}, memory, 0};
  return {{offset, block, count, file_stride}, memory, memory_stride};
}

struct FileRequest final : runtime::Request {
  FileRequest(Routine routine, std::shared_ptr<io::Transfer> transfer)
      : Request(routine), transfer(std::move(transfer)) {}

  bool test(Routine) override { return transfer->is_done; }
  shmemx_status_t status() const override {
    const auto [size, error] = transfer->outcome;
    return {error == 0 ? SHMEMX_ANY_PE : SHMEMX_FILE_FAILED, size};
  }

  const std::shared_ptr<io::Transfer> transfer;
};

diagnose::Buffer memory_of(const FileTransfer &transfer) {
  const auto [routine, file, offset, buffer, block, count, file_stride, memory_stride] = transfer;
  return {{static_cast<const std::byte *>(buffer), block},
          count,
          static_cast<std::ptrdiff_t>(memory_stride)};
}

std::shared_ptr<io::Transfer> start_transfer(Routine routine, TeamFile &open, Direction direction,
                                             const io::Access &access) {
  if (GlobalExit::is_in_exit_handler()) {
    const io::Outcome outcome = open.file.transfer_alone(routine, direction, access);
    if (outcome.error != 0 && direction != Direction::reading)
      running(routine).files.note_lost_data();
    return std::make_shared<io::Transfer>(outcome);
  }
  if (direction == Direction::reading)
    return open.file.client().start_read(routine, access);
  auto transfer = open.file.client().start_write(routine, access);
  stop_if_job_is_ending(running(routine));
  return transfer;
}

shmemx_request_t as_request(const FileTransfer &asked, Use use,
                            std::shared_ptr<io::Transfer> transfer) {
  runtime::Runtime &runtime = running(asked.routine);
  if (!transfer->is_done)
    runtime.wiring.engine.leave_tasks_running();
  const auto request = std::make_shared<FileRequest>(asked.routine, std::move(transfer));
  if (is_checked())
    program::uses(*request, use, memory_of(asked));
  return runtime.requests.add(request);
}

} // namespace

int file_open(Routine routine, shmem_team_t team, const char *path, int mode, const int *io_pes,
              int io_pe_count, shmemx_file_t *file) {
  runtime::Runtime &runtime = running(routine);
  pointee(routine, "file", file) = SHMEMX_FILE_NULL;
  rma::check_not_null(routine, "path", path);
  static_assert(SHMEMX_FILE_REPLACE - SHMEMX_FILE_READ == static_cast<int>(io::Mode::replace));
  if (mode < SHMEMX_FILE_READ || mode > SHMEMX_FILE_REPLACE)
    fail(routine,
         "mode is {}, but must be SHMEMX_FILE_READ, SHMEMX_FILE_UPDATE or SHMEMX_FILE_REPLACE",
         mode);
  runtime::Team own = member_of(routine, team);
  std::vector<WorldPe> servers = servers_named(routine, own, io_pes, io_pe_count);

  // Even without checking: PEs that disagreed would hang, or write to the wrong file.
  runtime::Call parent = runtime.call(routine, own);
  diagnose::check_same_call(parent);
  note_meeting(parent);
  // This also keeps the open behind whatever any PE has done to the file before.
  if (!all_open_the_same(parent, path, mode, servers))
    return EINVAL;
  if (mode != SHMEMX_FILE_READ)
    runtime.last_writes.announce(own);

  own.tag = derive_tag(own.tag, ++runtime.teams.find(routine, team)->splits);
  own.name = fmt::format("the team that opened {}", path);
  const io::Link link{runtime.wiring.engine, runtime.mailbox, runtime.files.disk, own.tag};
  const auto open =
      std::make_shared<TeamFile>(std::move(own), link, io::Mode(mode - SHMEMX_FILE_READ), path);
  runtime::Call call = runtime.call(routine, open->team);
  if (const int error = open->file.open(routine, call, path, std::move(servers)))
    return error;
  *file = runtime.files.add(open);
  if (mode != SHMEMX_FILE_READ) {
    // No PE writes until the end of the job would find the file on every PE.
    stop_if_job_is_ending(runtime);
    collectives::barrier(call);
  }
  return 0;
}

int file_sync(Routine routine, shmemx_file_t file) {
  const auto open = running(routine).files.find(routine, file);
  if (GlobalExit::is_in_exit_handler())
    return error_at_exit(routine, *open);
  runtime::Call call = begin_on(routine, *open);
  return open->file.sync(routine, call, true);
}

int file_append(Routine routine, shmemx_file_t file, const void *source, std::size_t size) {
  const auto open = writable(routine, file);
  const Bytes data = private_buffer(routine, "source", source, size);
  Entry::add_bytes(size);
  if (is_checked())
    program::uses(routine, Use::read, data);
  if (GlobalExit::is_in_exit_handler()) {
    const io::Access access{{0, size}, const_cast<std::byte *>(data.data()), 0};
    return start_transfer(routine, *open, Direction::appending, access)->outcome.error;
  }
  runtime::Call call = begin_on(routine, *open);
  return open->file.append(routine, call, data);
}

int file_close(Routine routine, shmemx_file_t *file, bool commits) {
  runtime::Runtime &runtime = running(routine);
  if (pointee(routine, "file", file) == SHMEMX_FILE_NULL)
    return 0;
  const auto open = runtime.files.find(routine, *file);
  int error = 0;
  if (!GlobalExit::is_in_exit_handler()) {
    runtime::Call call = begin_on(routine, *open, "shmemx_file_close");
    error = open->file.close(routine, call, commits);
    // Only now: the job may end during the close, and must then store this PE's writes.
    runtime.files.remove(*file);
  } else if (commits || open->file.mode != io::Mode::replace) {
    error = error_at_exit(routine, *open);
  }
  *file = SHMEMX_FILE_NULL;
  return error;
}

int file_error(Routine routine, shmemx_file_t file) {
  return running(routine).files.find(routine, file)->file.client().error();
}

std::uint64_t file_size(Routine routine, shmemx_file_t file) {
  return running(routine).files.find(routine, file)->file.size();
}

void write_file(const FileTransfer &transfer) {
  const Routine routine = transfer.routine;
  const auto open = writable(routine, transfer.file);
  io::Client &client = open->file.client();
  const io::Access access = access_of(transfer, false);
  if (!GlobalExit::is_in_exit_handler() && client.try_write(access))
    stop_if_job_is_ending(running(routine));
  else
    client.wait(routine, *start_transfer(routine, *open, Direction::writing, access));
  if (is_checked())
    program::uses(routine, Use::read, memory_of(transfer));
}

std::size_t read_file(const FileTransfer &transfer) {
  const Routine routine = transfer.routine;
  const auto open = running(routine).files.find(routine, transfer.file);
  const auto read = start_transfer(routine, *open, Direction::reading, access_of(transfer, true));
  const std::size_t size = open->file.client().wait(routine, *read).size;
  if (is_checked())
    program::uses(routine, Use::write, memory_of(transfer));
  return size;
}

shmemx_request_t start_writing(const FileTransfer &transfer) {
  const auto open = writable(transfer.routine, transfer.file);
  return as_request(
      transfer, Use::read,
      start_transfer(transfer.routine, *open, Direction::writing, access_of(transfer, false)));
}

shmemx_request_t start_reading(const FileTransfer &transfer) {
  const auto open = running(transfer.routine).files.find(transfer.routine, transfer.file);
  return as_request(
      transfer, Use::write,
      start_transfer(transfer.routine, *open, Direction::reading, access_of(transfer, true)));
}

} // namespace weft::api
