FROM python:3.11-slim-bookworm

WORKDIR /app
COPY . .
RUN pip install --no-cache-dir -r requirements.txt \
    && rm -rf node_modules /root/.npm \
    && useradd --create-home --uid 10001 readerstudy \
    && install -d -o readerstudy -m 700 /data

USER readerstudy
ENV READERSTUDY_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["readerstudy"]
CMD ["serve", "--host", "0.0.0.0"]
