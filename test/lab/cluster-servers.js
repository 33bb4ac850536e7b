// A real etcd and kube-apiserver. This is plain JavaScript with no vitest, so that the benchmark can load it too.
import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import { kubernetesProgram } from '../../scripts/setup/kubernetes.js';

export const API_SERVER = { host: '203.0.113.5', port: 6443 };

const ETCD = 'http://127.0.0.1:2379';
const START_TIMEOUT_MS = 120_000;

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver'] },
    { level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
  ],
};

export class ControlPlane {
  #dir;
  #enter;
  #flags;
  #agent = new Agent({ keepAlive: true });
  #token = randomUUID();
  #running = new Map();

  /**
   * `enter` has the words that put a command in a network namespace with `API_SERVER.host` on its loopback, and `dial`
   * resolves to a socket that is connected in there. `dir` takes every file; `flags` go to the API server.
   */
  constructor({ dir, enter, dial, flags = [] }) {
    this.#dir = dir;
    this.#enter = enter;
    this.#flags = flags;
    this.ca = path.join(dir, 'certs/apiserver.crt');
    this.kubeconfig = this.writeKubeconfig('admin', { token: this.#token });
    this.#agent.createConnection = (_, done) => {
      dial(API_SERVER)
        .then((socket) => connectTls({ socket: socket.setNoDelay(), host: API_SERVER.host, ca: readFileSync(this.ca) }))
        .then((socket) => done(null, socket), done);
    };
  }

  async start() {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.#write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    this.#write('tokens.csv', `${this.#token},admin,admin,system:masters\n`);
    this.#write('audit-policy.json', JSON.stringify(AUDIT_POLICY));
    this.#spawn('etcd', [
      '--data-dir=etcd',
      '--unsafe-no-fsync',
      `--listen-client-urls=${ETCD}`,
      `--advertise-client-urls=${ETCD}`,
      '--listen-peer-urls=http://127.0.0.1:2380',
    ]);
    await this.startApiServer();
  }

  async startApiServer() {
    this.#spawn('kube-apiserver', [
      `--etcd-servers=${ETCD}`,
      '--cert-dir=certs',
      `--bind-address=${API_SERVER.host}`,
      `--advertise-address=${API_SERVER.host}`,
      `--secure-port=${API_SERVER.port}`,
      '--service-cluster-ip-range=198.51.100.0/24',
      '--authorization-mode=RBAC',
      '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
      '--token-auth-file=tokens.csv',
      '--service-account-issuer=https://lab.example',
      '--service-account-key-file=accounts.key',
      '--service-account-signing-key-file=accounts.key',
      '--audit-policy-file=audit-policy.json',
      '--audit-log-path=audit.log',
      ...this.#flags,
    ]);
    const deadline = performance.now() + START_TIMEOUT_MS;
    const answers = async (url) => (await this.request('GET', url).catch(() => undefined))?.status === 200;
    // The default namespace can appear just after the server is ready.
    while (!(await answers('/readyz')) || !(await answers('/api/v1/namespaces/default'))) {
      const ended = [...this.#running].find(([, { child }]) => child.exitCode !== null || child.signalCode !== null);
      if (ended || performance.now() > deadline) {
        const program = ended?.[0] ?? 'kube-apiserver';
        throw new Error(`${program} did not start:\n${this.#read(`${program}.log`).slice(-4000)}`);
      }
      await sleep(100);
    }
  }

  async stopApiServer() {
    await this.#kill('kube-apiserver');
    this.#agent.destroy();
  }

  async stop() {
    await Promise.all([this.stopApiServer(), this.#kill('etcd')]);
  }

  /** Calls the API as the admin. A body that is not text is sent as JSON, and a PATCH merges unless told otherwise. */
  async request(method, url, body, contentType = `application/${method === 'PATCH' ? 'merge-patch+json' : 'json'}`) {
    const payload = typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
    const headers = {
      authorization: `Bearer ${this.#token}`,
      'content-type': contentType,
      'content-length': Buffer.byteLength(payload),
    };
    const sent = request({ ...API_SERVER, method, path: url, headers, agent: this.#agent }).end(payload);
    const [response] = await once(sent, 'response');
    sent.on('error', () => {}); // Reading the response reports it.
    const answer = await text(response);
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.statusCode, body: isJson ? JSON.parse(answer) : answer };
  }

  /** Writes a kubeconfig with these credentials, and gives its path. */
  writeKubeconfig(name, user, namespace) {
    const server = `https://${API_SERVER.host}:${API_SERVER.port}`;
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'lab',
      clusters: [{ name: 'lab', cluster: { server, 'certificate-authority': this.ca } }],
      users: [{ name, user }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: name, namespace } }],
    };
    return this.#write(`${name}.kubeconfig`, JSON.stringify(config));
  }

  /** Every mutating request so far, but for the API server's own. A subresource reads as in RBAC: `nodes/status`. */
  writes() {
    const lines = this.#read('audit.log').split('\n').slice(0, -1);
    return lines.map((line) => {
      const { user, verb, objectRef = {}, responseStatus } = JSON.parse(line);
      const resource = [objectRef.resource, objectRef.subresource].filter(Boolean).join('/');
      return { user: user.username, verb, resource, name: objectRef.name, code: responseStatus?.code };
    });
  }

  #spawn(program, args) {
    // The server ends with this process, however this process ends.
    const [first, ...rest] = [...this.#enter, 'setpriv', '--pdeathsig=KILL', kubernetesProgram(program), ...args];
    const log = openSync(path.join(this.#dir, `${program}.log`), 'a');
    const child = spawn(first, rest, { cwd: this.#dir, stdio: ['ignore', log, log] });
    closeSync(log);
    this.#running.set(program, { child, ended: once(child, 'exit') });
  }

  /** Asked politely, the API server would wait a minute for its watches. */
  async #kill(program) {
    const running = this.#running.get(program);
    this.#running.delete(program);
    running?.child.kill('SIGKILL');
    await running?.ended;
  }

  #read(name) {
    return readFileSync(path.join(this.#dir, name), 'utf8');
  }

  #write(name, content) {
    const file = path.join(this.#dir, name);
    writeFileSync(file, content, { mode: 0o600 });
    return file;
  }
}
