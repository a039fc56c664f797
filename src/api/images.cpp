#include "api/images.hpp"

#include "api/collective_call.hpp"
#include "api/extensions/memory.hpp"
#include "api/memory.hpp"
#include "api/setup.hpp"
#include "api/transfers.hpp"
#include "api/waits.hpp"
#include "collectives/collectives.hpp"

#include <set>

namespace weft::api {
namespace {

// A binomial tree, in which each rank holds the result for a run of consecutive ranks.
void reduce_in_order(runtime::Call &call, const Subroutine &subroutine) {
  const MutableBytes data = subroutine.data;
  const auto later = uninitialised_bytes(data.size());
  for (int distance = 1; distance < call.size(); distance *= 2) {
    if (call.rank() & distance) {
      call.send(call.rank() - distance, data);
      break;
    }
    if (call.rank() + distance < call.size()) {
      call.receive(call.rank() + distance, {later.get(), data.size()});
      subroutine.in_order(data.data(), later.get());
    }
  }
  collectives::broadcast(call, data, data, 0);
}

// Everything goes through the default context, so SYNC ALL completes the program's own puts too.
class JobImages final : public Images {
public:
  explicit JobImages(runtime::Runtime &runtime)
      : Images(runtime.wiring.paths.me, runtime.wiring.paths.job_size, api::is_observed(),
               api::is_checked()),
        runtime_(runtime), wiring_(runtime.wiring) {}

  Entry *enter(Routine routine, Activity activity, const void *return_address) override {
    diagnose::site_above_header = static_cast<const char *>(return_address) - 1;
    return new Entry(routine, activity);
  }

  void leave(Entry *entry) override {
    delete entry;
    diagnose::site_above_header = nullptr;
  }

  void fail_with(Routine routine, std::string_view text) override {
    weft::fail_with(routine, text);
  }

  void finalize(Routine routine) override {
    flush_output(); // Once another image has exited with a code, the launcher kills this one.
    api::finalize(routine);
  }

  shmem_team_t create_team(std::vector<WorldPe> members, std::string name) override {
    runtime::Teams &teams = runtime_.teams;
    // The usual team needs no list.
    shmem_team_t team =
        std::ssize(members) == count && std::ranges::is_sorted(members)
            ? teams.split(teams.world(), teams.world().members, {})
            : teams.create(std::make_shared<const std::vector<WorldPe>>(std::move(members)), {});
    team->name = std::move(name);
    return team;
  }

  std::byte *allocate(Routine routine, shmem_team_t team, std::size_t size,
                      bool is_zeroed) override {
    if (team->members.size() == count)
      return static_cast<std::byte *>(is_zeroed ? heap_calloc(routine, 1, size)
                                                : heap_malloc(routine, size));
    void *block = team_malloc(routine, team, size);
    if (block && is_zeroed)
      std::memset(block, 0, size);
    return static_cast<std::byte *>(block);
  }

  void free(Routine routine, shmem_team_t team, void *block) override {
    team->members.size() == count ? heap_free(routine, block) : team_free(routine, team, block);
  }

  std::byte *mapping_of(const void *address, WorldPe pe) override {
    if (std::byte *mapped = shortcut(SHMEM_CTX_DEFAULT, address, 1, number(pe))) [[likely]]
      return mapped;
    const auto location = wiring_.paths.locate_on(pe, address);
    return location ? wiring_.paths.mapping_of(pe, *location) : nullptr;
  }

  void count_transfer(std::size_t bytes, WorldPe pe, rma::Path path) override {
    Entry::add_transfer(bytes, pe, path);
  }

  void note_access(Routine routine, bool writes, WorldPe owner, Bytes first_block,
                   std::size_t blocks, std::ptrdiff_t stride) override {
    program::uses(routine, writes ? Use::write : Use::read, {first_block, blocks, stride}, owner);
  }

  void put(Routine routine, void *dest, const void *source, const Strides &strides,
           WorldPe pe) override {
    const auto put_one = [&](memory::Location location) {
      return context().keeps_order(strides.block) &&
             try_put(SHMEM_CTX_DEFAULT, location,
                     {static_cast<const std::byte *>(source), strides.block}, number(pe));
    };
    const auto otherwise = [&] {
      transfer({Operation::Kind::put, routine, dest, source, strides, number(pe)});
    };
    if (strides.count != 1)
      return otherwise();
    route(
        SHMEM_CTX_DEFAULT, dest, strides.block, number(pe),
        [&](std::byte *mapped) { node::copy(mapped, source, strides.block); },
        [&](memory::Location location) {
          if (strides.block > 16 || !put_one(location))
            otherwise();
        },
        otherwise);
  }

