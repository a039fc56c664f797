// Holds the program to the thread level that it asked for, and to its contexts' promises.
#pragma once

#include "runtime/team.hpp"

namespace weft::diagnose {

class ThreadRules {
public:
  // Call on the thread that initialises the library.
  void on_init() { main_thread_ = pthread_self(); }

  void on_enter(Routine routine);
  void on_return() { --inside_; }

  static void check_owner(Routine routine, const weft_context &context);

private:
  pthread_t main_thread_{};
  std::atomic<int> inside_ = 0;
};

} // namespace weft::diagnose
