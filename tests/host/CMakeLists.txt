foreach(name atomics children contexts deprecated exhaustion extensions generic global_exit heap huge
             in_place large lifecycle limits locks mismatch misuse not_a_number ordering patience
             ports profiling reclaim setup signals strided teams threads transfers typed waits)
  shmem_test_program(host_${name} ${name}.c)
endforeach()
target_link_libraries(host_global_exit PRIVATE Threads::Threads)
target_link_libraries(host_lifecycle PRIVATE Threads::Threads)
target_link_libraries(host_misuse PRIVATE Threads::Threads)
target_link_libraries(host_patience PRIVATE Threads::Threads)
target_link_libraries(host_threads PRIVATE Threads::Threads)
set(parts active_sets main messages moving operators same_bits sums trial uneven user_types)
list(TRANSFORM parts REPLACE .+ collectives/\\0.c)
shmem_test_program(host_collectives ${parts})
target_link_libraries(host_collectives PRIVATE Threads::Threads)

shmem_add_test(transfers COMMAND host_transfers PES 1 2 3 4 PATHS ${every_path})
shmem_add_test(ordering COMMAND host_ordering PES 2 4 PATHS ${every_path})
shmem_add_test(large COMMAND host_large PES 2 3 PATHS tcp1)
shmem_add_test(large COMMAND host_large PES 2 PATHS shm1 ENV UCX_TLS=sm,tcp,self)
shmem_add_test(typed COMMAND host_typed PES 3 PATHS mapped tcp1)
shmem_add_test(heap COMMAND host_heap PES 1 3 PATHS ${every_path})
shmem_add_test(exhaustion COMMAND host_exhaustion PES 3 PATHS mapped tcp1)
# One PE touches 8 GiB of fresh pages, which can take half a minute.
shmem_add_test(huge ALONE COMMAND host_huge PES 2 PATHS mapped tcp1 ENV SHMEM_TIMEOUT=180)

foreach(name atomics contexts extensions locks signals strided teams waits)
  shmem_add_run(${name}.alone COMMAND host_${name})
  shmem_add_test(${name} COMMAND host_${name} PES 4 PATHS ${every_path})
endforeach()
shmem_add_test(teams COMMAND host_teams PES 5 PATHS tcp2)
shmem_add_test(teams.limit COMMAND host_teams limit PES 2 PATHS mapped tcp1)
shmem_add_test(contexts.limit COMMAND host_contexts limit PES 2 PATHS mapped tcp1)
foreach(case own-contexts shared-context teams blocked locks)
  shmem_add_test(threads.${case} COMMAND host_threads ${case} PES 2 3 PATHS ${every_path})
endforeach()
shmem_add_test(threads.late COMMAND host_threads late PES 2 PATHS mapped tcp1)

# The first argument thins the cases out. Each algorithm costs a start-up, so crowds get only those
# whose schedule depends on the size.
shmem_add_run(collectives.alone COMMAND host_collectives 4)
shmem_add_test(collectives COMMAND host_collectives 1 PES 2 PATHS mapped)
shmem_add_test(collectives COMMAND host_collectives 8 PES 3 4 5 PATHS mapped)
shmem_add_test(collectives COMMAND host_collectives 32 auto doubling rabenseifner
               PES 6 7 8 PATHS mapped)
shmem_add_test(collectives COMMAND host_collectives 64 auto PES 16 PATHS mapped)
shmem_add_test(collectives COMMAND host_collectives 16 PES 3 PATHS shm1)
shmem_add_test(collectives COMMAND host_collectives 16 auto PES 4 PATHS tcp1)
shmem_add_test(collectives COMMAND host_collectives 32 auto rabenseifner tree PES 5 PATHS tcp2)
shmem_add_test(collectives COMMAND host_collectives 32 auto PES 7 PATHS shm3)
shmem_add_test(collectives COMMAND host_collectives 32 auto PES 6 PATHS shm2)

shmem_add_test(in-place COMMAND host_in_place PES 1 2 PATHS mapped)
shmem_add_test(in-place COMMAND host_in_place PES 5 PATHS mapped tcp2)
shmem_add_test(in-place COMMAND host_in_place PES 3 PATHS tcp1)
shmem_add_test(not-a-number COMMAND host_not_a_number auto flat doubling rabenseifner tree
               PES 4 PATHS mapped)
