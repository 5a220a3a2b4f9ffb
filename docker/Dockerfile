FROM python:3.11.13-slim-bookworm AS build
ARG GPU=0
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/tecast/bin:$PATH
WORKDIR /source
COPY pyproject.toml README.md LICENSE docker/use_gpu_runtime.py ./
COPY migrations migrations
COPY model model
COPY service service
# The GPU runtime brings its own CUDA and cuDNN as wheels, so one base image serves both.
RUN python -m venv /opt/tecast \
    && pip install . \
    && if [ "$GPU" = 1 ]; then python use_gpu_runtime.py; fi

FROM python:3.11.13-slim-bookworm
RUN useradd --uid 10001 --create-home tecast
COPY --from=build /opt/tecast /opt/tecast
ENV PATH=/opt/tecast/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/tecast
EXPOSE 8000
ENTRYPOINT ["tecast"]
CMD ["serve", "--host", "0.0.0.0"]
