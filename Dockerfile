FROM python:3.12-slim
COPY pyproject.toml README.md /source/
COPY confoundry /source/confoundry
RUN pip install --no-cache-dir /source
WORKDIR /workspace
CMD ["confoundry", "refresh"]
