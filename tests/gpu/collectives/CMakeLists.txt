shmem_test_program(gpu_collectives cases.cu in_kernels.cu users_type.cu)
shmem_test_program(gpu_collectives_rdc cases.cu in_kernels.cu users_type.cu)
set_target_properties(gpu_collectives_rdc PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
# Without optimisation some helpers stay out of line, where launch bounds do not reach them.
target_compile_options(gpu_collectives_rdc PRIVATE -maxrregcount=64)
shmem_add_test(gpu.collectives.rdc GPU PES 3 PATHS mapped tcp1 ENV SHMEM_TIMEOUT=10
               COMMAND gpu_collectives_rdc kernels types algorithms)

# A job's start costs more than most cases, so each job runs several. "algorithms" comes last, since
# it leaves one forced.
function(collective_test pes path)
  shmem_add_test(gpu.collectives GPU PES ${pes} PATHS ${path} ENV SHMEM_TIMEOUT=10
                 COMMAND gpu_collectives streams kernels buffers scopes ${ARGN})
endfunction()

set(graphs small-dest wide-graph)
set(overlaps two-streams beside-host)
collective_test(2 mapped many-rounds roots ${graphs} ${overlaps} algorithms)
collective_test(3 mapped late late-and-large roots types teams ${graphs} algorithms)
collective_test(4 mapped roots teams small-graph ${graphs} ${overlaps} algorithms)
collective_test(8 mapped late-and-large roots ${graphs} algorithms)
collective_test(2 tcp1 types small-graph ${overlaps} algorithms)
collective_test(3 tcp1 roots teams ${graphs} algorithms)
collective_test(3 tcp2 roots ${graphs} ${overlaps})
collective_test(4 tcp1 algorithms)
collective_test(4 tcp2 roots teams algorithms)
collective_test(8 tcp2 algorithms)
# If the AMO queue's first helper starts amid the large reductions, about half of such jobs hang.
foreach(job 1 2 3 4)
  shmem_add_test(gpu.collectives.first-helper-${job} GPU ALONE PES 8 PATHS tcp2
                 COMMAND gpu_collectives streams ENV SHMEM_TIMEOUT=10 CUDA_DEVICE_MAX_CONNECTIONS=2)
endforeach()

shmem_add_run(gpu.collectives.as-if-linked GPU PES 4 COMMAND gpu_collectives streams buffers
              ENV SHMEM_TIMEOUT=10 ${AS_IF_LINKED})
shmem_add_run(gpu.collectives.no-mps GPU PES 4 COMMAND gpu_collectives few ENV CAUSEWAY_MPS=off)
shmem_add_run(gpu.collectives.full-gpu GPU PES 2 COMMAND gpu_collectives full-gpu ENV SHMEM_TIMEOUT=10)
# Only without MPS does a reduction between nodes have several blocks on a shared GPU.
shmem_add_test(gpu.collectives.no-mps GPU PES 2 PATHS tcp1 COMMAND gpu_collectives few ENV CAUSEWAY_MPS=off)
shmem_add_test(gpu.collectives.no-mps GPU PES 4 PATHS tcp2 COMMAND gpu_collectives few ENV CAUSEWAY_MPS=off)
shmem_add_test(gpu.collectives.crowded-gpu GPU ALONE PES 4 PATHS mapped tcp2 ENV SHMEM_TIMEOUT=10
               COMMAND gpu_collectives crowded-gpu)

function(collective_refuses case message)
  shmem_add_run(gpu.collectives.misuse.${case} GPU STATUS fails ONCE SAYS "${message}"
                COMMAND gpu_collectives ${case})
endfunction()

collective_refuses(host-heap-in-kernel "shmemx_broadcastmem_block .GPU .*device heap")
collective_refuses(root-on-stream "shmemx_broadcastmem_on_stream: .* 1 is out of range")
collective_refuses(root-in-kernel "shmemx_broadcastmem_block .GPU .* 1 is out of range")
collective_refuses(overlap-in-kernel "reduce_scatter .GPU .*overlaps the source")
collective_refuses(no-status "GPU block .*: .*9 .*8")

shmem_test_program(gpu_frameworks frameworks.cu)
function(framework_test pes)
  shmem_add_test(gpu.frameworks GPU PES ${pes} PATHS ${ARGN} ENV SHMEM_TIMEOUT=10
                 COMMAND gpu_frameworks same-bits scaled halves messages dependent rmsnorm epilogue
                         large)
endfunction()
framework_test(2 mapped)
framework_test(3 mapped tcp1)
framework_test(4 mapped tcp2)
framework_test(5 tcp2 tcp3)
framework_test(8 mapped)
shmem_add_run(gpu.frameworks.unequal-gpus GPU ALONE PES 3
              COMMAND gpu_frameworks same-bits messages dependent rmsnorm
              ENV SHMEM_TIMEOUT=10 TEST_UNEQUAL_GPUS=1 ${AS_IF_LINKED})

shmem_test_program(gpu_hazards hazards.cu)
shmem_add_test(gpu.hazards GPU COMMAND gpu_hazards ENV SHMEM_TIMEOUT=10 PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.hazards GPU COMMAND gpu_hazards ENV SHMEM_TIMEOUT=10 PES 3 PATHS mapped tcp2)

function(hazard_refuses case message)
  shmem_add_test(gpu.hazards.${case} GPU STATUS fails SAYS "${message}" COMMAND gpu_hazards ${case}
                 ENV SHMEM_TIMEOUT=10 PES 2 PATHS mapped ${ARGN})
endfunction()

set(differs "PE . is in another collective of this team")
set(busy "another collective of this team is running on this PE")
hazard_refuses(operator-in-kernel "reduce_block .GPU .*${differs}" tcp1)
hazard_refuses(operator-large-on-stream "${differs}" tcp1)
hazard_refuses(root-in-kernel "${differs}")
hazard_refuses(count-on-stream "${differs}")
shmem_add_run(gpu.hazards.synced-on-stream GPU PES 3 STATUS fails SAYS "${differs}"
              COMMAND gpu_hazards synced-on-stream ENV SHMEM_TIMEOUT=10)
hazard_refuses(kind-in-kernel "${differs}")
hazard_refuses(blocks "barrier_all_block .GPU .*${busy}")
hazard_refuses(empty-in-kernel "${differs}")
hazard_refuses(empty-on-stream "${differs}")
hazard_refuses(graphs "${differs}")
hazard_refuses(type-of-rows "${differs}")
hazard_refuses(busy "sum_reduce_block .GPU .*${busy}")
hazard_refuses(busy-barrier "barrier_all_block .GPU .*${busy}" tcp1)
hazard_refuses(overlap-sum-in-kernel "overlaps the source")
hazard_refuses(overlap-in-kernel "overlaps the source")
hazard_refuses(overlap-uneven-on-stream "overlaps the source")
hazard_refuses(deserted "all other PEs are in shmem_finalize .* a kernel or stream call")
