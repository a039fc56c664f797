# Examples are built as a user builds them, with oshcc, so make only ships them.

EXTRA_DIST += examples/bucket_sort.c examples/heat.c examples/hello.c examples/random_access.c \
  examples/fasta.hpp examples/kmers.cpp examples/shortest_paths.c examples/work_queue.cpp