shmem_add_test(not-a-number COMMAND host_not_a_number auto PES 3 PATHS tcp1 tcp2)
shmem_add_test(reclaim COMMAND host_reclaim PES 2 PATHS mapped)
shmem_add_test(reclaim.rma COMMAND host_reclaim PES 2 PATHS tcp1 ENV SHMEM_GPU_DIRECT=on)
shmem_add_run(reclaim.reserved PES 2 COMMAND host_reclaim ENV SHMEM_SYMMETRIC_SIZE=400m)
# This setting has UCP's puts and gets used, as on RDMA.
shmem_add_test(transfers.rma COMMAND host_transfers PES 3 PATHS tcp1 ENV SHMEM_GPU_DIRECT=on)
shmem_add_test(ordering.rma COMMAND host_ordering PES 2 PATHS tcp1 shm1 ENV SHMEM_GPU_DIRECT=on)
shmem_add_test(children COMMAND host_children PES 2 PATHS mapped tcp1)
shmem_add_test(ports COMMAND host_ports PES 2 PATHS mapped shm1 tcp1)

add_executable(host_handlers handlers.c)
target_include_directories(host_handlers PRIVATE ..)
target_link_libraries(host_handlers PRIVATE ${CMAKE_DL_LIBS})
shmem_add_run(handlers PES 2 COMMAND host_handlers $<TARGET_FILE:shmem::shmem>)
shmem_add_run(handlers.asked COMMAND host_handlers $<TARGET_FILE:shmem::shmem>
              ENV UCX_ERROR_SIGNALS=SIGBUS UCX_HANDLE_ERRORS=bt)

shmem_add_test(setup COMMAND host_setup PES 2 PATHS mapped tcp1)
shmem_add_test(deprecated COMMAND host_deprecated PES 4 PATHS mapped tcp1 tcp2)
shmem_add_test(profiling COMMAND host_profiling PES 2 PATHS mapped tcp1)
shmem_add_test(generic COMMAND host_generic PES 2 PATHS mapped tcp1)
separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
shmem_add_run(overloads COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/overloads ${flags})
shmem_add_run(exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports $<TARGET_FILE:shmem::shmem>)
shmem_add_run(exports.extensions COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/languages ${flags})

shmem_add_run(start.alone COMMAND host_lifecycle identity 1)
shmem_add_run(start.crowd PES 9 COMMAND host_lifecycle identity 9 ENV SHMEM_PEER_GROUP=4)
shmem_add_run(start.allocation-shell COMMAND host_lifecycle identity 1 ENV SLURM_NTASKS=4)
shmem_add_run(start.reserve PES 2 COMMAND host_heap
              ENV SHMEM_SYMMETRIC_SIZE=100m SHMEM_HEAP_LIMIT=100m)
shmem_add_run(start.without-tcp PES 2 COMMAND host_lifecycle identity 2 ENV UCX_TLS=sm,self)
shmem_add_run(start.info PES 2 COMMAND host_lifecycle identity 2 ENV SHMEM_INFO=
              SAYS "SHMEM_HEAP_LIMIT")
shmem_add_run(start.typo PES 2 COMMAND host_lifecycle identity 2 ENV SHMEM_PEER_GRUOP=1 ONCE
              SAYS "SHMEM_PEER_GRUOP is not a setting. the nearest is SHMEM_PEER_GROUP")
shmem_add_run(limits.few-files PES 3 COMMAND host_limits descriptors 2 STATUS fails
              SAYS "shmem_init: only 2 more files can be opened.*ulimit -n")
shmem_add_run(limits.files-for-peers PES 16 COMMAND host_limits descriptors 32 STATUS fails
              SAYS "PE 1: shmem_init: .*Too many open files")
