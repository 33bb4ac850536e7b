/** Something that an IngressController's status has to explain. */
export interface Problem {
  /** `Invalid` also makes it not admitted. */
  readonly reason: string;
  readonly message: string;
}

export function invalid(message: string): Problem {
  return { reason: 'Invalid', message };
}

const MAX_LISTED = 3;

/** Sorted and short, so that a message is the same in every pass. */
export function listed(names: Iterable<string>): string {
  const all = [...new Set(names)].sort();
  const more = all.length - MAX_LISTED;
  return all.slice(0, MAX_LISTED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
