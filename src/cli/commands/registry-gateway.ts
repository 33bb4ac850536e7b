import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { createSecureContext } from 'node:tls';
import type { Command } from 'commander';
import { joinPort } from '../../api/ip.ts';
import { GATEWAY, gatewayConfig, READER, WRITER } from '../../platform/registry/gateway-config.ts';
import { gateway } from '../../platform/registry/gateway.ts';
import { untilAborted } from '../../reconcile/queue.ts';
import { listen, type ListenAddress } from '../../telemetry/http.ts';
import { hostAndPort, listenAddress, notEmpty } from '../arguments.ts';
import { addLogFlags, loggerFor, stopOnSignals, type LogFlags } from '../daemon.ts';
import { addExamples, stateDirOption } from '../options.ts';

interface Flags extends LogFlags {
  readonly address: ListenAddress;
  readonly store: ListenAddress;
  readonly stateDir: string;
}

/** A layer that is pushed may be large. */
const REQUEST_TIMEOUT_MS = 3_600_000;

async function serve(dir: string, flags: Flags): Promise<void> {
  const read = (name: string): Promise<string> => readFile(path.join(dir, name), 'utf8');
  const [config, log, stop] = [
    gatewayConfig.parse(JSON.parse(await read('config.json'))),
    loggerFor(flags),
    new AbortController(),
  ];
  const context = createSecureContext({ cert: await read('tls.crt'), key: await read('tls.key') });
  const passwords = { [READER]: await read(READER), [WRITER]: await read(WRITER) };
  const places = { store: joinPort(flags.store.host, flags.store.port), tagsDir: path.join(flags.stateDir, 'tags') };
  stopOnSignals(stop);
  const close = await listen(
    flags.address,
    gateway({ ...config, ...places, log, passwords }, stop.signal),
    () => context,
    REQUEST_TIMEOUT_MS,
  );
  log.info(`ready: serving in the mode ${config.mode}`);
  await untilAborted(stop.signal);
  close();
}

export function define(command: Command): void {
  command
    .description('Serves the in-cluster address of the registry modes. The module registry runs it.')
    .argument('<folder>', `where the Secret ${GATEWAY.secret} is mounted`, notEmpty)
    .option('--address <host:port>', 'listen here', listenAddress, { host: '', port: GATEWAY.port })
    .option('--store <host:port>', 'where Distribution listens', hostAndPort, { host: '127.0.0.1', port: 5000 })
    .addOption(stateDirOption());
  addLogFlags(command);
  addExamples(command, ['fairlead registry-gateway /etc/registry']);
  command.action(serve);
}
