// Atomics of both widths, in each of their forms.
#include "actor.hpp"

namespace job::model {
namespace {

template <class T>
struct Operation {
  const char *name;
  T (*model)(T old, T value);
  void (*update)(shmem_ctx_t, T *, T, int);
  T (*fetch)(shmem_ctx_t, T *, T, int);
  void (*fetch_nbi)(shmem_ctx_t, T *, T *, T, int);
};

#define OPERATION(plain, fetching, result)                                                         \
  Operation<T> {                                                                                   \
#plain, []([[maybe_unused]] T old, T value) -> T { return result; }, plain, fetching,          \
                                                                      fetching##_nbi               \
  }

// Any number of one kind commute, except of the last.
template <class T>
constexpr Operation<T> operations[] = {
    OPERATION(shmem_atomic_add, shmem_atomic_fetch_add, old + value),
    OPERATION(shmem_atomic_xor, shmem_atomic_fetch_xor, old ^ value),
    OPERATION(shmem_atomic_or, shmem_atomic_fetch_or, old | value),
    OPERATION(shmem_atomic_and, shmem_atomic_fetch_and, value &old),
    OPERATION(shmemx_atomic_min, shmemx_atomic_fetch_min, std::min(old, value)),
    OPERATION(shmemx_atomic_max, shmemx_atomic_fetch_max, std::max(old, value)),
    OPERATION(shmem_atomic_set, shmem_atomic_swap, value)};

template <class T>
T &in_model(const Target &word) {
  return *reinterpret_cast<T *>(word.copy());
}

// What is fetched can be foretold only if no other actor has the word.
template <class T>
void add_operation(Dice &dice, Actor &actor, const Target &word, const Operation<T> &operation,
                   bool is_contended) {
  enum Form { update, fetch, fetch_nbi };
  const Form form = Form(dice.below(3));
  const T value = dice.word();
  T *fetched = reinterpret_cast<T *>(actor.buffer(sizeof(T)));
  Actor::Step check;
  if (form != update && !is_contended)
    check = expect(operation.name, word, fetched, word.contents());
  in_model<T>(word) = operation.model(in_model<T>(word), value);

  actor.add([=] {
    T *address = reinterpret_cast<T *>(word.address());
    if (form == update)
      operation.update(word.ctx(), address, value, word.rank());
    else if (form == fetch)
      *fetched = operation.fetch(word.ctx(), address, value, word.rank());
    else
      operation.fetch_nbi(word.ctx(), fetched, address, value, word.rank());
  });
  form == fetch ? actor.add(check) : actor.leave_pending(word, Access::write, check);
}

template <class T>
void add_compare_swap(Dice &dice, Actor &actor, const Target &word) {
  const T old = in_model<T>(word), guess = old + dice.below(2), value = dice.word();
  in_model<T>(word) = guess == old ? value : old;
  actor.add([=] {
    T *address = reinterpret_cast<T *>(word.address());
    EXPECT_EQ(shmem_atomic_compare_swap(word.ctx(), address, guess, value, word.rank()), old);
    EXPECT_EQ(shmem_atomic_fetch(word.ctx(), address, word.rank()), guess == old ? value : old);
  });
}

template <class T>
void add_fetch_accumulate(Dice &dice, Actor &actor, const Target &word) {
  const T old = in_model<T>(word), value = dice.word();
  in_model<T>(word) += value;
  actor.add([=] {
    T fetched = 0;
    shmemx_atomic_fetch_accumulate(word.ctx(), &fetched, reinterpret_cast<T *>(word.address()),
                                   &value, 1, SHMEMX_OP_SUM, word.rank());
    EXPECT_EQ(fetched, old);
  });
}

template <class T>
void add_to_own_word(Dice &dice, Actor &actor, Target word) {
  word.offset = word.offset / sizeof(T) * sizeof(T);
  word.size = sizeof(T);
  actor.clear_way(word, Access::write);
  if (dice.one_in(8))
    add_compare_swap<T>(dice, actor, word);
  else if (dice.one_in(16))
    add_fetch_accumulate<T>(dice, actor, word);
  else
    add_operation(dice, actor, word, dice.pick(operations<T>), false);
}

} // namespace

void add_atomic(Dice &dice, Actor &actor, const Target &target) {
  (dice.one_in(2) ? add_to_own_word<uint32_t> : add_to_own_word<uint64_t>)(dice, actor, target);
}

void add_contended_atomic(Dice &dice, Actor &actor, const Target &words) {
  const size_t index = dice.below(words.size / sizeof(uint64_t));
  const Target word{words.part(index * sizeof(uint64_t), sizeof(uint64_t)), words.pe,
                    words.context};
  add_operation(dice, actor, word,
                operations<uint64_t>[index % (std::size(operations<uint64_t>) - 1)], true);
}

} // namespace job::model