  void get(Routine routine, void *dest, const void *source, const Strides &strides, WorldPe pe,
           Completion completion) override {
    const std::byte *mapped = shortcut(SHMEM_CTX_DEFAULT, source, strides.block, number(pe));
    if (mapped && strides.count == 1) [[likely]]
      node::copy(dest, mapped, strides.block);
    else
      transfer({Operation::Kind::get, routine, dest, source, strides, number(pe), completion});
  }

  void update(Routine routine, AtomicWord *word, AtomicOp op, AtomicWord operand,
              WorldPe pe) override {
    if (std::byte *mapped = atomic_shortcut(SHMEM_CTX_DEFAULT, word, number(pe))) [[likely]]
      node::update(op, mapped, operand);
    else
      update_elsewhere(routine, word, op, operand, pe);
  }

  AtomicWord fetch(Routine routine, AtomicWord *word, AtomicOp op, AtomicWord operand, WorldPe pe,
                   AtomicWord expected) override {
    AtomicWord earlier = 0;
    if (std::byte *mapped = atomic_shortcut(SHMEM_CTX_DEFAULT, word, number(pe))) [[likely]]
      earlier = node::apply(op, mapped, operand, expected);
    else
      transfer(Operation::atomic(routine, word, {op, sizeof operand, operand, expected}, &earlier,
                                 number(pe)));
    return changed_nothing(op, earlier, operand, expected)
               ? polled(word, earlier, number(pe), routine)
               : earlier;
  }

  void complete(Routine routine) override { context().quiet(routine); }

  void await_count(Routine routine, const AtomicWord *own_word, AtomicWord least) override {
    await(routine, own_word, SHMEM_CMP_GE, least);
  }

  bool barrier(Routine routine, shmem_team_t team) override {
    context().quiet_for_barrier(routine);
    return with_team(routine, team, [&](runtime::Call &call) {
      if (is_checked) [[unlikely]]
        program::syncs(call, nullptr);
      collectives::barrier(call);
    });
  }

  // A collective subroutine orders no segments, so the race detector does not hear of it.
  bool perform(Routine routine, shmem_team_t team, const Subroutine &subroutine) override {
    return with_team(routine, team, [&](runtime::Call &call) {
      const MutableBytes data = subroutine.data;
      if (is_observed) [[unlikely]]
        Entry::add_bytes(data.size());
      if (is_checked) [[unlikely]]
        diagnose::check_same_call(call, describe(subroutine));
      if (subroutine.reduction)
        collectives::reduce(call, data.data(), data, *subroutine.reduction);
      else if (subroutine.in_order)
        reduce_in_order(call, subroutine);
      else
        collectives::broadcast(call, data, data, subroutine.root);
    });
  }

  bool gather(Routine routine, shmem_team_t team, std::byte *all, Bytes own) override {
    return barrier(routine, team) && with_team(routine, team, [&](runtime::Call &call) {
             collectives::fcollect(call, all, own);
           });
  }

  void signal(Routine routine, WorldPe to, std::uint64_t tag, Awaiting awaiting) override {
    if (is_checked) [[unlikely]]
      program::sends(routine, to, tag);
    wiring_.messenger.send(to, {am::Traffic::service, tag, {}}, awaiting == Awaiting::this_sender);
  }

  std::optional<WorldPe> await_signal(Routine routine, std::optional<WorldPe> from,
                                      std::uint64_t tag, const char *purpose) override try {
    if (from && !is_checked &&
        wiring_.receiver.await_directly(*from, am::Traffic::service, tag, MutableBytes()))
      return from;
    p2p::PostedReceive receive(am::Traffic::service, tag, from, {});
    const auto explain = [&] {
      return Awaited{routine, from ? fmt::format("for PE {} {}", number(*from), purpose) : purpose};
    };
    wiring_.receiver.await(receive, explain, [&] {
      if (from && departures().has_left(*from, tag) && wiring_.receiver.cancel(receive))
        throw p2p::Abandoned();
    });
    if (is_checked) [[unlikely]]
      program::has_received(receive.envelope.from, tag);
    return receive.envelope.from;
  } catch (const p2p::Abandoned &) {
    return std::nullopt;
  }

  void add_handler(am::Kind kind, am::Handler handler) override {
    wiring_.messenger.add_handler(kind, std::move(handler));
  }

