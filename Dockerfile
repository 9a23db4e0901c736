FROM python:3.11-slim

WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY graph_store graph_store
COPY kg_explain kg_explain
COPY perturb perturb
COPY viz viz
# The CPU build of torch is several gigabytes smaller. For a GPU: --build-arg TORCH_BACKEND=cu128
ARG TORCH_BACKEND=cpu
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --torch-backend "$TORCH_BACKEND" .

# Compose may run it as any user. A named volume takes its mode from the folder that it covers.
RUN useradd --uid 1000 app && install -d -m 1777 /home/app /home/app/.cache
ENV HOME=/home/app USER=app
USER app
WORKDIR /graphs
ENTRYPOINT ["kg-explain"]
CMD ["--help"]
