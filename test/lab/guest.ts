/** Hosts that can have VLANs, whether or not this machine's kernel can. */
import { afterAll } from 'vitest';
import { kernelHasVlans } from '../../scripts/namespaces.js';
import { Guest } from './guest-machine.ts';
import { standardHost } from './host.ts';

let guest: Guest | undefined;
afterAll(() => guest?.stop());

/** A `standardHost` on a kernel with 802.1Q: this one, or else that of a guest that boots once for the test file. */
export async function vlanHost() {
  if (!guest && kernelHasVlans()) return standardHost();
  guest ??= new Guest();
  return standardHost(await guest.ready);
}
