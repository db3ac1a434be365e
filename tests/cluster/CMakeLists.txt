shmem_test_program(cluster_nodes nodes.c)
shmem_test_program(cluster_victim victim.c)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(nodes ${here}/two-nodes)
set(slurm ${nodes} ${here}/slurm)
set(over_nodes oshrun --host node1:2,node2:2 -n 4)
set(srun srun --mpi=pmix --kill-on-bad-exit -N 2 -n 4)

# One start of Slurm serves a whole script.
set(programs ${PROJECT_BINARY_DIR}/tests/host ${PROJECT_BINARY_DIR}/libexec/shmem)
if(SHMEM_PERFTEST)
  shmem_add_run(tools.cluster.core COMMAND ${nodes} ${here}/core ${programs} ${over_nodes})
  shmem_add_run(tools.slurm.core COMMAND ${slurm} ${here}/core ${programs} ${srun})
endif()
shmem_add_run(tools.cluster.hosts COMMAND ${nodes} ${here}/hosts $<TARGET_FILE:cluster_nodes>)
shmem_add_run(tools.slurm.hosts COMMAND ${slurm} salloc -N 2 -n 4
                                        ${here}/hosts $<TARGET_FILE:cluster_nodes>)
shmem_add_run(tools.cluster.own-launcher
              COMMAND ${nodes} ${here}/own-launcher ${PROJECT_SOURCE_DIR}/tests/launch/search-paths)

set(again $<TARGET_FILE:launch_steps> job end job helper end job end first-vanishes done)
shmem_add_run(tools.cluster.again SAYS "^done" ENV TEST_SLOW_GOODBYE=1
              COMMAND ${nodes} ${over_nodes} ${again})
shmem_add_run(tools.slurm.again SAYS "^done" COMMAND ${slurm} ${srun} ${again})
shmem_add_run(tools.slurm.late-get SAYS "got it late" QUIET
              COMMAND ${slurm} ${srun} $<TARGET_FILE:host_lifecycle> late-get)
shmem_add_run(tools.slurm.slow-handler STATUS 9 SAYS "the handler has finished"
              COMMAND ${slurm} ${srun} $<TARGET_FILE:host_global_exit> slow-handler 9)
shmem_add_run(tools.slurm.suspended
              COMMAND ${slurm} salloc -N 2 -n 2 ${PROJECT_SOURCE_DIR}/tests/launch/endings
                      $<TARGET_FILE:launch_steps> suspended)
shmem_add_run(tools.slurm.check SAYS "^Passed:" COMMAND ${slurm} ${srun} shmem-check --seconds 2)
shmem_add_run(tools.slurm.without-pmix STATUS fails SAYS "no PMIx server answers.*srun --mpi=pmix"
              COMMAND ${slurm} srun --mpi=none -N 2 -n 4 $<TARGET_FILE:cluster_nodes>)

set(failure ${here}/failure $<TARGET_FILE:cluster_victim>)
function(fails_over_nodes case says)
  shmem_add_run(tools.failure.${case} COMMAND ${nodes} ${failure} ${case} "${says}" ${over_nodes}
                ${ARGN})
endfunction()

foreach(case killed-connecting killed-in-init killed-in-barrier killed-at-work exit-1 _exit-0 ctrl-c
             terminated oshrun-killed daemon-killed cut-and-ctrl-c)
  fails_over_nodes(${case} "^victim: ")
endforeach()
shmem_add_run(tools.failure.killed-connecting.one-node
              COMMAND ${nodes} ${failure} killed-connecting "^victim: " oshrun -n 4)
fails_over_nodes(exit-0 "exit: .*shmem_barrier_all|shmem_barrier_all: .*exit")
fails_over_nodes(absent "all PEs to reach start-up" ENV SHMEM_TIMEOUT=1)
# The PEs report it before the launcher gives up. When busy, its daemons send into the broken link.
set(report "waited .* unreachable")
fails_over_nodes(cut-link ${report} ENV SHMEM_TIMEOUT=2)
shmem_add_run(tools.failure.cut-link.busy ENV SHMEM_TIMEOUT=2
              COMMAND ${nodes} ${failure} cut-link ${report} ${over_nodes} -x TEST_CHATTY=1)

foreach(case killed-at-work ctrl-c)
  shmem_add_run(tools.failure.slurm.${case}
                COMMAND ${slurm} ${failure} ${case} "^victim: " salloc -N 2 -n 4 oshrun -n 4)
endforeach()

shmem_add_run(tools.failure.slurm.cut-link ALONE ENV SHMEM_TIMEOUT=1
              COMMAND ${slurm} ${failure} cut-link "no progress for 1 s" ${srun})

# These leave no MPS daemon either.
if(SHMEM_HAVE_CUDA)
  foreach(case killed-at-work ctrl-c oshrun-killed)
    shmem_add_run(gpu.failure.${case} GPU COMMAND ${failure} ${case} "^victim: " oshrun -n 4
                  ENV SHMEM_DEFAULT_HEAP=device)
  endforeach()
endif()
