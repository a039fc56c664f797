# Examples are built as a user builds them, with oshcc, so make only ships them.

EXTRA_DIST += examples/bucket_sort.c examples/heat.c examples/hello.c examples/random_access.c \
  examples/components.cpp examples/edges.hpp examples/kmers.cpp examples/pagerank.cpp \
  examples/plate.f90 examples/shortest_paths.c examples/word_count.cpp examples/work_queue.cpp
