/* For programs that pick what to do from their arguments. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No test expects these statuses, so a broken scenario cannot pass for an error of the library. */
enum { check_failed = 90, unknown_word = 91 };

#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __LINE__))

static inline _Noreturn void fail_check(const char *condition, int line) {
  fprintf(stderr, "line %d: %s is false\n", line, condition);
  _Exit(check_failed);
}

static inline int is(const char *word, const char *name) { return strcmp(word, name) == 0; }

static inline _Noreturn void reject(const char *word) {
  fprintf(stderr, "unknown word: %s\n", word);
  _Exit(unknown_word);
}

/* A list of these ends with a null name. */
struct scenario {
  const char *name;
  void (*run)(char **arguments);
};

#define SCENARIO(function)                                                                         \
  { #function, function }

static inline void run_scenario(const struct scenario *list, char **argv) {
  for (; list->name; ++list)
    if (is(argv[1], list->name)) {
      list->run(argv + 2);
      return;
    }
  reject(argv[1]);
}

/* The same for scenarios that take no arguments. */
struct plain_scenario {
  const char *name;
  void (*run)(void);
};

static inline void run_plain_scenario(const struct plain_scenario *list, const char *name) {
  while (list->name && !is(name, list->name))
    ++list;
  if (!list->name)
    reject(name);
  list->run();
}

#endif
