// Usage: values SCENARIO
// Calls, replies, messages, collectives and sorts, with values that are not plain data.
#include "scenarios.hpp"

#include <cmath>
#include <random>

namespace {

using std::string;
using std::vector;

constexpr std::size_t sizes[] = {0, 1, 127, 128, 1900, 2100, 16000, 17000, 300000};

void calls() {
  std::size_t count = 0;
  const shmem::remote take(
      [&](const string &text, const Record &record, const std::pair<int, vector<bool>> &more) {
        CHECK(shmem::caller_pe() == previous_pe && text == record.name);
        CHECK(record == Record::of(previous_pe, sizes[count++]));
        CHECK(more == std::pair(previous_pe, vector{true, false, true}));
      });
  for (const std::size_t size : sizes)
    take(next_pe, Record::of(me, size).name, Record::of(me, size), {me, {true, false, true}});
  shmem::call_barrier();
  CHECK(count == std::size(sizes));
  CHECK(thrown_by<std::logic_error>(shmem::caller_pe).find("not inside") != string::npos);
}

void replies() {
  const shmem::remote spell([](int number) { return std::to_string(number * pes + me); });
  const shmem::remote measure([](const string &text) { return text.size(); });
  constexpr int many = 5000;
  vector<shmem::future<string>> spelt;
  spelt.reserve(many);
  for (int number = 0; number < many; ++number)
    spelt.push_back(spell(number % pes, number));
  for (int number = many; number-- > 0;)
    CHECK(spelt[number].get() == std::to_string(number * pes + number % pes));
  CHECK(!spelt[0].valid());
  CHECK(thrown_by<std::logic_error>([&] { spelt[0].get(); }).find("used it up") != string::npos);

  auto chain =
      spell(next_pe, 1000)
          .then([&](const string &text) { return measure(previous_pe, text + "!"); })
          .then([factor = std::make_unique<int>(2)](std::size_t n) { return n * *factor; });
  while (!chain.ready()) {
  }
  CHECK(chain.then([](std::size_t n) { return n + 1; }).get() == 11);

  int steps = 0;
  measure(next_pe, "abc").then([&](std::size_t) { steps = 1; }).then([&] { steps *= 7; });
  shmem::call_barrier();
  CHECK(steps == 7);
}

int successor(int number) noexcept { return number + 1; }

void long_chain() {
  constexpr int links = 100000;
  const shmem::remote start(successor);
  shmem::future<int> last = start(me, 0);
  for (int link = 1; link < links; ++link)
    last = last.then(successor);
  CHECK(last.get() == links);
  shmem::call_barrier();
}

struct Refusal : std::out_of_range {
  using out_of_range::out_of_range;
};

void exceptions() {
  const shmem::remote fail([](int how) -> int {
    if (how == 0)
      throw Refusal("no such key");
    if (how == 1)
      throw std::system_error(EACCES, std::generic_category(), "secret");
    if (how == 2)
      throw how;
    return how;
  });
  CHECK(thrown_by<std::out_of_range>([&] { fail(next_pe, 0).get(); }) == "no such key");
  CHECK(thrown_by<std::system_error>([&] { fail(next_pe, 1).get(); }) ==
        "secret: Permission denied");
  CHECK(thrown_by<std::runtime_error>([&] { fail(next_pe, 2).get(); }).find("not a std") !=
        string::npos);
  auto skipped = fail(next_pe, 0).then([](int) { CHECK(false); });
  CHECK(thrown_by<std::logic_error>([&] { skipped.get(); }) == "no such key");
  auto later = fail(next_pe, 3).then([&](int) { return fail(me, 0); });
  CHECK(thrown_by<std::out_of_range>([&] { later.get(); }) == "no such key");
  shmem::call_barrier();
}

void messages() {
  for (const std::size_t size : sizes) {
    if (me != 0)
      shmem::send_value(world, Record::of(me, size), 0, 5);
    for (int count = 1, sender = -1; me == 0 && count < pes; ++count) {
      const auto record = shmem::recv_value<Record>(world, shmem::any_pe, 5, &sender);
      CHECK(record == Record::of(sender, size));
    }
    world.sync();
  }
  for (std::size_t size = SHMEMX_EAGER_SIZE - 12; size < SHMEMX_EAGER_SIZE - 8; ++size) {
    shmem::send_value(string(size, 'x'), me);
    CHECK(shmem::recv_value<string>(me) == string(size, 'x'));
  }
  shmem::send_value(string("too long"), me);
  CHECK(thrown_by<std::length_error>([] { shmem::recv_value<int>(me); }).find("another type") !=
        string::npos);
}

void collectives() {
  const shmem::team half = world.split_color(me % 2, -me);
  const int own = half.my_pe(), last = half.n_pes() - 1;
  for (const std::size_t size : {0, 300000}) {
    Record shared = Record::of(own, size);
    shmem::broadcast_value(half, shared, last);
    CHECK(shared == Record::of(last, size));

    vector<Record> outgoing, expected, from_each;
    for (int pe = 0; pe <= last; ++pe) {
      outgoing.push_back(Record::of(own * 10 + pe, size * pe));
      expected.push_back(Record::of(pe * 10 + own, size * own));
      from_each.push_back(Record::of(pe, size * pe));
    }
    CHECK(shmem::exchange_values(half, outgoing) == expected);
    CHECK(shmem::gather_values(half, from_each[own]) == from_each);
    CHECK(shmem::gather_values(half, from_each[own], last) ==
          (own == last ? from_each : vector<Record>()));
  }
}

// Concatenation is associative but not commutative.
void reductions() {
  for (const std::size_t size : {1, 5000}) {
    const auto letters_before = [&](int end) {
      string letters;
      for (int pe = 0; pe < end; ++pe)
        letters += Record::of(pe, size).name;
      return letters;
    };
    const string own = Record::of(me, size).name;
    shmem::send(world, std::array{me}, next_pe); // The program's own messages are left alone.
    CHECK(shmem::reduce(world, own, std::plus()) == letters_before(pes));
    CHECK(shmem::inscan(world, own, std::plus()) == letters_before(me + 1));
    CHECK(shmem::exscan(world, own, std::plus(), ">") == ">" + letters_before(me));
    std::array from{-1};
    shmem::recv(world, from, previous_pe);
    CHECK(from[0] == previous_pe);
  }
  const int peak = pes / 2;
  CHECK(shmem::reduce(world, std::pair(-std::abs(me - peak), me), shmem::maximum()).second == peak);
  const auto append_digit = [](long left, long right) { return left * 10 + right; };
  CHECK(shmem::inscan(world, 1L, append_digit) == std::stol(string(me + 1, '1')));
  CHECK(shmem::reduce(world, vector{me, -me}, shmem::elementwise(shmem::minimum())) ==
        vector{0, 1 - pes});
}

template <class T, class KeyOf>
void check_sort(vector<T> own, KeyOf key_of) {
  const auto joined = [](const vector<T> &part) {
    vector<T> all;
    for (const vector<T> &each : shmem::gather_values(world, part))
      all.insert(all.end(), each.begin(), each.end());
    return all;
  };
  vector<T> before = joined(own);
  shmem::sort(world, own, key_of);
  vector<T> after = joined(own);
  CHECK(own.size() == before.size() / pes + (me < static_cast<int>(before.size() % pes)));
  CHECK(std::is_sorted(after.begin(), after.end(), [&](const T &a, const T &b) {
    return std::invoke(key_of, a) < std::invoke(key_of, b);
  }));
  std::sort(before.begin(), before.end());
  std::sort(after.begin(), after.end());
  CHECK(before == after);
}

void sorts() {
  std::mt19937_64 random(me);
  for (const std::size_t count : {0, me == pes - 1 ? 2 : 0, 700 * me, 2500}) {
    for (const std::uint64_t keys : {std::uint64_t{1}, std::uint64_t{3}, UINT64_MAX}) {
      vector<long> numbers;
      vector<std::pair<string, int>> named;
      while (numbers.size() < count) {
        numbers.push_back(static_cast<long>(random() % keys - 1));
        if (numbers.size() % 8 == 1)
          named.emplace_back(std::to_string(numbers.back()), static_cast<int>(random() % 1000));
      }
      check_sort(numbers, [](long number) { return number; });
      check_sort(named, &std::pair<string, int>::first);
    }
  }
  vector<float> fractions;
  while (fractions.size() < 3000)
    fractions.push_back(
        std::ldexp(static_cast<float>(random() % 201) - 100, static_cast<int>(random() % 60) - 30));
  check_sort(fractions, [](float number) { return -number; });
  vector<double> odd{NAN, 1.0 * me, NAN, -1.0};
  shmem::sort(world, odd);
  CHECK((me != 0 || odd[0] == -1) && (me != pes - 1 || std::isnan(odd[3])));
}

void print() { shmem::print_in_order(world, Record::of(me, me % 2 * 9000 + 1).name + "\n"); }

void unseen_exception() {
  const shmem::remote fail([]() -> int { throw Refusal("nobody looks"); }); // @register
  if (me == 0)
    fail(1);
  shmem::call_barrier();
}

void dropped() {
  const shmem::remote fail([]() -> int { throw Refusal("nobody looks"); });
  fail(0).wait();
  shmem::call_barrier();
}

void wait_in_handler() {
  const shmem::remote answer([] { return 1; });
  const shmem::remote ask([&] { answer(0).get(); });
  ask(0);
  shmem::call_barrier();
}

void unanswered() {
  const shmem::remote answer([] { return 1; });
  if (me == 0)
    answer(1).get(); // @get
  shmem::barrier_all();
}

} // namespace

int main(int, char **argv) {
  return run_scenario(argv, {{"calls", calls},
                             {"replies", replies},
                             {"-long_chain", long_chain},
                             {"-dropped", dropped},
                             {"exceptions", exceptions},
                             {"messages", messages},
                             {"collectives", collectives},
                             {"reductions", reductions},
                             {"sorts", sorts},
                             {"-print", print},
                             {"-unseen_exception", unseen_exception},
                             {"-wait_in_handler", wait_in_handler},
                             {"-unanswered", unanswered}});
}
