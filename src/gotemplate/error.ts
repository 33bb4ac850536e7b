/** Its message names types and never values, which may be secret. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  /** The name that `parse` was given. */
  readonly template: string;
  readonly line: number;

  constructor(template: string, line: number, what: string, options?: ErrorOptions) {
    super(`${template}:${line}: ${what}`, options);
    this.template = template;
    this.line = line;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
