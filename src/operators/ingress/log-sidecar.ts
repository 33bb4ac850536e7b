/** The container `logs`, which prints the access log that the router sends to a socket in a shared folder. */
import { LOG_SOCKET } from './environment.ts';
import type { Shard } from './shard.ts';

/** The router cuts each line to the length that the spec asks for. */
const CONFIG = `global
  nbthread 1
  maxconn 16
  tune.bufsize 65536
log-forward access
  dgram-bind unix@${LOG_SOCKET}
  log stdout len 65535 format raw local1
`;

/** Both containers are told to stop at once, and the router serves on for a while. Its stats port closes last. */
const OUTLAST_ROUTER = `(function poll() {
  const socket = require('net').connect(process.argv[1], process.env.POD_IP);
  socket.on('connect', () => { socket.destroy(); setTimeout(poll, 1000); }).on('error', () => {});
})()`;

export function hasLogSidecar({ spec }: Shard): boolean {
  return spec.logging?.access?.destination.type === 'Container';
}

export function logSidecar({ ports }: Shard, podIp: object): object {
  return {
    name: 'logs',
    // As a container's first process HAProxy heeds SIGTERM only with -W. The umask opens the socket to any user in the pod.
    command: ['sh', '-c', `umask 0; exec haproxy -W -db -f /dev/stdin <<'END'\n${CONFIG}END\n`],
    env: [podIp],
    resources: { requests: { cpu: '10m', memory: '32Mi' } },
    lifecycle: { preStop: { exec: { command: ['node', '-e', OUTLAST_ROUTER, String(ports.stats)] } } },
  };
}
