import * as z from 'zod';

const failure = z.object({ code: z.number().optional(), message: z.string() });

/** A request that failed. `status` is the server's HTTP status, or 0 if no answer came. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The error that a Status object describes. */
export function errorOf(status: unknown, httpStatus: number): ApiError {
  const { data } = failure.safeParse(status);
  return new ApiError(data?.code ?? httpStatus, data?.message ?? `the API server answered with status ${httpStatus}`);
}

/** For `catch`: an object that is not there is no error. */
export function unlessGone(error: unknown): undefined {
  if (hasStatus(error, 404)) return undefined;
  throw error;
}
