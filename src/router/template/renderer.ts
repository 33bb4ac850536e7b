/** A user's template, parsed once. Each `define` in it is a file. */
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { parse, type Template } from '../../gotemplate/index.ts';
import { foldersOf, pemFile } from './folders.ts';
import { templateFunctions, type Scene } from './functions.ts';
import { rootMaker, type TemplateData } from './go-values.ts';
import { mapLines } from './maps.ts';
import type { Dialect } from './types.ts';

const MAX_TEMPLATE_MIB = 8;

export interface RendererOptions {
  readonly env: Scene['env'];
  readonly dialect?: Dialect | undefined;
}

export interface Rendering {
  /** By the name of its `define`. */
  readonly files: ReadonlyMap<string, string>;
  /** By path, the files that the template has asked for. */
  readonly allowlists: ReadonlyMap<string, string>;
}

export class Renderer {
  readonly dialect: Dialect;
  readonly #template: Template;
  readonly #names: readonly string[];
  readonly #rootOf = rootMaker();
  #current:
    { readonly name: string; readonly data: TemplateData; readonly allowlists: Map<string, string> } | undefined;

  static read(file: string, options: RendererOptions): Renderer {
    if (statSync(file).size > MAX_TEMPLATE_MIB * 2 ** 20)
      throw new Error(`${file} is over the limit of ${MAX_TEMPLATE_MIB} MiB`);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    return new Renderer(file, text.replaceAll('\r\n', '\n'), options);
  }

  constructor(name: string, text: string, { env, dialect }: RendererOptions) {
    const scene: Scene = {
      env,
      mapLines: () => this.#mapLines(),
      addAllowlist: (...args) => this.#addAllowlist(...args),
    };
    const template = parse(name, text, templateFunctions(scene));
    this.#template = template;
    // One that another calls is a part of that, unless it is named like a file.
    this.#names = template.defined.filter((each) => /[./]/.test(each) || !template.called.has(each));
    if (this.#names.length === 0) {
      throw new Error(`${name} writes no file: put its text between {{ define "conf/proxy.config" }} and {{ end }}`);
    }
    this.dialect = dialect ?? (this.#names.some((each) => path.isAbsolute(each)) ? 'old' : 'current');
  }

  render(data: TemplateData): Rendering {
    const [root, files, allowlists] = [this.#rootOf(data), new Map<string, string>(), new Map<string, string>()];
    try {
      for (const name of this.#names) {
        this.#current = { name, data, allowlists };
        files.set(name, this.#template.execute(name, root));
      }
      return { files, allowlists };
    } finally {
      this.#current = undefined;
    }
  }

  #mapLines(): string[] {
    if (!this.#current) return [];
    const { dialect } = this;
    const { aliases, http2, workingDir } = this.#current.data;
    const { certs } = foldersOf(workingDir, dialect);
    return mapLines(path.basename(this.#current.name), {
      aliases,
      dialect,
      http2,
      certificateFile: (id) => pemFile(certs, id),
    });
  }

  #addAllowlist(folder: string, key: string, items: readonly string[]): string {
    if (!/^[^/\0]{1,251}$/.test(key)) return '';
    const file = path.join(foldersOf(folder, this.dialect).allowlists, `${key}.txt`);
    this.#current?.allowlists.set(file, items.map((item) => `${item}\n`).join(''));
    return file;
  }
}
