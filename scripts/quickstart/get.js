// get URL: one HTTP request to the host's second uplink, as if DNS gave that address for every name.
import { get } from 'node:http';
import { text } from 'node:stream/consumers';

const ADDRESS = '198.51.100.10';
const PATIENCE_S = 2;

const [target = ''] = process.argv.slice(2);
const url = URL.parse(target.includes('://') ? target : `http://${target}`);
if (url?.protocol !== 'http:') {
  console.error('Usage: get http://HOST/PATH');
  process.exit(2);
}

get(url, { hostname: ADDRESS, headers: { host: url.host }, agent: false, timeout: PATIENCE_S * 1000 })
  .on('response', async (response) => {
    console.log(`${response.statusCode} ${response.statusMessage}: ${(await text(response)).trim()}`);
    process.exitCode = response.statusCode < 400 ? 0 : 1;
  })
  .on('timeout', () => {
    console.log(`no answer from ${ADDRESS} in ${PATIENCE_S} s`);
    process.exit(1);
  })
  .on('error', (error) => {
    console.log(error.message);
    process.exitCode = 1;
  });
