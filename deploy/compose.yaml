# Two nodes on PostgreSQL, behind nginx at https://$COUNTERSIGN_HOST/assistant/. See docs/deploying.md.
name: countersign

x-node: &node
  build: ..
  command:
    - serve
    - --listen=:8080
    - --data=/data
    - --key-file=/key/key
    - --public-url=https://${COUNTERSIGN_HOST:?set it in deploy/.env}/assistant
    - --trusted-proxy=172.30.80.2
    - --metrics-listen=:9090
    - --log-format=json
  environment:
    COUNTERSIGN_DATABASE: postgres://countersign@database/countersign?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
  depends_on:
    database:
      condition: service_healthy
  read_only: true
  tmpfs: ['/tmp:mode=1777']
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  stop_grace_period: 60s
  restart: unless-stopped

services:
  node1:
    <<: *node
    volumes: ['node1:/data', 'key:/key']
    networks:
      default:
        ipv4_address: 172.30.80.11
  node2:
    <<: *node
    volumes: ['node2:/data', 'key:/key']
    networks:
      default:
        ipv4_address: 172.30.80.12

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=countersign]
      interval: 2s
      retries: 30
    volumes: ['database:/var/lib/postgresql/data']
    restart: unless-stopped

  proxy:
    image: nginx:stable
    ports: ['443:443']
    volumes:
      - ./nginx/site.conf:/etc/nginx/conf.d/default.conf:ro
      - ./nginx/countersign.conf:/etc/nginx/countersign.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks:
      default:
        ipv4_address: 172.30.80.2
    restart: unless-stopped

# Fixed addresses let the nodes trust the proxy alone, and let nginx start while a node is down.
networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          ip_range: 172.30.80.128/25

volumes:
  database:
  key:
  node1:
  node2:
