// Where things are in the checkout.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

export const ROOT = path.resolve(import.meta.dirname, '..');

export const VERSION = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8')).version;

/** The program that the quickstart and the tests run. */
export const BINARY = path.resolve(process.env.FAIRLEAD_BINARY ?? path.join(ROOT, 'dist/fairlead.js'));

export const IMAGE_LAYOUT = path.join(ROOT, 'out/image');

/** What is downloaded or slow to make. It is safe to delete. */
export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'fairlead');

/** The folders of the charts that can be installed. */
const PARTS = ['modules/static-routing-manager', 'modules/ipruler-agent', 'modules/ingress'];
/** Those that are published. The registry module works only under the platform. */
export const CHARTS = ['charts/fairlead', ...PARTS, 'charts/platform', 'modules/cni-simple-bridge'];
export const MODULES = [...PARTS, 'modules/cni-simple-bridge', 'modules/registry'];
