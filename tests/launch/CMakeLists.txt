set(here ${CMAKE_CURRENT_SOURCE_DIR})

function(steps_program name)
  shmem_test_program(${name} steps.c)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

function(launch_test name)
  shmem_add_run(launch.${name} PES 2 COMMAND launch_steps ${ARGN})
endfunction()

steps_program(launch_steps)
set(steps $<TARGET_FILE:launch_steps>)
set(slow TEST_SLOW_GOODBYE=1)
set(alone "warning: .* runs alone")

launch_test(exit-after-finalize job end first-vanishes save SAYS "results saved")
launch_test(many-cycles cycles first-vanishes done SAYS "^done")
launch_test(exit-in-second-init job end job first-vanishes barrier
            STATUS fails SAYS "PE 0 has ended without finalizing")
launch_test(slow-goodbye job end job end job end job ENV ${slow})
launch_test(lingering job end lingers job end lingers)
launch_test(helper job helper barrier end job SAYS "${alone}" ONCE)
launch_test(helpers job failing-helper barrier end helper forked-helper job SAYS "${alone}")
launch_test(late-helper job end late-helper SAYS "^done")
shmem_add_run(launch.wrapper PES 2 COMMAND ${here}/one-after-another ${steps})

foreach(case launcher-killed library-alone keys suspended)
  shmem_add_run(launch.${case} COMMAND ${here}/endings ${steps} ${case})
endforeach()
shmem_add_run(launch.search-paths COMMAND ${here}/search-paths)
shmem_add_run(launch.ports COMMAND ${here}/ports)

if(MPI_C_FOUND)
  steps_program(launch_mpi_steps)
  target_compile_definitions(launch_mpi_steps PRIVATE WITH_MPI)
  target_link_libraries(launch_mpi_steps PRIVATE MPI::MPI_C)
  # MPI stays off the network, and does not free all that it allocates.
  shmem_add_run(launch.mpi-in-between PES 2
                COMMAND launch_mpi_steps job end job end mpi job end job end end-mpi job end
                ENV ${slow} ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=^tcp,ofi,openib)
endif()
