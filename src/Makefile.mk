# The library. The tools and unit tests link its layers directly.

# Some reductions, such as those of long double, have no vector form, and clang would warn of each.
LIBRARY_CXXFLAGS = $(AM_CXXFLAGS) -fvisibility=hidden -fvisibility-inlines-hidden -fopenmp-simd \
  -Wno-pass-failed
# libtool links with -nostdlib, under which clang calls -pthread unused. It also passes on -Werror.
LIBRARY_LDFLAGS = -Wc,-Wno-unused-command-line-argument

noinst_LTLIBRARIES += src/libbase.la
src_libbase_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
# libtool links with -nostdlib, under which -pthread adds no library.
src_libbase_la_LIBADD = $(FMT_LIBS) -lrt -lpthread
nodist_src_libbase_la_SOURCES = unity/src/base.cpp
UNITY_FILES += $(BASE_FILES)
BASE_FILES = \
  src/base/abstract_socket.hpp \
  src/base/biased_lock.cpp src/base/biased_lock.hpp \
  src/base/counters.hpp \
  src/base/deadlines.cpp src/base/deadlines.hpp \
  src/base/descriptor.hpp \
  src/base/doorbell.cpp src/base/doorbell.hpp \
  src/base/environment.cpp src/base/environment.hpp \
  src/base/error.cpp src/base/error.hpp \
  src/base/fiber_stacks.cpp src/base/fiber_stacks.hpp \
  src/base/fibers.cpp src/base/fibers.hpp \
  src/base/format.hpp \
  src/base/intrusive_list.hpp \
  src/base/janitor.cpp src/base/janitor.hpp \
  src/base/kept_descriptor.cpp src/base/kept_descriptor.hpp \
  src/base/launcher_notice.hpp \
  src/base/open_descriptors.hpp \
  src/base/pe_groups.cpp src/base/pe_groups.hpp \
  src/base/progress.hpp \
  src/base/random.hpp \
  src/base/sanitizer_fibers.hpp \
  src/base/settings.cpp src/base/settings.hpp \
  src/base/shared_library.hpp \
  src/base/shortage.cpp src/base/shortage.hpp \
  src/base/signals.hpp \
  src/base/size_rules.hpp \
  src/base/stall.hpp \
  src/base/text.cpp src/base/text.hpp \
  src/base/thread_sanitizer.cpp src/base/thread_sanitizer.hpp \
  src/base/threads.cpp src/base/threads.hpp \
  src/base/thrown.cpp src/base/thrown.hpp \
  src/base/tripwire.cpp src/base/tripwire.hpp \
  src/base/types.hpp \
  src/base/version.hpp \
  src/base/waiting.cpp src/base/waiting.hpp \
  src/base/watch_thread.cpp src/base/watch_thread.hpp \
  src/base/yields.hpp

# libfabric and PMIx are not linked, but loaded when a job needs them.
noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS) $(PMIX_CFLAGS) $(HWLOC_CFLAGS) \
  $(JEMALLOC_CFLAGS) -DWEFT_LIBFABRIC_DIRECTORY='"$(LIBFABRIC_LIBDIR)"' \
  -DWEFT_PMIX_DIRECTORY='"$(PMIX_LIBDIR)"'
src_libcore_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libcore_la_LIBADD = $(JEMALLOC_LINK) src/libbase.la $(HWLOC_LIBS) -ldl
nodist_src_libcore_la_SOURCES = unity/src/job.cpp unity/src/memory.cpp unity/src/node.cpp \
  unity/src/fabric.cpp unity/src/progress.cpp unity/src/am.cpp unity/src/rma.cpp unity/src/p2p.cpp \
  unity/src/calls.cpp unity/src/collectives.cpp unity/src/io.cpp unity/src/runtime.cpp