  void send(WorldPe to, am::Kind kind, Bytes body) override {
    wiring_.messenger.send(to, kind, body);
  }

  void reply(WorldPe to, am::Kind kind, Bytes body) override {
    wiring_.messenger.reply(to, kind, body);
  }

  void await_replies(Routine routine, const std::atomic<int> &unanswered, int at_most) override {
    wiring_.engine.wait([&] { return unanswered <= at_most; },
                        [&] {
                          return Awaited{routine, "for another image to answer"};
                        });
  }

  void start_task(std::function<void()> task) override {
    wiring_.engine.fibers.start(reinterpret_cast<std::uintptr_t>(this), std::move(task));
    wiring_.engine.note_work();
  }

  void send_data(Routine routine, WorldPe to, std::uint64_t tag, Bytes data) override {
    runtime_.mailbox.send(routine, to, data, {am::Traffic::service, tag});
  }

  void receive_data(Routine routine, WorldPe from, std::uint64_t tag, MutableBytes into) override {
    runtime_.mailbox.receive(routine, from, into, {am::Traffic::service, tag});
  }

  void serve_neighbours() override {
    if (wiring_.messenger.has_neighbours() && !std::exchange(serves_neighbours_, true))
      wiring_.receiver.note_unattended_receives(1);
  }

private:
  static weft_context &context() { return runtime::default_context(); }
  p2p::Departures &departures() { return wiring_.exchanger.departures; }

  static std::string describe(const Subroutine &subroutine) {
    const std::string size = fmt::format("{} bytes", subroutine.data.size());
    return subroutine.reduction || subroutine.in_order
               ? size
               : fmt::format("{} from image {}", size, subroutine.root + 1);
  }

  [[gnu::noinline]] void update_elsewhere(Routine routine, AtomicWord *word, AtomicOp op,
                                          AtomicWord operand, WorldPe pe) {
    const Atomic atomic{op, sizeof operand, operand};
    const auto otherwise = [&] {
      transfer(Operation::atomic(routine, word, atomic, nullptr, number(pe)));
      if (is_checked) // Checking would hold it back, and let later operations pass it.
        complete(routine);
    };
    const auto append = [&](rma::Channel &channel, fabric::Place place) {
      return channel.keeps_order(sizeof operand) && channel.try_update(place, atomic);
    };
    route<true>(
        SHMEM_CTX_DEFAULT, word, sizeof operand, number(pe),
        [&](std::byte *mapped) { node::update(op, mapped, operand); },
        [&](memory::Location location) {
          if (!context().try_batch(location, number(pe), append))
            otherwise();
        },
        otherwise);
  }

  // A fence does not order gets, so one that might pass an earlier put waits for a quiet.
  [[gnu::noinline]] void transfer(const Operation &op) {
    if (!context().keeps_order(op.strides.block))
      op.kind == Operation::Kind::get ? context().quiet(op.routine) : context().fence(op.routine);
    const auto &[block, blocks, dest_stride, source_stride] = op.strides;
    if (!is_checked || blocks == 1 ||
        std::cmp_greater_equal(std::min(dest_stride, source_stride), block))
      return api::perform(SHMEM_CTX_DEFAULT, op);
    // Checking would warn that OpenSHMEM allows no such strides.
    for (std::ptrdiff_t index = 0; std::cmp_less(index, blocks); ++index)
      api::perform(SHMEM_CTX_DEFAULT,
                   {op.kind,
                    op.routine,
                    static_cast<std::byte *>(op.dest) + index * dest_stride,
                    static_cast<const std::byte *>(op.source) + index * source_stride,
                    {block, 1, 0, 0},
                    op.pe});
  }

  // Other members may be waiting for this PE rather than for the one that has stopped.
  bool with_team(Routine routine, shmem_team_t team, auto work) try {
    if (abandoned_.contains(team)) [[unlikely]]
      return false;
    runtime::Call call = running(routine).call(routine, *team);
    call.survive_departures();
    work(call);
    return true;
  } catch (const p2p::Abandoned &) {
    abandoned_.insert(team);
    departures().abandon(team->tag);
    return false;
  }

  runtime::Runtime &runtime_;
  runtime::Wiring &wiring_;
  std::set<shmem_team_t> abandoned_;
  bool serves_neighbours_ = false;
};

} // namespace
} // namespace weft::api

weft::api::Images *weft_join_images() {
  constexpr weft::Routine routine = "starting the images";
  weft::api::init(routine);
  return new weft::api::JobImages(weft::runtime::running(routine));
}
