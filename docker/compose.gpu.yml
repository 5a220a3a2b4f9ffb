# docker compose -f docker-compose.yml -f docker/compose.gpu.yml up --build
# Needs the NVIDIA Container Toolkit and a driver for CUDA 13.
services:
  worker:
    build:
      args: { GPU: "1" }
    environment:
      TECAST_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
