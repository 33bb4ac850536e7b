import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { runBridge } from '../../platform/cni/bridge.ts';
import { notEmpty, wholeNumber } from '../arguments.ts';
import { addNodeFlags, untilStopped, type NodeFlags } from '../cni-options.ts';
import { addLogFlags } from '../daemon.ts';
import { addExamples } from '../options.ts';

export function define(command: Command): void {
  command
    .description("Sets up a node's pod network. The module cni-simple-bridge runs it.")
    .option('--mtu <bytes>', "of the pods' interfaces (default: 1500)", wholeNumber(576, 65535))
    .option('--ready-file <file>', 'write this once the network is set up', notEmpty);
  addNodeFlags(command);
  addLogFlags(command);
  addExamples(command, ['fairlead cni-bridge --node-name edge-1']);
  command.action((flags: NodeFlags & { readonly mtu?: number; readonly readyFile?: string }) => {
    const { nodeName: node, hostRoot: root, mtu, readyFile } = flags;
    const onReady = (): Promise<void> => (readyFile ? writeFile(readyFile, '') : Promise.resolve());
    return untilStopped(flags, (client, log, signal) => runBridge(client, { log, node, root, mtu, onReady }, signal));
  });
}
