/** A router for the tests of programs that use the library. */
import { certificateFiles, foldersOf } from './folders.ts';
import { TemplateRouter } from './router.ts';
import { TemplateState } from './state.ts';

const ignore = (): void => undefined;

/** It has the real router's state and admission, but writes no file and runs no script. */
export class FakeTemplateRouter extends TemplateRouter {
  /** By path from the working folder, the certificate files that the last commit would have left on disk. */
  certificateFiles: ReadonlyMap<string, string> = new Map();

  constructor() {
    const log = { info: ignore, warn: ignore, error: ignore };
    super({ state: new TemplateState(), dialect: 'current', allowWildcardRoutes: true, log });
  }

  override commit(): Promise<void> {
    this.certificateFiles = certificateFiles(this.state, foldersOf('', 'current'));
    return super.commit();
  }
}

export function newFakeTemplateRouter(): FakeTemplateRouter {
  return new FakeTemplateRouter();
}
