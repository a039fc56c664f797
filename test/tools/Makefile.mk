# Tests that use Weft as a user does, through its commands.

EXTRA_DIST += test/tools/support.py test/tools/programs $(TOOL_TESTS)
TOOL_TESTS =
TOOL_TESTS += test/tools/test_headers.py test/tools/test_manual.py test/tools/test_wrappers.py

if HAVE_PYTHON
TESTS += $(TOOL_TESTS)
endif
