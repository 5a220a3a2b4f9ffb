# docker compose -f docker-compose.yml -f docker/compose.demo.yml up
# A project of its own, so that simulated maps never reach the real volumes.
name: tecast-demo
services:
  worker:
    environment:
      TECAST_ARCHIVE: simulated
      TECAST_INDICES: simulated
      TECAST_REALTIME: simulated
