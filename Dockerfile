# Any Debian image with Python 3.15 or newer and its venv module will do.
ARG BASE=docker.io/library/python:3.15-slim-trixie

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1
WORKDIR /src
# The libraries come first, so that a change to the code does not fetch them again.
COPY pyproject.toml constraints.txt ./
RUN python3 -m venv /opt/alsobought \
 && python3 -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
 && /opt/alsobought/bin/pip install --quiet --only-binary :all: --constraint constraints.txt --requirement requirements.txt \
 && find /opt/alsobought/lib/*/site-packages/scipy /opt/alsobought/lib/*/site-packages/numba -name tests -prune -exec rm -r {} +
COPY . .
RUN /opt/alsobought/bin/pip install --quiet --no-deps . \
 && /opt/alsobought/bin/pip uninstall --quiet --yes pip

FROM ${BASE}
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin alsobought \
 && install -d -o alsobought -g alsobought -m 700 /data
COPY --from=build /opt/alsobought /opt/alsobought
# A container's output is kept in a log, so no key is printed there.
# Numba must be able to write to its cache even to read it.
ENV PATH=/opt/alsobought/bin:$PATH \
    ALSOBOUGHT_DATA_DIR=/data \
    ALSOBOUGHT_FIRST_KEY=false \
    NUMBA_CACHE_DIR=/data/compiled \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["alsobought"]
CMD ["serve", "--host", "0.0.0.0"]