shmem_add_run(limits.enough-files PES 3 COMMAND host_limits descriptors 64)
# A sanitizer needs more than this itself.
if(NOT SHMEM_SANITIZE)
  shmem_add_run(limits.address-space PES 3 COMMAND host_limits address-space STATUS fails ONCE
                ENV SHMEM_HEAP_LIMIT=1g SAYS "PE 1: shmem_init: cannot reserve .* address space")
  shmem_add_run(limits.little-address-space PES 2 COMMAND host_limits room 64 900 1000)
endif()
shmem_add_test(limits.contexts COMMAND host_limits contexts PES 4 PATHS tcp1 shm1)
foreach(version 1 2)
  shmem_add_run(limits.cgroup-${version} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in-cgroup ${version}
                1073741824 $<TARGET_FILE:host_limits> room 256 512)
endforeach()
if(SHMEM_HAVE_CUDA)
  shmem_add_run(gpu.limits.unmappable GPU PES 3 COMMAND host_limits unmappable-gpu)
endif()
shmem_add_test(start.again COMMAND host_lifecycle again PES 2 PATHS mapped tcp1)
shmem_add_test(end.fork COMMAND host_lifecycle fork PES 2 PATHS mapped)
shmem_add_test(end.return COMMAND host_lifecycle return PES 3 PATHS ${every_path})
shmem_add_test(end.late COMMAND host_lifecycle late SAYS "finalized late" PES 2 PATHS mapped tcp1)
shmem_add_test(end.uneven COMMAND host_lifecycle uneven PES 2 PATHS mapped tcp1)
# glibc then keeps its list of the main thread's destructors, and LeakSanitizer finds no symbols by
# which to suppress that.
shmem_add_test(end.pthread-exit COMMAND host_lifecycle pthread-exit QUIET
               ENV ASAN_OPTIONS=detect_leaks=0
               SAYS "the last thread has finished" PES 2 PATHS mapped tcp1)
shmem_add_test(end.fail COMMAND host_lifecycle fail 5 STATUS 5 PES 3 PATHS mapped)
foreach(status 0 9)
  shmem_add_test(end.global-exit-${status} COMMAND host_global_exit plain ${status}
                 STATUS ${status} SAYS "unflushed output" PES 1 4 PATHS mapped tcp1)
endforeach()
shmem_add_test(end.slow-handler COMMAND host_global_exit slow-handler 9 STATUS 9 QUIET
               SAYS "the handler has finished" PES 3 PATHS mapped tcp1)
shmem_add_run(end.slow-handler.surviving COMMAND host_global_exit slow-handler 9 STATUS 9 QUIET
              SAYS "the handler has finished" ENV SHMEM_ON_FAILURE=return PES 3)
shmem_add_run(end.slower-handler COMMAND host_global_exit slower-handler 256 QUIET
              SAYS "the handler has finished" PES 2)
shmem_add_run(end.reading COMMAND host_global_exit reading 0 QUIET SAYS "unflushed output" PES 2)
shmem_add_run(end.after-main COMMAND host_global_exit after-main 0 QUIET PES 2)
set(finishes QUIET SAYS "the handler has finished")
foreach(case before-main before-thread)
  shmem_add_run(end.${case} COMMAND host_global_exit ${case} 9 STATUS 9 ${finishes} PES 2)
endforeach()
shmem_add_run(end.writing-handler COMMAND host_global_exit writing-handler 0 ${finishes} PES 2)
function(handler_test case)
  shmem_add_run(end.${case} COMMAND host_global_exit ${case} 0 ${ARGN} PES 3)
  shmem_add_test(end.${case}-9 COMMAND host_global_exit ${case} 9 STATUS 9 ${ARGN} PES 2 PATHS tcp1)
endfunction()
handler_test(releasing-handler ${finishes})
handler_test(waiting-destructor ONCE SAYS "the handler has finished")
foreach(case waiting-handler mismatched-handler locking-handler polling-handler)
  handler_test(${case} ONCE SAYS "the exit handlers are cut short: one has made a call")
endforeach()
shmem_add_run(end.joining-handler COMMAND host_global_exit joining-handler 9 STATUS 9 ONCE
              SAYS "the exit handlers are cut short: they wait" ENV SHMEM_TIMEOUT=2)
