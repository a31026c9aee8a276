FROM python:3.11-slim-bookworm

# Charts are drawn on the server, which needs a Chinese font for that.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 policyhub \
    && install -d -m 700 -o policyhub /data

# The libraries are a layer of their own, which a change of the code leaves alone.
COPY constraints.txt /source/
RUN pip install --no-cache-dir --constraint /source/constraints.txt torch==2.13.0 transformers
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[neural]"

USER policyhub
ENV POLICYHUB_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
VOLUME /data
WORKDIR /data
EXPOSE 8000
CMD ["policyhub", "serve", "--host", "0.0.0.0"]
