# The grader for macOS and Windows, and the image for PrairieLearn. See docs/security.md.
#   docker build -f Containerfile -t fitgrade .
#   docker run --rm -v "$PWD:/course" fitgrade fitgrade grade hw1 hand-ins
FROM docker.io/library/python:3.13-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

# Packages that an assignment's `allow` may list, besides NumPy.
ARG PACKAGES="scipy pandas scikit-learn"

COPY . /tmp/fitgrade
# The base image has no compiled standard library, and workers cannot cache one.
RUN pip install --no-cache-dir /tmp/fitgrade $PACKAGES \
    && rm -rf /tmp/fitgrade \
    && python -m compileall -q -x '/(site-packages|test)/' /usr/local/lib/python3.13

# The grader stays root, so that it can confine workers on a kernel without Landlock.
WORKDIR /course
CMD ["fitgrade"]