shmem_add_run(end.working-handler COMMAND host_global_exit working-handler 0 ${finishes}
              ENV SHMEM_TIMEOUT=2)
shmem_add_test(patience.endless-handler COMMAND host_global_exit endless-handler 9 STATUS 9 QUIET
               ENV SHMEM_TIMEOUT=3 PES 2 PATHS mapped)

# The job fails with exactly one message, which matches.
function(refuses case message)
  shmem_add_run(misuse.${case} STATUS fails ONCE SAYS "^shmem: .*${message}"
                COMMAND host_misuse ${case} ${ARGN})
endfunction()

refuses(before-init "shmem_barrier_all: the library is not initialized")
refuses(after-finalize "shmem_putmem: the library is not initialized")
refuses(pe-too-high "shmem_putmem: PE 3 is out of range. this job has PEs 0 to 2" PES 3)
refuses(pe-negative "shmem_long_g: PE -1 is out of range")
refuses(not-symmetric "shmem_putmem: address 0x[0-9a-f]+ is not symmetric")
refuses(past-heap "shmem_getmem_nbi: 1073741824 bytes at .* run past the end of the host heap")
refuses(count-overflow "shmem_put64: [0-9]+ elements of 8 bytes overflow")
refuses(null-buffer "shmem_putmem: the local buffer for 8 bytes is NULL")
refuses(unbound-stream "shmemx_barrier_all_on_stream: no GPU is bound")
refuses(strided-overflow "shmem_iput64: .*overflow")
refuses(blocks-overflow "shmem_ibget64: .*overflow")
refuses(short-stride "shmem_ibput8: .*stride")
refuses(strided-past-heap "shmem_iput8: .* past the end of the host heap")
refuses(misaligned-atomic "shmem_long_atomic_add: .*is not aligned to")
refuses(misaligned-signal "shmem_signal_set: .*is not aligned to")
refuses(bad-comparison "shmem_long_test: .*is not a comparison")
refuses(signal-as-comparison "shmem_signal_wait_until: .*is not a comparison")
refuses(bad-signal "shmem_putmem_signal: .*is not a signal operation")
refuses(lock-not-held "shmem_clear_lock: .*does not hold")
refuses(bad-signal-op "shmemx_signal_op: 1 is not a signal operation")
refuses(misaligned-float "shmemx_double_atomic_add: .*is not aligned to its 8 bytes")
refuses(endless-wait "shmem_long_wait_until: no progress for 1 s .* holds 0 and should be == 1$"
        ENV SHMEM_TIMEOUT=1)
shmem_add_run(misuse.endless-wait.report PES 3 STATUS fails ENV SHMEM_TIMEOUT=1
              SAYS "^shmem: PEs 0-2 have waited 1 s in shmem_long_wait_until for a change"
              COMMAND host_misuse endless-wait)
foreach(ending return global-exit)
  shmem_add_run(misuse.beside-${ending} STATUS fails SAYS "shmem_long_g: PE -1" ENV SHMEM_DEBUG=1
                COMMAND host_misuse beside-${ending})
endforeach()
refuses(negative-wait "shmem_int_wait_until_all: .* at 0x[0-9a-f]+4, which holds -5 and should be < -7$"
        ENV SHMEM_TIMEOUT=0.5)
refuses(unsigned-wait "shmem_signal_wait_until: .* holds 0 and should be >= 18446744073709551615$"
        ENV SHMEM_TIMEOUT=0.5)
