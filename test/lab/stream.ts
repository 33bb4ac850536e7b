/** A steady stream of numbered UDP packets between two hosts, to show that a change leaves no gap. */
import { expect } from 'vitest';
import type { Host } from './host.ts';

const RECEIVER = `
  const socket = require('node:dgram').createSocket({ type: 'udp4', recvBufferSize: 1 << 20 });
  let received = 0;
  socket.on('message', (message) => {
    if (String(message) === 'end') console.log('received', received);
    else if (received++ === 0) console.log('flowing');
  });
  socket.bind(7000, () => console.log('listening'));`;

// A send that finds no route fails, and counts as lost.
const SENDER = `
  const [to, from, everyMs] = process.argv.slice(1);
  const socket = require('node:dgram').createSocket('udp4').bind(0, from);
  let sent = 0;
  const timer = setInterval(() => socket.send(String(sent++), 7000, to, () => {}), everyMs);
  process.on('SIGTERM', () => {
    clearInterval(timer);
    socket.send('end', 7000, to, () => process.stdout.write(String(sent), () => process.exit()));
  });`;

export async function startStream(from: Host, to: Host, address: string, source = '0.0.0.0', everyMs = 1) {
  const receiver = to.start([process.execPath, '-e', RECEIVER]);
  await receiver.printed('listening');
  const sender = from.start([process.execPath, '-e', SENDER, address, source, String(everyMs)]);
  await receiver.printed('flowing');
  return {
    async stop() {
      const sent = Number((await sender.stop()).stdout);
      await receiver.printed(/received \d+\n/);
      expect(sent).toBeGreaterThan(20);
      return { lost: sent - Number(/received (\d+)/.exec(receiver.stdout)![1]) };
    },
  };
}
