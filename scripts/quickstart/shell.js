// npm start -- --shell: a shell on the quickstart's host.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { heading, paint, print } from './narration.js';

const HINTS = {
  'client get http://shop.example.com/': 'a request from the client; `client` runs any command there',
  'ip rule; ip route show table 10000': 'what Fairlead has written',
  'ip rule del priority 32101': 'break it, and it is repaired',
  'mv live/uplink.yaml .': 'take the Uplink away; any edit in live/ takes effect',
  'tail fairlead.log': 'what Fairlead did, and why',
  'fairlead --help': 'the other commands',
  exit: 'throw all of this away',
};

export async function openShell() {
  heading('You are root on the host, and Fairlead is still running. Try:');
  for (const [command, effect] of Object.entries(HINTS)) print(`${paint('cyan', command.padEnd(37))}${effect}`);
  console.log();
  // Start-up files could reset PATH, and a history file would outlast the quickstart.
  const env = { ...process.env, PS1: 'quickstart# ', HISTFILE: '/dev/null' };
  await once(spawn('bash', ['--norc'], { stdio: 'inherit', env }), 'exit');
}