refuses(bad-team "shmem_team_my_pe: .*is not the handle of a live team")
refuses(destroyed-team "shmem_team_sync: .*is not the handle of a live team")
refuses(destroyed-context "shmem_ctx_putmem: .*is not the handle of a live context")
refuses(invalid-context "shmem_ctx_putmem: .*SHMEM_CTX_INVALID")
refuses(destroy-world "shmem_team_destroy: .*predefined")
refuses(destroy-default "shmem_ctx_destroy: .*predefined")
refuses(double-free "shmem_free: .*double free" PES 2)
refuses(free-foreign "shmem_free: .* is in no symmetric heap")
refuses(bad-alignment "shmem_align: alignment 48")
refuses(both-heaps "ask for both heaps")
refuses(device-heap "this needs a GPU, but" PES 2 ENV CUDA_VISIBLE_DEVICES=)
refuses(free-or-barrier "shmem_free: .*shmem_barrier_all|shmem_barrier_all: .*shmem_free" PES 2)
refuses(exit-or-barrier "exit: .*shmem_barrier_all|shmem_barrier_all: .*exit" PES 2)
refuses(sizes-differ "shmem_malloc: the size is (1000 here and 2000|2000 here and 1000)" PES 3)
refuses(one-grows "shmem_malloc: the size is .*104857600" PES 2)
refuses(teams-overlap "PE 1: shmem_team_split_strided: .* 1, 1 and 2 here.* with 0, 1 and 2" PES 3)
refuses(orders-differ "shmem_team_split_strided: .*(1, -1 and 2.*0, 1 and 2|0, 1 and 2.*1, -1 and 2)"
        PES 2)
refuses(blocks-differ "shmem_free: the block" PES 2)
refuses(settings-differ "SHMEM_PEER_GROUP differs" PES 2)
refuses(set-not-symmetric "shmem_int_sum_to_all: address 0x[0-9a-f]+ is not symmetric")
refuses(reduce-null "shmem_int_sum_reduce: .*buffer for 8 bytes is NULL")
refuses(reduce-overflow "shmem_int_sum_reduce: [0-9]+ elements of 4 bytes overflow")
refuses(reduce-counts-differ "shmem_int_sum_reduce: the size is (1 here and 2|2 here and 1)" PES 2)
refuses(element-too-large "shmemx_reduce: an element of 2049 bytes is not valid")
refuses(no-operator "shmemx_reduce: .*combine function is NULL")
refuses(negative-nreduce "shmem_int_sum_to_all: the element count is -1")
refuses(root-too-high "shmem_broadcastmem: PE 1 is out of range")
refuses(root-negative "shmemx_gatherv: PE -1 is out of range")
refuses(root-outside-set "shmem_broadcast64: PE 1 is out of range")
refuses(collect-null "shmem_collectmem: .*buffer for 8 bytes is NULL")
refuses(message-sizes-differ "shmemx_recv: .*8 .*12" PES 2)
refuses(both-send "is in shmemx_send, and makes no matching call" PES 2)
refuses(never-sent "makes no matching call|is in shmemx_recv instead" PES 2)
refuses(sends-of-threads "another thread is sending or receiving on this team" PES 2)
refuses(two-sends "shmemx_sendrecv: there are two sends to PE 0")
refuses(messages-overlap "shmemx_sendrecv: the buffers at .* overlap")
refuses(message-to-nobody "shmemx_send: PE 1 is out of range")
refuses(listed-twice "shmemx_team_create: .*twice" PES 2)
refuses(not-listed "shmemx_team_create: .*not" PES 2)
refuses(fcollect-counts-differ "shmem_fcollectmem: the size is (1 here and 2|2 here and 1)" PES 2)
refuses(roots-differ "shmem_broadcastmem: .*root.* here and" PES 2)
refuses(alltoall-past-heap "shmem_alltoallmem: .* past the end of the host heap")
refuses(alltoalls-stride "shmem_alltoallsmem: .*stride")
refuses(alltoallv-past-heap "shmemx_alltoallv: .* past the end of the host heap")
refuses(absent "no progress for 1 s .* the matching call of PE 0" PES 2 ENV SHMEM_TIMEOUT=1)
refuses(never-init "shmem_init: no progress .* reach start-up" PES 2 ENV SHMEM_TIMEOUT=1)
refuses(malformed-setting "SHMEM_HEAP_LIMIT=\"lots\" is not valid" ENV SHMEM_HEAP_LIMIT=lots)
refuses(reserve-too-much "cannot reserve .* SHMEM_SYMMETRIC_SIZE" ENV SHMEM_SYMMETRIC_SIZE=900t)
refuses(srun-without-pmix "no PMIx server answers.*srun --mpi=pmix" ENV SLURM_STEP_NUM_TASKS=4)
refuses(slurm-task "no PMIx server answers" ENV SLURM_NTASKS=4 SLURM_PROCID=2)
refuses(torchrun "such as torchrun" ENV RANK=1 WORLD_SIZE=2)
refuses(lost-server "no PMIx server answers" ENV PMIX_NAMESPACE=gone PMIX_RANK=1)
shmem_add_run(misuse.sizes-differ.tcp1 PES 2 COMMAND host_misuse sizes-differ STATUS fails
              SAYS "the size is [12]000 here and [12]000" ENV SHMEM_PEER_GROUP=1 UCX_TLS=tcp,self)
