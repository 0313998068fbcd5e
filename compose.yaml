services:
  tfsession:
    build: .
    ports:
      # Docker takes an IP address here, and no name such as localhost.
      - "${TFSESSION_HOST:-127.0.0.1}:${TFSESSION_PORT:-8000}:8000"
    environment:
      TFSESSION_WORKERS: ${TFSESSION_WORKERS:-1}
      TFSESSION_ROOT_PATH: ${TFSESSION_ROOT_PATH:-}
      # A proxy on the host arrives from the gateway of Docker's network, not from 127.0.0.1.
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.16.0.0/12}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as u; u.build_opener(u.ProxyHandler({})).open("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 5s
      start_period: 10s
