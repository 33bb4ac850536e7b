import { expect, test } from 'vitest';
import { replyWith } from '../lab/echo.ts';
import { certificate } from '../lab/pki.ts';
import { route, service, tls } from './manifests.ts';
import { newSite, RUN } from './site.ts';

const APP = 'app.example.com';
const SYSLOG = `
  const socket = require('node:dgram').createSocket('udp4').on('message', (line) => process.stdout.write(line));
  socket.bind(5140, '127.0.0.1', () => console.log('listening'));`;

async function siteWith(env: Record<string, string>) {
  const site = await newSite();
  const syslog = site.host.start([process.execPath, '-e', SYSLOG]);
  const pods = [await site.pod('pod'), await site.pod('secure', { tls: certificate('secure') })];
  const objects = [
    service('shop/web', pods[0]),
    service('shop/secure', pods[1]),
    route('shop/front', APP, 'web', tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' })),
    route('shop/through', 'through.example.com', 'secure', tls('passthrough')),
  ];
  await syslog.printed('listening');
  return { ...site, syslog, pods, fairlead: await site.run(objects, RUN, env) };
}

test('the log on standard output has each request once, with its route and its captures', async () => {
  const { client, https, fairlead } = await siteWith({
    ROUTER_SYSLOG_ADDRESS: 'stdout',
    ROUTER_CAPTURE_HTTP_REQUEST_HEADERS: 'X-One:4,X-Two:20',
    ROUTER_CAPTURE_HTTP_RESPONSE_HEADERS: 'X-Back:20',
    ROUTER_CAPTURE_HTTP_COOKIE: 'id=:30',
  });
  const headers = { 'x-one': 'abcdefg', 'x-two': 'two', cookie: 'idle=1; id=7', ...replyWith({ 'x-back': 'back' }) };
  await client.get(`${APP}/plain`, headers);
  await https.get(`${APP}/secure`, headers);
  await https.get('through.example.com');
  (await client.connect()).end();
  for (const pattern of ['/plain', '/secure', 'shop:through', '<BADREQ>']) await fairlead.printed(pattern);
  const lines = fairlead.stdout.split('\n').filter((line) => /GET/.test(line));
  expect(lines).toHaveLength(2);
  for (const line of lines)
    expect(line).toMatch(/127\.0\.0\.1:\d+ .*shop:front.* 200 .* id=7 .*\{abcd\|two\} \{back\}/);
});

test('syslog gets the format, the facility and the length, and no empty requests', async () => {
  const { client, syslog, fairlead } = await siteWith({
    ROUTER_SYSLOG_ADDRESS: '127.0.0.1:5140',
    ROUTER_SYSLOG_FORMAT: String.raw`"{\"status\": %ST, \"path\": \"%HP\"}"`,
    ROUTER_LOG_LEVEL: 'info',
    ROUTER_LOG_FACILITY: 'local3',
    ROUTER_LOG_MAX_LENGTH: '480',
    ROUTER_DONT_LOG_NULL: 'true',
  });
  await new Promise((resolve) => client.connect().then((socket) => socket.end().resume().on('close', resolve)));
  await client.get(`${APP}/short`);
  await client.get(`${APP}/${'x'.repeat(600)}`);
  await syslog.printed('xxx');
  expect(syslog.stdout).toMatch(/^<158>.*\{"status": 200, "path": "\/short"\}$/m);
  expect(syslog.stdout).not.toContain('BADREQ');
  expect(/^.*xxx.*/m.exec(syslog.stdout)![0].length).toBeOneOf([479, 480]);
  expect(fairlead.stdout).toBe('');
});

test('at the level warning, syslog gets a pod that fails its checks and no requests', async () => {
  const site = await siteWith({ ROUTER_SYSLOG_ADDRESS: '127.0.0.1:5140', ROUTER_BACKEND_CHECK_INTERVAL: '50' });
  const { client, syslog, pods, write, answers } = site;
  const other = await site.pod('other');
  write([service('web', pods[0], other), route('web', 'new.example.com', 'web')]);
  await answers('new.example.com/seen', 'other', client);
  other.stopListening();
  await syslog.printed('is DOWN');
  expect(syslog.stdout).not.toContain('/seen');
});
