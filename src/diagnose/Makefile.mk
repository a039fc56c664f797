# Reports of hangs, checking mode and the profile. libdw is not linked, but loaded when needed.

noinst_LTLIBRARIES += src/libdiagnose.la
src_libdiagnose_la_CPPFLAGS = $(AM_CPPFLAGS) -Isrc $(LIBDW_CFLAGS) $(NLOHMANN_JSON_CFLAGS) \
  -DWEFT_LIBDW_DIRECTORY='"$(LIBDW_LIBDIR)"'
src_libdiagnose_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
nodist_src_libdiagnose_la_SOURCES = unity/src/diagnose.cpp
UNITY_FILES += $(DIAGNOSE_FILES)
DIAGNOSE_FILES = \
  src/diagnose/activity.hpp \
  src/diagnose/deadlock.cpp src/diagnose/deadlock.hpp \
  src/diagnose/diagnostics.cpp src/diagnose/diagnostics.hpp \
  src/diagnose/entry.cpp src/diagnose/entry.hpp \
  src/diagnose/events.cpp src/diagnose/events.hpp \
  src/diagnose/libdw.hpp \
  src/diagnose/objects.cpp src/diagnose/objects.hpp \
  src/diagnose/polls.cpp src/diagnose/polls.hpp \
  src/diagnose/side_channel.cpp src/diagnose/side_channel.hpp \
  src/diagnose/stack.cpp src/diagnose/stack.hpp \
  src/diagnose/stalls.cpp src/diagnose/stalls.hpp \
  src/diagnose/symbols.cpp src/diagnose/symbols.hpp \
  src/diagnose/whereabouts.cpp src/diagnose/whereabouts.hpp \
  src/diagnose/check/agreement.cpp src/diagnose/check/agreement.hpp \
  src/diagnose/check/buffers.cpp src/diagnose/check/buffers.hpp \
  src/diagnose/check/checker.cpp src/diagnose/check/checker.hpp \
  src/diagnose/check/findings.cpp src/diagnose/check/findings.hpp \
  src/diagnose/check/held_locks.cpp src/diagnose/check/held_locks.hpp \
  src/diagnose/check/held_writes.cpp src/diagnose/check/held_writes.hpp \
  src/diagnose/check/late_network.cpp src/diagnose/check/late_network.hpp \
  src/diagnose/check/pe_filter.hpp \
  src/diagnose/check/thread_rules.cpp src/diagnose/check/thread_rules.hpp \
  src/diagnose/check/unfinished.cpp src/diagnose/check/unfinished.hpp \
  src/diagnose/profile/advice.cpp src/diagnose/profile/advice.hpp \
  src/diagnose/profile/files.cpp src/diagnose/profile/files.hpp \
  src/diagnose/profile/intervals.cpp src/diagnose/profile/intervals.hpp \
  src/diagnose/profile/json.cpp src/diagnose/profile/json.hpp \
  src/diagnose/profile/profiler.cpp src/diagnose/profile/profiler.hpp \
  src/diagnose/profile/recorder.cpp src/diagnose/profile/recorder.hpp \
  src/diagnose/profile/tallies.cpp src/diagnose/profile/tallies.hpp \
  src/diagnose/race/access.cpp src/diagnose/race/access.hpp \
  src/diagnose/race/byte_set.hpp \
  src/diagnose/race/detector.cpp src/diagnose/race/detector.hpp \
  src/diagnose/race/history.cpp src/diagnose/race/history.hpp \
  src/diagnose/race/instrumentation.hpp \
  src/diagnose/race/program.cpp src/diagnose/race/program.hpp \
  src/diagnose/race/reports.cpp src/diagnose/race/reports.hpp \
  src/diagnose/race/requests.cpp src/diagnose/race/requests.hpp \
  src/diagnose/race/shadow.cpp src/diagnose/race/shadow.hpp \
  src/diagnose/race/suppressions.cpp src/diagnose/race/suppressions.hpp \
  src/diagnose/race/threads.cpp src/diagnose/race/threads.hpp \
  src/diagnose/race/transfer.cpp src/diagnose/race/transfer.hpp \
  src/diagnose/race/vector_clock.cpp src/diagnose/race/vector_clock.hpp \
  src/diagnose/race/wording.cpp src/diagnose/race/wording.hpp

# The page is compiled in, as a raw string.
BUILT_SOURCES += src/diagnose/profile/page.inc
CLEANFILES += src/diagnose/profile/page.inc
EXTRA_DIST += src/diagnose/profile/page.html
src/diagnose/profile/page.inc: src/diagnose/profile/page.html
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { echo 'R"page(' && cat $< && echo ')page"'; } >$@
