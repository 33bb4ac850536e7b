// npm run release: builds the image, and pushes it and the charts to a registry.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { CHARTS, IMAGE_LAYOUT, ROOT, VERSION } from './checkout.js';
import { fail } from './failure.js';
import { buildChannelImage, buildImage } from './image/image.js';
import { installReleasePrograms, releaseProgram } from './setup/helm.js';
import { installNodePackages } from './setup/node-packages.js';
import { IMAGE } from './setup/programs.js';
import { installPrograms } from './setup/system-packages.js';

const CHANNELS = ['alpha', 'beta', 'early-access', 'stable', 'rock-solid'];
const USAGE = `Usage: npm run release -- REGISTRY[/PATH] [--channel NAME]...

Pushes REGISTRY/fairlead:${VERSION} and the charts under REGISTRY/charts, with the logins of docker or helm.
A channel, one of ${CHANNELS.join(', ')}, is moved to this version.

Examples:
  npm run release -- registry.example.com/platform
  npm run release -- registry.example.com/platform --channel stable
  npm run release -- http://192.0.2.1:5000   # a registry without TLS`;

function run(program, args) {
  const { status, stdout, stderr } = spawnSync(releaseProgram(program), args, { encoding: 'utf8' });
  if (status !== 0) fail(`${program} ${args.join(' ')}\n${stdout}${stderr}`);
}

/** A copy with no links in it, which uses `image` unless its values name another. */
function pinChart(source, copy, image) {
  cpSync(source, copy, { recursive: true, dereference: true });
  for (const name of readdirSync(copy, { recursive: true }).filter((each) => path.basename(each) === 'Chart.yaml')) {
    const file = path.join(copy, name);
    writeFileSync(file, readFileSync(file, 'utf8').replace(/(?<=fairlead\.io\/image: ).*/, image));
  }
}

function readArguments() {
  try {
    const options = { channel: { type: 'string', multiple: true, default: [] }, help: { type: 'boolean', short: 'h' } };
    return parseArgs({ options, allowPositionals: true });
  } catch {
    return fail(USAGE);
  }
}

const { values, positionals } = readArguments();
const [given = '', ...more] = positionals;
const channels = values.channel
  .flatMap((list) => list.split(','))
  .map((name) => name.replace(/(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase());
if (values.help) {
  console.log(USAGE);
  process.exit();
}
const [, scheme, registry] = /^(?:(https?|oci):\/\/)?([\w[][\w.:[\]-]*(?:\/[a-z0-9._-]+)*)\/?$/.exec(given) ?? [];
if (!registry || more.length > 0 || channels.some((name) => !CHANNELS.includes(name))) fail(USAGE);
// With neither, the tools would take it for a user's name on a public registry.
if (!/^(localhost($|\/)|[^/]*[.:])/.test(registry))
  fail(`${registry} must start with a host that has a dot or a port.`);
const isPlain = scheme === 'http';

await installPrograms(IMAGE);
installReleasePrograms();
installNodePackages();

const tag = `${registry}/fairlead:${VERSION}`;
// With the digest, a second release of one version still reaches the nodes that have the first.
const image = `${tag}@${await buildImage(IMAGE_LAYOUT)}`;
const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-charts-'));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));
const names = CHARTS.map((folder) => path.basename(folder));
for (const [index, name] of names.entries()) pinChart(path.join(ROOT, CHARTS[index]), path.join(scratch, name), image);
run('helm', ['package', '--destination', scratch, ...names.map((name) => path.join(scratch, name))]);

console.error(`Pushing to ${registry}.`);
const push = (layout, name) => run('crane', ['push', ...(isPlain ? ['--insecure'] : []), layout, name]);
for (const name of [tag, `${registry}/fairlead:v${VERSION}`]) push(IMAGE_LAYOUT, name);
console.log(image);
for (const name of names) {
  const packed = path.join(scratch, `${name}-${VERSION}.tgz`);
  run('helm', ['push', ...(isPlain ? ['--plain-http'] : []), packed, `oci://${registry}/charts`]);
  console.log(`oci://${registry}/charts/${name}:${VERSION}`);
}

// A channel moves last, so that it never names what is not there.
const announcement = await buildChannelImage(scratch);
for (const name of [`v${VERSION}`, ...channels]) push(announcement, `${registry}/fairlead/release-channel:${name}`);
for (const name of channels) console.log(`${registry}/fairlead/release-channel:${name}`);
