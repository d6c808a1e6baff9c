FROM python:3.11-slim-trixie AS build
RUN pip install --no-cache-dir uv
COPY . /source
RUN uv venv /opt/broomline \
    && uv pip install --python /opt/broomline/bin/python --no-cache --compile-bytecode \
        --constraint /source/constraints.txt "/source[postgres,s3]"

FROM python:3.11-slim-trixie
# Backups need a pg_dump as new as the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home broomline \
    && install --directory --owner broomline --mode 700 /data /backups
COPY --from=build /opt/broomline /opt/broomline
ENV PATH=/opt/broomline/bin:$PATH BROOMLINE_DATA=/data NUMBA_CACHE_DIR=/data/numba-cache PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/broomline
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["broomline"]
CMD ["serve", "--host", "0.0.0.0"]
