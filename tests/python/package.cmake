# The package's own calls, and the PyTorch backend's.
set(over_tcp SHMEM_PEER_GROUP=1 UCX_TLS=tcp,self)
foreach(name arrays teams)
  python_test(${name}.alone SCRIPT ${name}.py ENV CUDA_VISIBLE_DEVICES=)
  python_test(${name}.mapped SCRIPT ${name}.py PES 3 ENV CUDA_VISIBLE_DEVICES=)
  python_test(${name}.tcp SCRIPT ${name}.py PES 2 ENV CUDA_VISIBLE_DEVICES= ${over_tcp})
  python_test(gpu.${name}.mapped SCRIPT ${name}.py GPU PES 3)
  python_test(gpu.${name}.tcp SCRIPT ${name}.py GPU PES 2 ENV ${over_tcp})
endforeach()

python_test(backend SCRIPT backend.py RANKS 3 ENV SHMEM_PEER_GROUP=2 UCX_TLS=tcp,self)
python_test(gpu.backend.mapped SCRIPT backend.py GPU RANKS 3)
python_test(gpu.backend.tcp SCRIPT backend.py GPU RANKS 2 ENV ${over_tcp})

python_test(start.unique-id SCRIPT starts.py ARGS unique_id)
python_test(start.communicator SCRIPT starts.py ARGS communicator PES 3)
python_test(start.torchrun SCRIPT starts.py ARGS torchrun RANKS 2)
set(cluster ${PROJECT_SOURCE_DIR}/tests/cluster)
shmem_add_run(python.start.srun
              COMMAND ${cluster}/two-nodes ${cluster}/slurm srun --mpi=pmix -N 2 -n 2
                      ${SHMEM_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/starts.py process_group
              ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/python CAUSEWAY_PREFIX=${PROJECT_BINARY_DIR})

set(interrupted SCRIPT endings.py ARGS interrupted_wait STATUS 130 SAYS ^KeyboardInterrupt)
set(late SCRIPT endings.py ARGS timeout PES 2 STATUS fails
         SAYS "PE 0: broadcast of process group .* timeout of 2 s")
python_test(end.interrupted ${interrupted})
python_test(gpu.end.interrupted ${interrupted} GPU)
python_test(end.caught-interrupt SCRIPT endings.py ARGS caught_interrupt PES 2 SAYS ^caught)
python_test(end.exception SCRIPT endings.py ARGS exception PES 2 STATUS fails SAYS "the cause")
python_test(end.timeout ${late})
python_test(gpu.end.timeout ${late} GPU)
python_test(gpu.end.uneven SCRIPT endings.py ARGS uneven_end GPU PES 2 STATUS fails
            SAYS "PE 0: all_reduce of process group .* timeout of 4 s")

set(survives ENV SHMEM_ON_FAILURE=return)
python_test(failures SCRIPT failures.py RANKS 2 ${survives} SAYS "all_reduce .* timeout of 1 s")
python_test(gpu.failures SCRIPT failures.py GPU RANKS 2 ${survives})