foreach(case sum own-type old-sum reduce-scatter broadcast fcollect collect old-collect alltoall
             alltoalls alltoallv scatter)
  refuses(overlap-${case} "dest 0x[0-9a-f]+ overlaps the source" PES 2)
endforeach()

# Whichever PE speaks, it names both calls.
function(mismatch odd usual one other)
  string(REPLACE ":" "-" name mismatch.${odd}.${usual})
  shmem_add_test(${name} COMMAND host_mismatch ${odd} ${usual} STATUS 1 ${ARGN} ENV SHMEM_TIMEOUT=0
                 SAYS "${one}.*: .*${other}|${other}.*: .*${one}")
endfunction()

set(sum shmem_long_sum_reduce)
set(old_sum shmem_long_sum_to_all)
set(spread PES 4 PATHS mapped tcp1)
set(pair PES 2 PATHS mapped)
mismatch(max:1 sum:1 shmem_long_max_reduce ${sum} ${spread})
mismatch(max:50000 sum:50000 shmem_long_max_reduce ${sum} PES 4 PATHS mapped tcp2)
mismatch(double:1 sum:1 shmem_double_sum_reduce ${sum} ${pair})
mismatch(sum:0 sum:1 ${sum} "size is .*${sum}" ${spread})
mismatch(sum:50000 sum:1 ${sum} "size is .*${sum}" ${spread})
mismatch(moved-old:1 sum-old:1 ${old_sum} "${old_sum} on PE . has other symmetric buffers" ${pair})
mismatch(scan:50001 scan:50000 inscan "size is .*inscan" PES 4 PATHS tcp1)
mismatch(from1:1 from0:1 broadcast "root.*broadcast" ${spread})
mismatch(from0:0 from0:1 broadcast "size is .*broadcast" ${spread})
mismatch(fcollect:0 fcollect:1 fcollect "size is .*fcollect" ${pair})
mismatch(barrier sum:1 shmem_barrier_all ${sum} ${spread})
mismatch(barrier sum-team:1 shmem_barrier_all ${sum} ${spread})
mismatch(finalize sum:1 shmem_finalize ${sum} ${pair})
mismatch(finalize sum-team:1 shmem_finalize ${sum} ${spread})
mismatch(max-old:1 sum-old:1 shmem_long_max_to_all ${old_sum} ${spread})
mismatch(sum-old:0 sum-old:1 ${old_sum} "size is .*${old_sum}" ${pair})
mismatch(from1-old:1 from0-old:1 broadcast64 "root.*broadcast64" ${pair})
mismatch(barrier-old sum-old:1 shmem_barrier ${old_sum} ${pair})
mismatch(barrier sum-old:1 shmem_barrier_all ${old_sum} ${spread})
mismatch(apart-old sum-old:1 shmem_barrier ${old_sum} ${spread})
mismatch(sync sum-old:1 shmem_sync_all ${old_sum} ${pair})
mismatch(sync-team2 sum-team:1 shmem_team_sync ${sum} PES 5 PATHS mapped tcp2)
mismatch(finalize sum-old:1 shmem_finalize ${old_sum} ${pair})

set(deserted "PE 1: .*shmem_long_wait_until: all other PEs are in shmem_finalize")
shmem_add_test(patience.deserted COMMAND host_patience deserted STATUS fails ONCE SAYS ${deserted}
               ENV SHMEM_TIMEOUT=0 PES 3 PATHS mapped tcp1)
set(slow_to_end ${CMAKE_CURRENT_SOURCE_DIR}/slow-to-end $<TARGET_FILE:host_patience>)
shmem_add_test(patience.lost COMMAND ${slow_to_end} lost STATUS fails ONCE SAYS "PE 1: shmem_long_p"
               PES 6 PATHS tcp1)
