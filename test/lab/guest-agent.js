// Runs in the guest: starts the processes that the tests ask for, and reports what they do. One JSON message a line.
import { spawn } from 'node:child_process';
import { utimesSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const children = new Map();
const send = (message) => writeFileSync(1, `${JSON.stringify(message)}\n`);

const operations = {
  spawn({ id, program, args, cwd, env }) {
    const child = spawn(program, args, { cwd, env });
    children.set(id, child);
    send({ id, event: 'spawn', value: child.pid });
    child.stdin.on('error', () => {}); // It may exit without reading its input.
    for (const event of ['stdout', 'stderr']) {
      child[event].on('data', (data) => send({ id, event, value: data.toString('base64') }));
    }
    child.on('error', (error) => send({ id, event: 'error', value: error.message }));
    child.on('close', (value) => {
      children.delete(id);
      send({ id, event: 'close', value });
    });
  },
  write: ({ id, data }) => children.get(id)?.stdin.write(data, 'base64'),
  end: ({ id }) => children.get(id)?.stdin.end(),
  kill: ({ id, signal }) => children.get(id)?.kill(signal),
  // inotify sees only what this kernel does, so a file that was saved outside is touched here.
  touch: ({ file }) => utimesSync(file, new Date(), new Date()),
};

send({ event: 'ready' });
for await (const line of createInterface(process.stdin)) {
  const message = JSON.parse(line);
  operations[message.operation](message);
}
