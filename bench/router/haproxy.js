// A HAProxy with a configuration of the benchmark's own.
import { DIE_WITH_PARENT } from '../host.js';

export async function startHaproxy(host, globals, sections, port) {
  const timeouts = ['connect 5s', 'client 300s', 'server 30s'].map((each) => `timeout ${each}`);
  const config = ['global', ...globals, 'defaults', 'mode http', ...timeouts, ...sections, ''].join('\n');
  const file = host.write(`haproxy-${port}.cfg`, config);
  const child = host.start([...DIE_WITH_PARENT, process.env.FAIRLEAD_HAPROXY || 'haproxy', '-db', '-q', '-f', file]);
  await host.listens(port, child);
  return child;
}
