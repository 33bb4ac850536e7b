// npm test: sets up, and then runs every check. With a suite's name it runs only that; further arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './checkout.js';
import { fail } from './failure.js';
import { kernelHasVlans, requireNamespaces } from './namespaces.js';
import { changesSince, ownNetwork } from './own-network.js';
import { installGo } from './setup/go.js';
import { installReleasePrograms, releaseProgram } from './setup/helm.js';
import { installKubernetes, kubernetesProgram } from './setup/kubernetes.js';
import { installNginx } from './setup/nginx.js';
import { BASH, BUILDAH, CURL, GIT, GUEST, HOOKS, IMAGE, NETWORK, OPENSSL, PLATFORM } from './setup/programs.js';
import { installPrometheus } from './setup/prometheus.js';
import { setUp } from './setup/set-up.js';
import { installPrograms } from './setup/system-packages.js';

const CHECKS = { lint: ['eslint', '.'], format: ['prettier', '--check', '.'], types: ['tsc'] };
const SUITES = ['unit', 'integration', 'e2e', 'long'];

/** Suites that run real servers take turns, so that one does not starve the other's. */
const IN_TURN = ['flock', '--close', path.join(ROOT, 'package.json')];

const outcome = (ok) => ({ passed: Number(ok), failed: Number(!ok) });

/** `within` has the words that go before the tool's own. */
function runTool(title, [tool, ...args], within = []) {
  console.log(`\n── ${title}`);
  const [first, ...rest] = [...within, path.join(ROOT, 'node_modules/.bin', tool), ...args];
  return spawnSync(first, rest, { cwd: ROOT, stdio: 'inherit' }).status === 0;
}

function runSuite(suite, args, within) {
  const file = path.join(ROOT, `node_modules/.cache/vitest-${process.pid}.json`);
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${file}`];
  const ok = runTool(`${suite} tests`, ['vitest', 'run', '--project', suite, ...reporters, ...args], within);
  if (!existsSync(file)) return outcome(ok);
  const { numPassedTests, numFailedTests } = JSON.parse(readFileSync(file, 'utf8'));
  rmSync(file);
  // A file that does not load fails the run, but no test.
  return { passed: numPassedTests, failed: Math.max(numFailedTests, Number(!ok)) };
}

async function setUpHosts() {
  await setUp([...NETWORK, ...HOOKS, ...PLATFORM, BASH, CURL, GIT, OPENSSL]);
  requireNamespaces();
  installKubernetes();
  installReleasePrograms();
  installNginx();
}

async function setUpLong() {
  installGo();
  installPrometheus();
  await installPrograms([...IMAGE, BUILDAH]);
  if (kernelHasVlans()) return;
  console.log('This kernel has no 802.1Q, so the VLAN tests run in a QEMU guest.');
  await installPrograms(GUEST);
  // Done here, so that a slow download does not count against a test's time.
  const { status } = spawnSync('sh', [path.join(ROOT, 'test/lab/guest-image.sh')], { stdio: ['ignore', 'ignore', 2] });
  if (status !== 0) fail("Cannot prepare the guest's kernel.");
}

/** Gives the words that run a command beside the cluster. */
async function setUpCluster() {
  await setUp([...NETWORK, ...IMAGE, BASH, CURL, OPENSSL]);
  installKubernetes();
  installReleasePrograms();
  const folders = [releaseProgram('helm'), kubernetesProgram('kubectl')].map((file) => path.dirname(file));
  process.env.PATH = [...folders, process.env.PATH].join(':');
  return process.env.E2E_KUBECONFIG ? [] : (await import('../test/e2e/lab/prepare.js')).prepareLab();
}

const [only, ...vitestArgs] = process.argv.slice(2);
if (only === 'set-up') {
  await setUpHosts();
  process.exit();
}
if (only && !SUITES.includes(only)) fail(`Usage: npm test [-- set-up|${SUITES.join('|')} [vitest arguments]]`);

const usesHosts = only !== 'unit';
const within = await (only === 'e2e' ? setUpCluster() : usesHosts ? setUpHosts() : setUp([...HOOKS, BASH]));
if (only === 'long') await setUpLong();
const network = usesHosts ? ownNetwork() : undefined;

const results = new Map();
if (!only) for (const [name, command] of Object.entries(CHECKS)) results.set(name, outcome(runTool(name, command)));
for (const suite of only ? [only] : ['unit', 'integration'])
  results.set(`${suite} tests`, runSuite(suite, vitestArgs, suite === 'unit' ? [] : [...IN_TURN, ...(within ?? [])]));
if (network) {
  const changes = changesSince(network);
  if (changes.length > 0) console.log(`\nThis machine's own network has changed:\n${changes.join('\n')}`);
  results.set("this machine's network is as before", outcome(changes.length === 0));
}

console.log();
for (const [name, { failed }] of results) console.log(`${failed ? '✗' : '✓'} ${name}`);
const total = (key) => [...results.values()].reduce((sum, result) => sum + result[key], 0);
console.log(`\n${total('passed')} passed, ${total('failed')} failed`);
process.exitCode = total('failed') === 0 ? 0 : 1;
