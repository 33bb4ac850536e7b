/** Something to tell the person who wrote the input. */
export interface Diagnostic {
  readonly file: string;
  /** Absent when the whole file is at fault. Both count from 1. */
  readonly line?: number;
  readonly column?: number;
  readonly message: string;
}

export function formatPlace({ file, line, column = 1 }: Omit<Diagnostic, 'message'>): string {
  return line === undefined ? file : `${file}:${line}:${column}`;
}

export function formatDiagnostic(diagnostic: Diagnostic, label = ''): string {
  return `${formatPlace(diagnostic)}: ${label}${diagnostic.message}`;
}

/** In reading order, with the files in the order in which they first appear. */
export function sortDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const rank = new Map([...new Set(diagnostics.map(({ file }) => file))].map((file, index) => [file, index]));
  return diagnostics.toSorted(
    (a, b) =>
      (rank.get(a.file) ?? 0) - (rank.get(b.file) ?? 0) ||
      (a.line ?? 0) - (b.line ?? 0) ||
      (a.column ?? 0) - (b.column ?? 0),
  );
}

/** Input that cannot be used. Nothing has been changed because of it. */
export class InvalidInput extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    const sorted = sortDiagnostics(diagnostics);
    super(sorted.map((diagnostic) => formatDiagnostic(diagnostic)).join('\n'));
    this.diagnostics = sorted;
  }
}
