// What a context does with an Operation. The entry points call its other functions directly.
#include "rma/context.hpp"

#include "am/message.hpp"

namespace weft::rma {

void Context::perform(const Operation &op) {
  const auto &[kind, routine, dest, source, strides, pe, completion, word, update, tracker, notice,
               is_by_value] = op;
  if (kind == Operation::Kind::atomic)
    atomic(routine, {op.word_name(), word}, update, dest, pe, completion);
  else if (tracker)
    perform_tracked(op, *tracker);
  else if (notice)
    perform_notified(op);
  else if (op.has_word())
    put_signal(routine, dest, source, op.bytes(), static_cast<const std::uint64_t *>(word), update,
               pe, completion);
  else if (kind == Operation::Kind::put && op.is_strided())
    put_strided(routine, dest, source, strides, pe);
  else if (kind == Operation::Kind::put)
    put(routine, dest, source, op.bytes(), pe, completion);
  else if (op.is_strided())
    get_strided(routine, dest, source, strides, pe);
  else
    get(routine, dest, source, op.bytes(), pe, completion);
}

Context::Target Context::resolve_data(const Operation &op) const {
  const bool is_put = op.kind == Operation::Kind::put;
  const Target data = resolve_strided(
      op.routine, is_put ? Argument{"dest", op.dest} : Argument{"source", op.source}, op.strides,
      is_put ? op.strides.dest : op.strides.source, op.pe, is_put ? Access::write : Access::read);
  check_not_null(op.routine, is_put ? "source" : "dest", is_put ? op.source : op.dest);
  return data;
}

void Context::perform_tracked(const Operation &op, Tracker &tracker) {
  Operation plain = op;
  plain.tracker = nullptr;
  if (op.bytes() == 0)
    return perform(plain);
  const Target data = resolve_data(op);
  if (data.mapped)
    perform(plain);
  else if (op.kind == Operation::Kind::put)
    tracker =
        channel_->tracked_put(data.place, {static_cast<const std::byte *>(op.source), op.bytes()});
  else
    tracker = channel_->tracked_get({static_cast<std::byte *>(op.dest), op.bytes()}, data.place);
}

void Context::perform_notified(const Operation &op) {
  const WorldPe target = members_[op.pe];
  const bool is_neighbour = paths_->host.index_of(target).has_value();
  const bool is_put = op.kind == Operation::Kind::put && op.bytes() > 0;
  const auto put_with_notice = [&](fabric::Place dest, Bytes source) {
    const am::Message notice = am::notice_message(*op.notice);
    channel_->put_with_message(dest, source, bytes_of(notice.wire_header()), notice.body);
  };
  if (is_put && !is_neighbour)
    return put_with_notice(resolve_data(op).place,
                           {static_cast<const std::byte *>(op.source), op.bytes()});

  Operation plain = op;
  plain.notice.reset();
  perform(plain);
  if (!is_neighbour)
    put_with_notice({target, {}}, {});
  else if (paths_->has_neighbour_on_fabric) // The data may have gone that way.
    channel_->quiet();
}

Path Context::path_of(const Operation &op) const {
  check_pe(op.routine, op.pe);
  const auto on_fabric = [](bool is_batched) { return is_batched ? Path::batch : Path::native; };
  const Access access = op.writes() ? Access::write : Access::read;

  Path path = Path::shared_memory;
  if (op.has_word()) {
    const Target word = resolve_strided(op.routine, {op.word_name(), op.word},
                                        {op.update.width, 1, 0, 0}, 0, op.pe, access);
    if (!is_for_cpu(word))
      path = on_fabric(channel_->batches_atomic(op.update));
  }
  if (op.kind == Operation::Kind::atomic || op.bytes() == 0)
    return path;

  const bool is_put = op.kind == Operation::Kind::put;
  const Target data = resolve_data(op);
  if (data.mapped)
    return Path::shared_memory;
  if (channel_->is_relayed(data.place.pe))
    return Path::batch;
  if (op.is_strided() && !op.strides.is_contiguous())
    return on_fabric(channel_->batches_in_company(op.strides.block));
  return on_fabric(op.has_word()         ? channel_->batches_signalled(op.bytes())
                   : is_put && op.notice ? channel_->batches_put_with_message(op.bytes())
                   : is_put              ? channel_->batches_put(op.bytes(), op.completion)
                                         : channel_->batches_get(op.bytes(), op.completion));
}

} // namespace weft::rma
