// npm run image: builds the image into out/image, with no container engine.
import path from 'node:path';
import { IMAGE_LAYOUT } from './checkout.js';
import { fail } from './failure.js';
import { buildImage } from './image/image.js';
import { installNodePackages } from './setup/node-packages.js';
import { IMAGE } from './setup/programs.js';
import { installPrograms } from './setup/system-packages.js';

if (process.argv.length > 2) fail('Usage: npm run image\n\nIt writes an OCI layout to out/image.');

await installPrograms(IMAGE);
installNodePackages();
const digest = await buildImage(IMAGE_LAYOUT);
console.log(`${path.relative('.', IMAGE_LAYOUT)} ${digest}`);
