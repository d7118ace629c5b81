FROM python:3.11-slim
WORKDIR /src
COPY requirements.lock ./
RUN pip install --no-cache-dir -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY app app
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --create-home --home-dir /data firstcall
USER firstcall
WORKDIR /data
ENV FIRSTCALL_DATA_DIR=/data
EXPOSE 8000
ENTRYPOINT ["firstcall"]
CMD ["serve", "--host", "0.0.0.0"]
