/** Runs a module's program: with its files, only the environment that it needs and, if asked, in isolation. */
import { constants } from 'node:fs';
import { mkdir, mkdtemp, open, realpath, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { unlessAbsent } from '../documents.ts';
import { runProgram, type Ended } from '../program.ts';

export interface SandboxOptions {
  readonly workDir: string;
  /** The libraries for hooks, and the script that isolates them. */
  readonly runtimeDir: string;
  readonly timeoutMs: number;
  readonly env: NodeJS.ProcessEnv;
  /** Asked before each run. */
  readonly isIsolated: () => boolean;
  /** Folders that an isolated program must not see, even where they lie under /usr. */
  readonly hidden: readonly string[];
}

export interface Home {
  readonly name: string;
  readonly dir: string;
  readonly env?: Readonly<Record<string, string>>;
}

export interface Call {
  readonly home: Home;
  /** From the home's folder. */
  readonly file: string;
  readonly args?: readonly string[];
  /** Each is written as JSON to a file, which the variable of that name points to. */
  readonly inputs?: Readonly<Record<string, unknown>>;
  /** Variables that point to empty files. */
  readonly outputs?: readonly string[];
  /** It can only shorten the sandbox's. */
  readonly timeoutMs?: number;
}

export interface Outcome extends Ended {
  readonly outputs: Readonly<Record<string, string>>;
}

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_PRINTED_BYTES = 4 * 1024 * 1024;
const SHIPPED_LIBRARIES = 'lib/python/dist';
const VENV_PYTHON = 'hooks/venv/bin/python3';
/** How to reach the cluster and the world. An isolated program gets none of them. */
const OUTWARD = /^(KUBECONFIG|KUBERNETES_SERVICE_(HOST|PORT)|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

/** A link or a pipe in the file's place would have the controller read, or wait for, what the program cannot. */
async function readOutput(file: string, variable: string): Promise<string> {
  const handle = await open(file, constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(unlessAbsent);
  if (!handle) return '';
  try {
    const found = await handle.stat();
    if (!found.isFile()) throw new Error(`$${variable} is no longer a plain file`);
    if (found.size > MAX_FILE_BYTES) throw new Error(`$${variable} is over the limit of ${MAX_FILE_BYTES >> 20} MiB`);
    return new TextDecoder().decode(await handle.readFile());
  } finally {
    await handle.close();
  }
}

export async function firstLine(file: string): Promise<string> {
  const handle = await open(file);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(256)).finally(() => handle.close());
  return buffer.toString('utf8', 0, bytesRead).replace(/\n.*/s, '');
}

async function interpreterOf(dir: string, file: string): Promise<string[]> {
  const [line, venv] = [await firstLine(path.join(dir, file)), path.join(dir, VENV_PYTHON)];
  const isPython = file.endsWith('.py') || /^\uFEFF?#!.*python/.test(line);
  if (isPython && (await stat(venv).catch(unlessAbsent))) return [venv];
  if (!/^\uFEFF#!|^#!.*\r$/.test(line)) return [];
  // The kernel cannot read such a first line. Python reads the rest well, and a shell does not.
  if (isPython) return ['python3'];
  throw new Error(`${file} has a byte order mark or Windows line ends: save it as plain UTF-8 with LF`);
}

export class Sandbox {
  readonly #options: SandboxOptions;

  constructor(options: SandboxOptions) {
    this.#options = options;
  }

  get isIsolated(): boolean {
    return this.#options.isIsolated();
  }

  /** Resolves whatever the exit status, and rejects at a limit. */
  async run(
    { home, file, args = [], inputs = {}, outputs = [], timeoutMs }: Call,
    signal: AbortSignal,
  ): Promise<Outcome> {
    const { workDir, runtimeDir, env: own, hidden } = this.#options;
    const [dir, isolated] = [await realpath(home.dir), this.isIsolated];
    const interpreter = await interpreterOf(dir, file);
    const runDir = await mkdtemp(path.join(workDir, 'hook-'));
    try {
      const [exchange, temporary] = [path.join(runDir, 'files'), path.join(runDir, 'tmp')];
      await Promise.all([mkdir(exchange), mkdir(temporary)]);
      const pathOf = (variable: string): string => path.join(exchange, variable.toLowerCase());
      const files = [...Object.keys(inputs), ...outputs];
      await Promise.all(
        files.map((name) => writeFile(pathOf(name), name in inputs ? JSON.stringify(inputs[name]) : '')),
      );
      const paths = Object.fromEntries(files.map((name) => [name, pathOf(name)]));
      const env = {
        ...Object.fromEntries(Object.entries(own).filter(([name]) => !isolated && OUTWARD.test(name))),
        ...home.env,
        ...paths,
        ADMISSION_RESPONSE_PATH: paths.VALIDATING_RESPONSE_PATH,
        PATH: own.PATH,
        LANG: 'C.UTF-8',
        HOME: isolated ? '/tmp' : temporary,
        TMPDIR: isolated ? '/tmp' : temporary,
        MODULE_NAME: home.name,
        D8_MODULE_ROOT: dir,
        FAIRLEAD_SHELL_LIB: path.join(runtimeDir, 'shell_lib.sh'),
        PYTHONDONTWRITEBYTECODE: '1',
        // A module with its own Python brings its own libraries too.
        PYTHONPATH: [
          path.join(dir, SHIPPED_LIBRARIES),
          ...(interpreter[0]?.endsWith(VENV_PYTHON) ? [] : [path.join(runtimeDir, 'python')]),
        ].join(':'),
      };
      const cell = JSON.stringify({ root: temporary, module: dir, runtime: runtimeDir, exchange, hidden });
      const isolator = isolated ? ['python3', '-IS', path.join(runtimeDir, 'isolate.py'), cell] : [];
      const ended = await runProgram(
        {
          title: file,
          command: [...isolator, ...interpreter, path.join(dir, file), ...args],
          cwd: path.dirname(path.join(dir, file)),
          env,
          timeoutMs: Math.min(timeoutMs ?? Infinity, this.#options.timeoutMs),
          maxOutputBytes: MAX_PRINTED_BYTES,
        },
        signal,
      );
      const written = outputs.map(async (name) => [name, await readOutput(pathOf(name), name)] as const);
      return { ...ended, outputs: Object.fromEntries(await Promise.all(written)) };
    } finally {
      await rm(runDir, { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
