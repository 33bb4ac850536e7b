/** From what is particular to a kind, to its CustomResourceDefinition. */
import type { CelRule, OpenApi } from './openapi.ts';

export interface Column {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  readonly jsonPath: string;
  readonly description: string;
  /** 1 shows it only with `-o wide`. */
  readonly priority?: 1;
}

export function column(name: string, jsonPath: string, description: string, type: Column['type'] = 'string'): Column {
  return { name, type, jsonPath, description };
}

export interface CustomKind {
  readonly apiVersion: string;
  /** Served too, with the same schema. */
  readonly earlierVersions?: readonly string[];
  readonly kind: string;
  readonly shortNames?: readonly string[];
  readonly scope: 'Cluster' | 'Namespaced';
  readonly description: string;
  /** Age follows them. */
  readonly columns: readonly Column[];
  readonly spec?: OpenApi;
  readonly specIsOptional?: true;
  /** Some of Deckhouse's kinds have fields at the top, beside a spec or in its place. */
  readonly fields?: Readonly<Record<string, OpenApi>>;
  /** Of `fields`. */
  readonly required?: readonly string[];
  /** On the whole object. */
  readonly rules?: readonly CelRule[];
  readonly status: OpenApi;
  readonly scale?: Readonly<Record<'specReplicasPath' | 'statusReplicasPath' | 'labelSelectorPath', string>>;
}

const AGE: Column = {
  name: 'Age',
  type: 'date',
  jsonPath: '.metadata.creationTimestamp',
  description: 'The time since the object was created.',
};

export interface Definition {
  readonly metadata: { readonly name: string; readonly labels: object };
  readonly [field: string]: unknown;
}

export function pluralOf({ kind }: CustomKind): string {
  return `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
}

export function definitionOf(custom: CustomKind): Definition {
  const { apiVersion, kind, shortNames, scope, description, columns, spec, specIsOptional, status, scale } = custom;
  const required = [...(spec && !specIsOptional ? ['spec'] : []), ...(custom.required ?? [])];
  const [group = '', version] = apiVersion.split('/');
  const singular = kind.toLowerCase();
  const plural = pluralOf(custom);
  const openAPIV3Schema: OpenApi = {
    description,
    type: 'object',
    ...(required.length > 0 && { required }),
    ...(custom.rules && { 'x-kubernetes-validations': custom.rules }),
    // The server describes the first three itself.
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      ...(spec && { spec }),
      ...custom.fields,
      status,
    },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, labels: { 'app.kubernetes.io/name': 'fairlead' } },
    spec: {
      group,
      scope,
      names: { kind, listKind: `${kind}List`, plural, singular, ...(shortNames && { shortNames }) },
      versions: [version, ...(custom.earlierVersions ?? [])].map((name) => ({
        name,
        served: true,
        storage: name === version,
        subresources: { status: {}, ...(scale && { scale }) },
        additionalPrinterColumns: [...columns, AGE],
        schema: { openAPIV3Schema },
      })),
    },
  };
}
