#include "api/extensions/files.hpp"

#include "api/collective_call.hpp"
#include "api/extensions/messages.hpp"
#include "api/teams.hpp"
#include "diagnose/check/agreement.hpp"

#include <fmt/format.h>

namespace weft::api {
namespace {

using runtime::TeamFile;

std::vector<WorldPe> servers_named(Routine routine, const runtime::Team &team, const int *ranks,
                                   int count) {
  if (checked_count(routine, "n_io_pes", count) == 0)
    return {team.members[0]};
  return *distinct_pes(routine, "io_pes", team.members, ranks, count);
}

std::shared_ptr<TeamFile> writable(Routine routine, shmemx_file_t handle) {
  auto open = running(routine).files.find(routine, handle);
  if (open->file.mode == io::Mode::read)
    fail(routine, "{} was opened with SHMEMX_FILE_READ, and cannot be written", open->path);
  return open;
}

runtime::Call begin_on(Routine routine, const TeamFile &open, std::string_view family = {}) {
  runtime::Call call = running(routine).call(routine, open.team);
  if (modes.checker)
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
  shmemx_status_t status() const override { return {SHMEMX_ANY_PE, transfer->size}; }

  const std::shared_ptr<io::Transfer> transfer;
};

diagnose::race::Extent memory_of(const FileTransfer &transfer) {
  const auto [routine, file, offset, buffer, block, count, file_stride, memory_stride] = transfer;
  return {reinterpret_cast<std::uintptr_t>(buffer), block, count,
          static_cast<std::ptrdiff_t>(memory_stride)};
}

shmemx_request_t as_request(const FileTransfer &asked, Use use,
                            std::shared_ptr<io::Transfer> transfer) {
  runtime::Runtime &runtime = running(asked.routine);
  if (!transfer->is_done)
    runtime.wiring.engine.leave_tasks_running();
  const auto request = std::make_shared<FileRequest>(asked.routine, std::move(transfer));
  if (modes.races)
    modes.races->touch_until(*request, use, memory_of(asked));
  return runtime.requests.add(request);
}

} // namespace

int file_open(Routine routine, shmem_team_t team, const char *path, int mode, const int *io_pes,
              int io_pe_count, shmemx_file_t *file) {
  runtime::Runtime &runtime = running(routine);
  pointee(routine, "file", file) = SHMEMX_FILE_NULL;
  comm::check_not_null(routine, "path", path);
  static_assert(SHMEMX_FILE_REPLACE - SHMEMX_FILE_READ == static_cast<int>(io::Mode::replace));
  if (mode < SHMEMX_FILE_READ || mode > SHMEMX_FILE_REPLACE)
    fail(routine,
         "mode is {}, but must be SHMEMX_FILE_READ, SHMEMX_FILE_UPDATE or SHMEMX_FILE_REPLACE",
         mode);
  runtime::Team own = member_of(routine, team);
  std::vector<WorldPe> servers = servers_named(routine, own, io_pes, io_pe_count);

  // Even without checking: PEs that disagreed would hang, or write to the wrong file.
  runtime::Call parent = runtime.call(routine, own);
  diagnose::check_same_call(parent, fmt::format("mode {}, io_pes {{{}}}", mode,
                                                fmt::join(io_pes, io_pes + io_pe_count, ", ")));

  note_meeting(parent);

  own.tag = derive_tag(own.tag, ++runtime.teams.find(routine, team)->splits);
  own.name = fmt::format("the team that opened {}", path);
  const io::Link link{runtime.wiring.engine, runtime.mailbox, runtime.files.disk, own.tag};
  const auto open =
      std::make_shared<TeamFile>(std::move(own), link, io::Mode(mode - SHMEMX_FILE_READ), path);
  runtime::Call call = runtime.call(routine, open->team);
  const int error = open->file.open(routine, call, path, std::move(servers));
  if (error == 0)
    *file = runtime.files.add(open);
  return error;
}

int file_sync(Routine routine, shmemx_file_t file) {
  const auto open = running(routine).files.find(routine, file);
  runtime::Call call = begin_on(routine, *open);
  return open->file.sync(routine, call, true);
}

int file_append(Routine routine, shmemx_file_t file, const void *source, std::size_t size) {
  const auto open = writable(routine, file);
  const Bytes data = private_buffer(routine, "source", source, size);
  Entry::add_bytes(size);
  note_buffer(routine, Use::read, data);
  runtime::Call call = begin_on(routine, *open);
  return open->file.append(routine, call, data);
}

int file_close(Routine routine, shmemx_file_t *file, bool commits) {
  runtime::Runtime &runtime = running(routine);
  if (pointee(routine, "file", file) == SHMEMX_FILE_NULL || runtime.global_exit.has_begun())
    return 0;
  const auto open = runtime.files.find(routine, *file);
  runtime::Call call = begin_on(routine, *open, "shmemx_file_close");
  runtime.files.remove(std::exchange(*file, SHMEMX_FILE_NULL));
  return open->file.close(routine, call, commits);
}

std::uint64_t file_size(Routine routine, shmemx_file_t file) {
  return running(routine).files.find(routine, file)->file.size();
}

void write_file(const FileTransfer &transfer) {
  const auto open = writable(transfer.routine, transfer.file);
  io::Client &client = open->file.client();
  if (const io::Access access = access_of(transfer, false); !client.try_write(access))
    client.wait(transfer.routine, *client.start_write(transfer.routine, access));
  if (modes.races)
    modes.races->touch(transfer.routine, Use::read, memory_of(transfer));
}

std::size_t read_file(const FileTransfer &transfer) {
  const auto open = running(transfer.routine).files.find(transfer.routine, transfer.file);
  io::Client &client = open->file.client();
  const std::size_t size = client.wait(
      transfer.routine, *client.start_read(transfer.routine, access_of(transfer, true)));
  if (modes.races)
    modes.races->touch(transfer.routine, Use::write, memory_of(transfer));
  return size;
}

shmemx_request_t start_writing(const FileTransfer &transfer) {
  const auto open = writable(transfer.routine, transfer.file);
  return as_request(transfer, Use::read,
                    open->file.client().start_write(transfer.routine, access_of(transfer, false)));
}

shmemx_request_t start_reading(const FileTransfer &transfer) {
  const auto open = running(transfer.routine).files.find(transfer.routine, transfer.file);
  return as_request(transfer, Use::write,
                    open->file.client().start_read(transfer.routine, access_of(transfer, true)));
}

} // namespace weft::api