UNITY_FILES += $(CORE_FILES)
CORE_FILES = \
  src/job/address_ring.hpp \
  src/job/address_trial.cpp src/job/address_trial.hpp \
  src/job/beacon.hpp \
  src/job/blame.hpp \
  src/job/caller_launcher.cpp \
  src/job/claim.cpp src/job/claim.hpp \
  src/job/crowding.cpp src/job/crowding.hpp \
  src/job/ip_address.cpp src/job/ip_address.hpp \
  src/job/job.cpp src/job/job.hpp \
  src/job/launcher.cpp src/job/launcher.hpp \
  src/job/lifelines.cpp src/job/lifelines.hpp \
  src/job/mpi.hpp \
  src/job/neighbourhood.hpp \
  src/job/nics.cpp src/job/nics.hpp \
  src/job/oshrun_link.cpp src/job/oshrun_link.hpp \
  src/job/pmi_connection.cpp src/job/pmi_connection.hpp \
  src/job/pmi_launcher.cpp \
  src/job/pmi_mapping.cpp src/job/pmi_mapping.hpp \
  src/job/pmi_relay.cpp src/job/pmi_relay.hpp \
  src/job/pmi_socket.cpp src/job/pmi_socket.hpp \
  src/job/pmix_launcher.cpp \
  src/job/pmix_library.cpp src/job/pmix_library.hpp \
  src/job/ports.cpp src/job/ports.hpp \
  src/job/probe.cpp src/job/probe.hpp \
  src/job/ptracer.cpp src/job/ptracer.hpp \
  src/job/resources.cpp src/job/resources.hpp \
  src/job/topology.cpp src/job/topology.hpp \
  src/job/vantage.hpp \
  src/memory/arena.cpp src/memory/arena.hpp \
  src/memory/deferred_copy.cpp src/memory/deferred_copy.hpp \
  src/memory/descriptor_exchange.cpp src/memory/descriptor_exchange.hpp \
  src/memory/executable.cpp src/memory/executable.hpp \
  src/memory/fork.cpp src/memory/fork.hpp \
  src/memory/globals.cpp src/memory/globals.hpp \
  src/memory/heap_size.cpp src/memory/heap_size.hpp \
  src/memory/host_memory.cpp src/memory/host_memory.hpp \
  src/memory/huge_pages.cpp src/memory/huge_pages.hpp \
  src/memory/mapping.cpp src/memory/mapping.hpp \
  src/memory/numa.cpp src/memory/numa.hpp \
  src/memory/pe_memory.cpp src/memory/pe_memory.hpp \
  src/memory/private_pages.hpp \
  src/memory/segments.hpp \
  src/memory/shared_file.cpp src/memory/shared_file.hpp \
  src/memory/system_sizes.cpp src/memory/system_sizes.hpp \
  src/node/atomics.cpp src/node/atomics.hpp \
  src/node/copy.cpp src/node/copy.hpp \
  src/node/express.hpp \
  src/node/inbox.hpp \
  src/node/peer_set.hpp \
  src/fabric/batch.hpp \
  src/fabric/cost_model.hpp \
  src/fabric/datagrams.hpp \
  src/fabric/fabric.hpp \
  src/fabric/hosts.hpp \
  src/fabric/network.cpp src/fabric/network.hpp \
  src/fabric/place.hpp \
  src/fabric/records.cpp src/fabric/records.hpp \
  src/fabric/stream.cpp src/fabric/stream.hpp \
  src/fabric/transport.hpp \
  src/fabric/ofi/agreement.cpp src/fabric/ofi/agreement.hpp \
  src/fabric/ofi/datagram_endpoint.cpp src/fabric/ofi/datagram_endpoint.hpp \
  src/fabric/ofi/descriptor_reserve.cpp src/fabric/ofi/descriptor_reserve.hpp \
  src/fabric/ofi/device.cpp src/fabric/ofi/device.hpp \
  src/fabric/ofi/directory.cpp src/fabric/ofi/directory.hpp \
  src/fabric/ofi/domain.cpp src/fabric/ofi/domain.hpp \
  src/fabric/ofi/endpoint.cpp src/fabric/ofi/endpoint.hpp \
  src/fabric/ofi/fabric.cpp \
  src/fabric/ofi/library.cpp src/fabric/ofi/library.hpp \
  src/fabric/ofi/locked_memory.cpp src/fabric/ofi/locked_memory.hpp \
  src/fabric/ofi/opener.cpp src/fabric/ofi/opener.hpp \
  src/fabric/ofi/operation.cpp src/fabric/ofi/operation.hpp \
  src/fabric/ofi/operation_pool.cpp src/fabric/ofi/operation_pool.hpp \
  src/fabric/ofi/poll_rota.hpp \
  src/fabric/ofi/protocol.hpp \
  src/fabric/ofi/provider_socket.hpp \
  src/fabric/ofi/providers.cpp src/fabric/ofi/providers.hpp \
  src/fabric/ofi/raw_endpoint.cpp src/fabric/ofi/raw_endpoint.hpp \
  src/fabric/ofi/registration.cpp \
  src/fabric/ofi/registry.cpp src/fabric/ofi/registry.hpp \
  src/fabric/ofi/traits.hpp \
  src/fabric/ofi/tuning.cpp src/fabric/ofi/tuning.hpp \
  src/progress/alarm.hpp \
  src/progress/engine.cpp src/progress/engine.hpp \
  src/progress/hold.hpp \
  src/progress/thread.cpp src/progress/thread.hpp \
  src/am/credit.hpp \
  src/am/handlers.cpp src/am/handlers.hpp \
  src/am/message.hpp \
  src/am/messenger.cpp src/am/messenger.hpp \
  src/am/neighbour.hpp \
  src/am/router.cpp src/am/router.hpp \
  src/am/termination.hpp \
  src/rma/bad_address.cpp src/rma/bad_address.hpp \
  src/rma/batch_policy.hpp \
  src/rma/channel.cpp src/rma/channel.hpp \
  src/rma/channels.cpp src/rma/channels.hpp \
  src/rma/context.cpp src/rma/context.hpp \
  src/rma/flow.cpp src/rma/flow.hpp \
  src/rma/members.hpp \
  src/rma/operation.cpp src/rma/operation.hpp \
  src/rma/outbox.cpp src/rma/outbox.hpp \
  src/rma/paths.hpp \
  src/rma/team_blocks.hpp \
  src/rma/triggers.cpp src/rma/triggers.hpp \
  src/rma/watch.hpp \
  src/p2p/departures.hpp \
  src/p2p/exchanger.cpp src/p2p/exchanger.hpp \
  src/p2p/mailbox.cpp src/p2p/mailbox.hpp \
  src/p2p/matcher.cpp src/p2p/matcher.hpp \
  src/p2p/message.hpp \
  src/p2p/receiver.cpp src/p2p/receiver.hpp \
  src/p2p/transfer.hpp \
  src/calls/runner.cpp src/calls/runner.hpp \
  src/calls/sender.cpp src/calls/sender.hpp \
  src/collectives/algorithms.hpp \
  src/collectives/allgather_bruck.cpp \
  src/collectives/alltoall_bruck.cpp \
  src/collectives/alltoall_pairwise.cpp \
  src/collectives/barrier_dissemination.cpp \
  src/collectives/broadcast_binomial.cpp \
  src/collectives/broadcast_scatter_gather.cpp \
  src/collectives/collectives.cpp src/collectives/collectives.hpp \
  src/collectives/direct.cpp \
  src/collectives/exchange_runs.cpp \
  src/collectives/flat.cpp \
  src/collectives/group.hpp \
  src/collectives/operators.hpp \
  src/collectives/reduce_recursive_doubling.cpp \
  src/collectives/reduce_scatter_gather.cpp \
  src/collectives/scan_doubling.cpp \
  src/collectives/scan_pipeline.cpp \
  src/collectives/scratch.hpp \
  src/collectives/shape.cpp src/collectives/shape.hpp \
  src/collectives/table.cpp src/collectives/table.hpp \
  src/collectives/tree.cpp \
  src/collectives/two_level.cpp \
  src/io/attributes.cpp src/io/attributes.hpp \
  src/io/client.cpp src/io/client.hpp \
  src/io/disk.cpp src/io/disk.hpp \
  src/io/failure.hpp \
  src/io/file.cpp src/io/file.hpp \
  src/io/open_file.cpp src/io/open_file.hpp \
  src/io/pattern.hpp \
  src/io/replacement.cpp src/io/replacement.hpp \
  src/io/server.cpp src/io/server.hpp \
  src/io/shelf.cpp src/io/shelf.hpp \
  src/io/store.cpp src/io/store.hpp \
  src/io/stripe.cpp src/io/stripe.hpp \
  src/runtime/address_book.hpp \
  src/runtime/announcements.cpp src/runtime/announcements.hpp \
  src/runtime/call.hpp \
  src/runtime/deferred_calls.hpp \
  src/runtime/diagnostics.hpp \
  src/runtime/files.cpp src/runtime/files.hpp \
  src/runtime/global_exit.cpp src/runtime/global_exit.hpp \
  src/runtime/handles.hpp \
  src/runtime/heap.cpp src/runtime/heap.hpp \
  src/runtime/heap_pages.cpp src/runtime/heap_pages.hpp \
  src/runtime/idle_memory.hpp \
  src/runtime/inline_layout.cpp src/runtime/inline_layout.hpp \
  src/runtime/last_writes.cpp src/runtime/last_writes.hpp \
  src/runtime/leftovers.cpp src/runtime/leftovers.hpp \
  src/runtime/lifecycle.cpp src/runtime/lifecycle.hpp \
  src/runtime/lock.cpp src/runtime/lock.hpp \
  src/runtime/pool.hpp \
  src/runtime/quarantine.hpp \
  src/runtime/regions.cpp src/runtime/regions.hpp \
  src/runtime/requests.cpp src/runtime/requests.hpp \
  src/runtime/runtime.cpp src/runtime/runtime.hpp \
  src/runtime/team.hpp \
  src/runtime/team_heap.cpp src/runtime/team_heap.hpp \
  src/runtime/teams.cpp src/runtime/teams.hpp \
  src/runtime/wave.cpp src/runtime/wave.hpp \
  src/runtime/wiring.cpp src/runtime/wiring.hpp

