/** Label selectors in their structured form. */
import type { LabelSelector, Requirement } from '../api/ingress-publishing.ts';

export type Labels = Readonly<Record<string, string>>;

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): Requirement[] {
  const keys = Object.keys(matchLabels).sort();
  return [
    ...keys.map((key): Requirement => ({ key, operator: 'In', values: [matchLabels[key] ?? ''] })),
    ...matchExpressions,
  ];
}

export function matchesAll(requirements: readonly Requirement[], labels: Labels = {}): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const holds = value !== undefined && (operator.endsWith('In') ? !!values?.includes(value) : true);
    return holds === (operator === 'In' || operator === 'Exists');
  });
}

function requirementText({ key, operator, values = [] }: Requirement): string {
  switch (operator) {
    case 'In':
      return values.length === 1 ? `${key}=${values.join()}` : `${key} in (${values.join()})`;
    case 'NotIn':
      return `${key} notin (${values.join()})`;
    case 'Exists':
      return key;
    case 'DoesNotExist':
      return `!${key}`;
  }
}

/** As kubectl takes it. */
export function selectorText(selector: LabelSelector | undefined): string {
  return requirementsOf(selector).map(requirementText).join();
}
