# From the bottom up: a file uses only those before it. The exported names lie on top of all.
target_sources(shmem_base PRIVATE
  job/state.c job/check.c job/profile.c job/query.c job/long_waits.c
  node/memory_limit.c node/build_id.c node/locality.c node/peers.c node/placement.c
  node/process.c node/modex.c
  node/slow_paths.c node/links.c node/nearest_card.c node/network.c node/topology.c
  node/debug.c
  progress/exit.c progress/report.c progress/progress.c progress/wait.c
  rma/channel.c rma/copy.c rma/order.c rma/registration.c rma/transfer.c rma/control_rma.c
  rma/strided.c rma/rma.c rma/stream.c rma/wait_until.c rma/atomic.c rma/lock.c
  team/matching.c team/context.c team/tuning.c team/layout.c team/barrier.c team/warnings.c
  team/domains.c team/work_area.c team/team.c
  heap/allocator.c heap/holes.c heap/statics.c heap/host_heap.c heap/device_heap.c heap/reclaim.c
  heap/gpu_peers.c heap/gpu_direct.c heap/bind.c heap/malloc.c heap/symmetric_buffers.c
  coll/reducers.c coll/pe_set.c coll/buffers.c coll/packets.c coll/steps.c coll/messages.c
  coll/reduce_flat.c coll/reduce_chunks.c coll/reduce_gpu.c coll/exchange.c coll/alltoallv.c
  coll/reduce.c coll/active_set.c coll/cut.c coll/stream_call.c coll/stream_exchange.c
  coll/stream_reduce.c
  watch/board.c watch/wording.c watch/diagnosis.c watch/own_status.c watch/survey.c watch/failure.c
  watch/hangs.c watch/watch.c
  api/describe.c api/failure.c api/user_kernels.c api/global_exit.c api/init.c api/embedding.c)
# A product fused with a sum would round differently from a kernel's.
set_source_files_properties(coll/reducers.c TARGET_DIRECTORY shmem_base
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
