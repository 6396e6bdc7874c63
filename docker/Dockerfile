FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --system --create-home --uid 10001 banksman
USER banksman
WORKDIR /home/banksman
ENV BANKSMAN_HOST=0.0.0.0 BANKSMAN_LOG_FORMAT=json PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["banksman"]
CMD ["serve"]
