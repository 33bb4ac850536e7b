// Requests a second, from wrk and h2load. A run with a failed request is an error.
const CONNECTIONS = 64;

/** A request for each host in turn, with a path that is never the same. `cookies` has one for each host, or none. */
export function wrkScript(hosts, cookies = []) {
  const heads = hosts.map(
    (host, n) => ` HTTP/1.1\r\nHost: ${host}\r\n${cookies[n] ? `Cookie: ${cookies[n]}\r\n` : ''}\r\n`,
  );
  return `local heads = { ${heads.map((head) => JSON.stringify(head)).join(',\n')} }
local n = 0
request = function()
  n = n + 1
  return "GET /items/" .. n .. heads[n % #heads + 1]
end
`;
}

export async function wrk(host, script, url, seconds) {
  const { stdout } = await host.run(['wrk', '-t1', `-c${CONNECTIONS}`, `-d${seconds}s`, '-s', script, url]);
  if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(`requests to ${url} failed:\n${stdout}`);
  return Number(/Requests\/sec: +([\d.]+)/.exec(stdout)[1]);
}

/** Unary calls with an empty message, 8 at a time on each of 8 connections. */
export async function grpcLoad(host, authority, port, seconds) {
  const message = host.write('empty.grpc', Buffer.alloc(5));
  const { stdout } = await host.run([
    ...['h2load', '-c8', '-m8', `-D${seconds}`, `--data=${message}`, `--connect-to=127.0.0.1:${port}`],
    ...['-H', 'content-type: application/grpc', '-H', 'te: trailers', `https://${authority}/bench.Echo/Call`],
  ]);
  if (!/ 0 failed, 0 errored/.test(stdout) || !stdout.includes('protocol: h2')) {
    throw new Error(`calls to ${authority} failed:\n${stdout}`);
  }
  return Number(/([\d.]+) req\/s/.exec(stdout)[1]);
}
