target_sources(shmem_base PRIVATE
  callbacks.c
  mpi.c
  pmix/connection.c
  pmix/identity.c
  pmix/linger.c
  pmix/name.c
  pmix/neighbours.c
  pmix/pmix.c
  uniqueid/gate.c
  uniqueid/interface.c
  uniqueid/join.c
  uniqueid/lifeline.c
  uniqueid/rendezvous.c
  uniqueid/socket.c)