if HAVE_JEMALLOC_ARCHIVE
JEMALLOC_LINK = src/private_jemalloc.lo
else
JEMALLOC_LINK = $(JEMALLOC_LIBS)
endif

# A copy of jemalloc that only memory/arena.cpp can see, so that the program keeps its own malloc.
JEMALLOC_CALLS = mallocx xallocx dallocx mallctl
CLEANFILES += src/private_jemalloc.lo src/private_jemalloc.o
src/private_jemalloc.lo: $(JEMALLOC_ARCHIVE)
	@$(MKDIR_P) src
	$(AM_V_GEN)$(CC) -r -nostdlib -o src/private_jemalloc.o \
	  $(JEMALLOC_CALLS:%=-Wl,-u,$(JEMALLOC_PREFIX)%) $(JEMALLOC_ARCHIVE)
	$(AM_V_at)$(OBJCOPY) $(foreach call,$(JEMALLOC_CALLS), \
	    --redefine-sym $(JEMALLOC_PREFIX)$(call)=weft_$(call) --keep-global-symbol weft_$(call)) \
	  --redefine-sym secure_getenv=weft_secure_getenv --redefine-sym readlink=weft_readlink \
	  src/private_jemalloc.o
	$(AM_V_at)printf '%s\n' '# Generated by libtool, in effect' \
	  "pic_object='private_jemalloc.o'" non_pic_object=none >$@

