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
export const MODULES = ['modules/static-routing-manager', 'modules/ipruler-agent', 'modules/ingress'];
export const CHARTS = ['charts/fairlead', ...MODULES, 'charts/platform'];
