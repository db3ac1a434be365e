# From the bottom up.
target_sources(shmem_base PRIVATE
  ucx/signals.c ucx/mute.c ucx/variables.c ucx/hca.c ucx/cards.c ucx/pinning.c ucx/keys.c ucx/ep.c
  ucx/registry.c ucx/trial.c ucx/message.c ucx/landing.c ucx/direct.c ucx/outbound.c ucx/apply.c
  ucx/inbound.c ucx/channel.c ucx/notes.c ucx/devices.c ucx/context.c)