shmem_add_test(patience.bad-setting COMMAND ${slow_to_end} lost ENV SHMEM_HEAP_LIMIT=lots
               STATUS fails ONCE SAYS "PE 0: shmem_init: SHMEM_HEAP_LIMIT" PES 3 PATHS mapped)
shmem_add_run(patience.one-bad-setting ENV SHMEM_TIMEOUT=4.8 STATUS fails ONCE
              SAYS "PE 1: shmem_init: SHMEM_HEAP_LIMIT"
              COMMAND oshrun -n 2 sh -c [[SHMEM_HEAP_LIMIT=$((1 - PMIX_RANK))g "$0" lost]]
                      $<TARGET_FILE:host_patience>)
shmem_add_test(patience.helped COMMAND host_patience helped ONCE SAYS ${deserted} PES 2 PATHS mapped)
shmem_add_test(patience.crosswise COMMAND host_patience crosswise PES 2 PATHS mapped
               SAYS "hangs unless another thread makes the missing call" ENV SHMEM_TIMEOUT=20)
shmem_add_test(patience.at-exit COMMAND host_patience at-exit PES 2 PATHS mapped)
shmem_add_test(patience.gradual COMMAND host_patience gradual ENV SHMEM_TIMEOUT=2 PES 2 PATHS mapped)
shmem_add_test(patience.suspended COMMAND host_patience suspended ENV SHMEM_TIMEOUT=2.5
               PES 2 PATHS mapped)
shmem_add_test(patience.traffic COMMAND host_patience traffic STATUS fails ENV SHMEM_TIMEOUT=2
               SAYS "PE 0: shmem_quiet: no progress for 2 s .* of PE 1" PES 3 PATHS tcp1)

# Without a build id, the files themselves are compared.
foreach(id sha1 none)
  foreach(which ONE OTHER)
    shmem_test_program(host_programs_${id}_${which} programs.c)
    target_compile_definitions(host_programs_${id}_${which} PRIVATE ${which})
    target_link_options(host_programs_${id}_${which} PRIVATE LINKER:--build-id=${id})
  endforeach()
endforeach()
foreach(case sha1:put sha1:fetch sha1:barrier none:put)
  string(REPLACE ":" ";" case ${case})
  list(POP_FRONT case id use)
  shmem_add_run(programs.${id}.${use} PES 1 STATUS fails ONCE SAYS "PE . runs another executable"
                COMMAND host_programs_${id}_ONE ${use} :
                        -n 1 $<TARGET_FILE:host_programs_${id}_OTHER> ${use})
endforeach()

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/only-tcp/ucx.conf "UCX_TLS=tcp,self\n")
shmem_add_run(ports.configured PES 2 COMMAND host_ports
              ENV UCX_CONFIG_DIR=${CMAKE_CURRENT_BINARY_DIR}/only-tcp UCX_WARN_UNUSED_ENV_VARS=n)

shmem_test_program(host_no_wakeup no_wakeup.c)
set_target_properties(host_no_wakeup PROPERTIES ENABLE_EXPORTS ON)
shmem_add_test(no-wakeup COMMAND host_no_wakeup PES 2 PATHS tcp1)

add_executable(host_growth growth.c $<TARGET_OBJECTS:shmem_wrappers>)
target_include_directories(host_growth PRIVATE ..)
target_link_libraries(host_growth PRIVATE shmem_core)
target_link_options(host_growth PRIVATE LINKER:--wrap=shmemi_modex_domain
                    LINKER:--wrap=shmemi_modex_address)
set(on_host ENV SHMEM_DEFAULT_HEAP=host CAUSEWAY_MPS=off)
shmem_add_test(growth.sum COMMAND host_growth sum ${on_host} PES 7 PATHS tcp3)
shmem_add_test(growth.end COMMAND host_growth end ${on_host} STATUS 7 PES 16 PATHS shm1)
shmem_add_test(growth.unsent COMMAND host_growth unsent ${on_host} PES 12 PATHS shm1)
