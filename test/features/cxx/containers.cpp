// Usage: containers SCENARIO [ARGUMENT]...
// The distributed containers, their checkpoints, and reading lines.
#include "scenarios.hpp"

#include <csignal>
#include <random>

namespace {

using std::string;
using std::vector;
using Counter = shmem::dist_counter<string>;
using Records = shmem::dist_map<string, Record>;

// Each PE has keys of its own, so that a serial map can tell what each must hold.
void random_operations() {
  Counter counts([](const string &key) { return static_cast<int>(key.size()) % pes; });
  const shmem::visitor triple(counts, [](const string &, std::uint64_t &count, int more) {
    return count = 3 * count + more;
  });
  std::map<string, std::uint64_t> expected;
  std::mt19937 random(me);
  const auto key_for = [](unsigned number) {
    return std::to_string(me) + string(number % 23, '-') + "/" + std::to_string(number);
  };
  for (unsigned step = 0; step < 6000; ++step) {
    const string key = key_for(random() % 300);
    if (const auto dice = random() % 16; dice < 3) {
      counts.erase(key);
      expected.erase(key);
    } else if (dice == 3) {
      counts.insert(key, expected[key] = step);
    } else if (dice == 4) {
      const std::uint64_t value = expected[key] = 3 * expected[key] + 1;
      counts.visit(key, triple, 1).then([=](std::uint64_t found) { CHECK(found == value); });
    } else if (dice == 5) {
      const auto value = expected.count(key) > 0 ? std::optional(expected[key]) : std::nullopt;
      counts.find(key).then([=](std::optional<std::uint64_t> found) { CHECK(found == value); });
    } else {
      counts.add(key, step);
      expected[key] += step;
    }
  }
  vector<string> keys;
  while (keys.size() < 300)
    keys.push_back(key_for(keys.size()));
  const auto found = counts.lookup(keys);
  for (std::size_t at = 0; at < keys.size(); ++at)
    CHECK(expected.count(keys[at]) > 0 ? found[at] == expected[keys[at]] : !found[at]);
  CHECK(counts.size() == shmem::reduce(world, expected.size(), std::plus()));
  for (const auto &[key, count] : counts.local())
    CHECK(static_cast<int>(key.size()) % pes == me && counts.find_local(key) == &count);

  Counter other;
  CHECK(thrown_by<std::invalid_argument>([&] {
          other.visit("a", triple, 1);
        }).find("another container") != string::npos);
  counts.clear();
  CHECK(counts.size() == 0 && counts.top(3).empty());
}

// Short strings are held in another form than long ones.
void keys_of_every_length() {
  Counter counts;
  vector<string> keys;
  for (std::size_t size = 0; size < 20; ++size) {
    keys.emplace_back(size, '\0');
    for (std::size_t at = 0; at < size; ++at)
      keys.emplace_back(size, '\0')[at] = '\xff';
  }
  for (std::size_t number = 0; number < keys.size(); ++number)
    counts.add(keys[number], number);
  const auto found = counts.lookup(keys);
  for (std::size_t number = 0; number < keys.size(); ++number)
    CHECK(found[number] == number * pes);
}

// Handlers add and erase keys in the middle of the loop.
void changes_during_iteration() {
  constexpr int keys = 3000;
  Counter counts([](const string &) { return 0; });
  for (int key = 0; me == 0 && key < keys; ++key)
    counts.add("a long key, number " + std::to_string(key));
  int seen = 0;
  counts.for_each([&](const string &key, const std::uint64_t &count) {
    counts.erase(key);
    counts.add(key + " again", 2);
    counts.find(key).wait();
    CHECK(count == 1 && key.back() != 'n');
    ++seen;
  });
  CHECK(seen == (me == 0 ? keys : 0) && counts.size() == keys && counts.total() == 2 * keys);
}

// More than is held at once.
void many_updates() {
  constexpr std::size_t keys = 2500, length = 9000;
  shmem::dist_array<string> texts(keys, "-");
  for (int round = 0; round < 2; ++round)
    for (std::size_t key = 0; key < keys; ++key)
      texts.update(key, string(length + key, 'x'));
  texts.for_each([](std::size_t index, const string &text) {
    CHECK(text == "-" + string((length + index) * 2 * pes, 'x'));
  });
}

void arrays() {
  const std::size_t size = pes * (pes + 1) / 2;
  shmem::dist_array<long> uneven(vector<long>(me + 1, me));
  CHECK(uneven.size() == size &&
        uneven.local_start() == static_cast<std::size_t>(me * (me + 1) / 2));
  CHECK(uneven.find(size - 1).get() == pes - 1 && uneven.owner(size - 1) == pes - 1);
  CHECK(thrown_by<std::out_of_range>([&] { uneven.update(size, 1); }).find("the index is") !=
        string::npos);
  CHECK(thrown_by<std::out_of_range>([&] {
          uneven.lookup({me == pes - 1 ? size : 0});
        }).find("the index is") != string::npos);
  uneven.update(0, 100);
  shmemx_call_barrier(); // Even the C routine completes updates that are being held.
  CHECK(me != 0 || uneven.local()[0] == 100L * pes);
  CHECK(uneven.top(1) == vector{std::pair(std::size_t{0}, 100L * pes)});
  uneven.sort();
  CHECK(uneven.lookup({size - 1}) == vector{100L * pes});
  CHECK(uneven.local().size() - size / pes <= 1);
}

void sets_and_bags() {
  shmem::dist_set<std::pair<int, int>> pairs;
  shmem::dist_bag<string> names;
  for (int number = 0; number < 10; ++number) {
    pairs.insert({number % 5, me % 2});
    names.insert(std::to_string(number));
  }
  CHECK(pairs.size() == (pes > 1 ? 10U : 5U) && names.size() == 10U * pes);
  CHECK(names.local().size() == 10);
  pairs.erase({0, 0});
  CHECK(!pairs.contains({0, 0}).get() && pairs.contains({1, 0}).get());
  CHECK(pairs.lookup({{4, 0}, {5, 0}}) == vector{true, false});
  CHECK(pairs.top(1, [](auto pair) { return -pair.second; }) == vector{std::pair(1, 0)});

  names.sort();
  names.save("names");
  shmem::dist_bag<string> loaded = std::move(names);
  loaded.insert("replaced", 0);
  loaded.load("names");
  int place = me * 10;
  loaded.for_each([&](const string &name) { CHECK(name == std::to_string(place++ / pes)); });
  CHECK(place == me * 10 + 10);
}

void exceptions() {
  CHECK(thrown_by<std::runtime_error>([] {
          Counter counts;
          const shmem::visitor never(counts, [](const string &, std::uint64_t) { CHECK(false); });
          counts.add("held");
          counts.insert("sent", 1);
          counts.visit("dropped", never);
          throw std::runtime_error("gave up");
        }) == "gave up");
  shmem::call_barrier();

  Counter counts([](const string &key) { return key.empty() ? pes : pes - 1; });
  CHECK(thrown_by<std::out_of_range>([&] { counts.add(""); }).find("not a PE") != string::npos);
  counts.add("on the last PE");
  CHECK(thrown_by<std::domain_error>([&] {
          counts.for_each([](const string &key, std::uint64_t) { throw std::domain_error(key); });
        }) == "on the last PE");
  CHECK(counts.total() == static_cast<std::size_t>(pes));
}

// As a search does with its frontiers, while the handlers that fill one have yet to run.
void moves() {
  shmem::dist_bag<std::pair<int, Point>> frontier, next;
  const shmem::remote reach([&](int vertex) { next.insert({vertex, {}}); });
  for (int level = 0; level < 3; ++level) {
    reach(next_pe, 100 * level + me);
    level == 1 ? std::swap(frontier, next) : void(frontier = std::move(next));
    next.clear(); // NOLINT(bugprone-use-after-move): that is allowed after an assignment.
    CHECK(frontier.size() == static_cast<std::size_t>(pes));
    CHECK(frontier.top(1, &std::pair<int, Point>::first)[0].first == 100 * level + pes - 1);
  }
}

void hot_key() {
  Counter counts; // @counter
  for (int step = 0; step < 200000; ++step)
    counts.add("hot"); // @add
  CHECK(counts.total() == 200000U * pes);
  CHECK(counts.top(1).size() == 1); // @top
}

void skipped_collective() {
  Counter counts;
  if (me == 0)
    counts.save("never"); // @save
  shmem::barrier_all();
}

// These two take a path, a number of records and their size.
void save() {
  Records records;
  for (int seed = me; seed < std::stoi(arguments[1]); seed += pes)
    records.insert(std::to_string(seed), Record::of(seed, std::stoi(arguments[2])));
  records.save(arguments[0]);
}

void load() {
  Records records;
  records.insert("old", Record::of(0));
  try {
    records.load(arguments[0]);
  } catch (const shmem::checkpoint_error &error) {
    CHECK(records.lookup({"old"})[0] == Record::of(0) && records.size() == 1);
    std::printf("%d %s\n", error.cause(), error.what());
    return;
  }
  CHECK(records.size() == std::stoul(arguments[1]));
  records.for_each([](const string &key, const Record &record) {
    CHECK(record == Record::of(std::stoi(key), std::stoi(arguments[2])));
  });
}

// It says for each file why it cannot be loaded.
void diagnose() {
  Records records;
  for (char **path = arguments; *path; ++path) {
    try {
      records.load(*path);
      CHECK(false);
    } catch (const shmem::checkpoint_error &error) {
      CHECK(shmem::gather_values(world, error.cause()) == vector(pes, error.cause()));
      if (me == 0)
        std::printf("%d %s\n", error.cause(), error.what());
    }
  }
}

// When the last PE comes to this one, several blocks have been written.
struct Fatal {
  template <class Archive>
  void serialize(Archive &archive) {
    if (is_armed && me == pes - 1 && ++count == 3)
      is_killed ? std::raise(SIGKILL) : throw std::runtime_error("cannot encode");
    archive(text);
  }
  string text = string(1 << 20, 'x');
  static inline bool is_armed = false, is_killed = false;
  static inline int count = 0;
};

void fail_while_saving() {
  shmem::dist_bag<Fatal> bag;
  for (int count = 0; count < 4; ++count)
    bag.insert({}, me);
  shmem::call_barrier();
  Fatal::is_armed = true;
  Fatal::is_killed = arguments[1] == string("kill");
  CHECK(thrown_by<std::runtime_error>([&] { bag.save(arguments[0]); }) == "cannot encode");
}

void copy_lines() {
  for (char **path = arguments; *path; ++path) {
    string own;
    shmem::for_each_line(*path, [&](const string &line) { own += "[" + line + "]"; });
    shmem::print_in_order(world, me == pes - 1 ? own + "\n" : own);
  }
}

} // namespace

int main(int, char **argv) {
  return run_scenario(argv, {{"random_operations", random_operations},
                             {"changes_during_iteration", changes_during_iteration},
                             {"-many_updates", many_updates},
                             {"arrays", arrays},
                             {"keys_of_every_length", keys_of_every_length},
                             {"sets_and_bags", sets_and_bags},
                             {"exceptions", exceptions},
                             {"moves", moves},
                             {"-hot_key", hot_key},
                             {"-skipped_collective", skipped_collective},
                             {"-save", save},
                             {"-load", load},
                             {"-diagnose", diagnose},
                             {"-fail_while_saving", fail_while_saving},
                             {"-copy_lines", copy_lines}});
}
