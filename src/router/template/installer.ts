/** Renders the state, writes its files and reloads the proxy. */
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import type { Certificate } from '../model.ts';
import { FileSet, type File } from './file-set.ts';
import { certificateFiles, foldersOf, pemFile, type Folders } from './folders.ts';
import type { Globals, TemplateData } from './go-values.ts';
import { reloadProxy, stopProxy, type ReloadOptions } from './reload.ts';
import type { Renderer } from './renderer.ts';
import type { TemplateState } from './state.ts';

export interface InstallerOptions {
  readonly renderer: Renderer;
  readonly reload: ReloadOptions;
  readonly globals: Omit<Globals, 'workingDir' | 'defaultCertificate' | 'bindPorts'>;
  /** Called between the writing and the reload. */
  readonly onWritten: () => Promise<void> | void;
}

export function templateData(state: TemplateState, globals: Globals): TemplateData {
  return {
    ...globals,
    aliases: new Map(Array.from(state.routes, ([id, { alias }]) => [id, alias])),
    units: state.units,
  };
}

export class Installer {
  readonly defaultCertificateFile: string;
  readonly #options: InstallerOptions;
  readonly #folders: Folders;
  readonly #files: FileSet;
  #hasReloaded = false;

  constructor(options: InstallerOptions) {
    this.#options = options;
    this.#folders = foldersOf(options.reload.workingDir, options.renderer.dialect);
    this.#files = new FileSet([this.#folders.certs, this.#folders.cacerts, this.#folders.allowlists]);
    this.defaultCertificateFile = pemFile(this.#folders.certs, 'default');
  }

  /** By path. It does no I/O. */
  render(state: TemplateState, defaultCertificate: Certificate, bindPorts: boolean): Map<string, File> {
    const { renderer, reload, globals } = this.#options;
    const { workingDir } = reload;
    const data = templateData(state, {
      ...globals,
      workingDir,
      bindPorts,
      defaultCertificate: this.defaultCertificateFile,
    });
    const { files, allowlists } = renderer.render(data);
    const { statsPassword } = globals;
    const all: [string, string][] = [
      [this.defaultCertificateFile, defaultCertificate.pem],
      ...certificateFiles(data.aliases, this.#folders),
      ...allowlists,
      ...files,
    ];
    const isSecret = (text: string): boolean =>
      text.includes('PRIVATE KEY-----') || (statsPassword !== '' && text.includes(statsPassword));
    return new Map(
      all.map(([name, content]) => [path.resolve(workingDir, name), { content, isSecret: isSecret(content) }]),
    );
  }

  holds(files: ReadonlyMap<string, File>): boolean {
    return this.#files.holds(files);
  }

  /** If it rejects, the files are as they were. */
  async install(files: ReadonlyMap<string, File>): Promise<void> {
    const { reload, onWritten } = this.#options;
    await mkdir(reload.workingDir, { recursive: true });
    await this.#files.replace(files, async () => {
      await onWritten();
      this.#hasReloaded = true;
      await reloadProxy(reload);
    });
  }

  /** Tells the script to stop the proxy, if it may have started one. */
  async uninstall(): Promise<void> {
    if (this.#hasReloaded) await stopProxy(this.#options.reload);
  }
}
