# From the bottom up.
target_sources(shmem_base PRIVATE
  ucx/signals.c ucx/hca.c ucx/ep.c ucx/registry.c ucx/message.c ucx/landing.c ucx/direct.c
  ucx/outbound.c ucx/apply.c ucx/inbound.c ucx/channel.c ucx/context.c)