# nodelete: the library's threads and exit handlers outlive a dlclose.
lib_LTLIBRARIES += libweft.la
libweft_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
libweft_la_LIBADD = src/libdiagnose.la src/libcore.la
libweft_la_LDFLAGS = $(LIBRARY_LDFLAGS) -version-info 0:0:0 -Wl,-z,nodelete \
  -Wl,--version-script=$(EXPORTS)
EXTRA_libweft_la_DEPENDENCIES = $(API_EXPORTS)
nodist_libweft_la_SOURCES = $(API_ENTRY_POINTS) unity/src/api.cpp
UNITY_FILES += $(API_FILES)
API_FILES = \
  src/api/api.hpp \
  src/api/atomics.hpp \
  src/api/collective_call.cpp src/api/collective_call.hpp \
  src/api/collectives.hpp \
  src/api/common.hpp \
  src/api/cxx_support.cpp \
  src/api/extensions/atomics.cpp src/api/extensions/atomics.hpp \
  src/api/extensions/calls.cpp src/api/extensions/calls.hpp \
  src/api/extensions/files.cpp src/api/extensions/files.hpp \
  src/api/extensions/indexed.cpp src/api/extensions/indexed.hpp \
  src/api/extensions/memory.cpp src/api/extensions/memory.hpp \
  src/api/extensions/messages.cpp src/api/extensions/messages.hpp \
  src/api/extensions/notices.cpp src/api/extensions/notices.hpp \
  src/api/extensions/request_kinds.cpp \
  src/api/extensions/requests.cpp src/api/extensions/requests.hpp \
  src/api/extensions/triggers.cpp src/api/extensions/triggers.hpp \
  src/api/extensions/uneven.cpp src/api/extensions/uneven.hpp \
  src/api/fortran.cpp src/api/fortran.hpp \
  src/api/fortran_module/array.cpp src/api/fortran_module/array.hpp \
  src/api/fortran_module/collectives.cpp src/api/fortran_module/collectives.hpp \
  src/api/fortran_module/glue.cpp src/api/fortran_module/glue.hpp \
  src/api/fortran_module/pointers.cpp src/api/fortran_module/pointers.hpp \
  src/api/fortran_module/transfers.cpp src/api/fortran_module/transfers.hpp \
  src/api/fortran_module/waits.hpp \
  src/api/gfortran.hpp \
  src/api/images.cpp src/api/images.hpp \
  src/api/inspection.cpp src/api/inspection.hpp \
  src/api/memory.cpp src/api/memory.hpp \
  src/api/other_library.cpp src/api/other_library.hpp \
  src/api/setup.cpp src/api/setup.hpp \
  src/api/synchronisation.cpp src/api/synchronisation.hpp \
  src/api/teams.cpp src/api/teams.hpp \
  src/api/transfers.hpp \
  src/api/unwinding.cpp \
  src/api/vendors.cpp src/api/vendors.hpp \
  src/api/waits.hpp
