// The library's types: those of its entry, and of the files that they refer to. Each file is read alone, which is quick.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

function declarationOf(fileName) {
  const compilerOptions = { stripInternal: true, target: ts.ScriptTarget.ES2023 };
  const source = readFileSync(fileName, 'utf8');
  const { outputText, diagnostics } = ts.transpileDeclaration(source, { fileName, compilerOptions });
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
  return outputText;
}

/** By path from the entry's folder. It throws if a public type needs a package, or a file outside that folder. */
export function declarations(entry) {
  const folder = path.dirname(entry);
  const [sources, files] = [new Set([entry]), new Map()];
  for (const source of sources) {
    let text = declarationOf(source);
    for (const { fileName: specifier } of ts.preProcessFile(text).importedFiles) {
      const target = path.resolve(path.dirname(source), specifier);
      if (!specifier.startsWith('.') || !target.startsWith(folder + path.sep)) {
        throw new Error(`${source}: its exports need ${specifier}, which users lack. Mark those exports @internal`);
      }
      sources.add(target);
      text = text.replaceAll(specifier, specifier.replace(/\.ts$/, '.js'));
    }
    files.set(path.relative(folder, source).replace(/\.ts$/, '.d.ts'), text);
  }
  return files;
}
