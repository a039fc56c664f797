// One thread of one PE in a phase of traffic: its steps, and what they have left incomplete.
#pragma once

#include "model.hpp"

namespace job::model {

struct Context {
  const Team *team;
  std::optional<long> options; // Nothing for the default context.
  bool is_in_session = false;
  shmem_ctx_t handle = SHMEM_CTX_DEFAULT;
};

// A range on one PE, and the context through which to reach it.
struct Target : Range {
  shmem_ctx_t ctx() const { return context->handle; }
  int rank() const { return context->team->rank_of(pe); }
  std::byte *copy() const { return Range::copy(pe); }
  Bytes contents() const { return Range::contents(pe); }

  int pe;
  Context *context;
};

enum class Access { read, write }; // Every atomic counts as a write, since a fence orders it.

class Actor {
public:
  using Step = std::function<void()>;

  Actor(Model &model, int pe, bool is_main);

  // Picks a context that reaches the PE.
  Target aim_at(Range range, int pe);

  void add(Step step);

  // Blank private memory that lasts as long as the actor.
  std::byte *buffer(size_t size) { return buffers_.emplace_back(size, blank).data(); }

  // Adds the weakest fences and quiets, or now and then stronger ones, that put an access after
  // those which it overlaps.
  void clear_way(const Target &target, Access access);
  void complete(const Target &target);

  // The last step's access is incomplete until a quiet, after which `check` is to run.
  void leave_pending(const Target &target, Access access, Step check = {});

  // Performs the steps on the calling thread, and completes them.
  void run();

  const int pe;
  const bool is_main; // Only this one of a PE's actors takes mail.

private:
  struct Pending {
    Target target;
    Access access;
    Step check;
    bool is_fenced = false;
  };

  void fence(Context *context);
  void quiet(Target target);

  Dice &dice_;
  std::vector<Context> contexts_;
  std::list<Pending> pending_;
  std::vector<Step> steps_;
  std::list<Bytes> buffers_;
};

// Each adds one operation on the target, or on its start, to the actor and to the model.
void add_put(Dice &dice, Actor &actor, const Target &target);
void add_get(Dice &dice, Actor &actor, const Target &target);
void add_strided(Dice &dice, Actor &actor, const Target &target);
void add_atomic(Dice &dice, Actor &actor, const Target &target);

// An atomic on one of some words that all actors update at once.
void add_contended_atomic(Dice &dice, Actor &actor, const Target &words);

// A step that compares a buffer with what the model has now.
Actor::Step expect(const char *routine, const Target &target, const void *buffer, Bytes expected);

} // namespace job::model
