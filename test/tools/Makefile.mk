# Tests that use Weft as a user does, through its commands.

EXTRA_DIST += test/tools/support.py test/tools/programs $(TOOL_TESTS)
TOOL_TESTS =

if HAVE_PYTHON
TESTS += $(TOOL_TESTS)
endif
