/** From what is particular to a kind, to its CustomResourceDefinition. */
import type { OpenApi } from './openapi.ts';

export interface Column {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'date';
  readonly jsonPath: string;
  readonly description: string;
  /** 1 shows it only with `-o wide`. */
  readonly priority?: 1;
}

export interface CustomKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly scope: 'Cluster' | 'Namespaced';
  readonly description: string;
  /** Age follows them. */
  readonly columns: readonly Column[];
  readonly spec: OpenApi;
  readonly specIsOptional?: true;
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
  return `${kind.toLowerCase()}s`;
}

export function definitionOf(custom: CustomKind): Definition {
  const { apiVersion, kind, scope, description, columns, spec, specIsOptional, status, scale } = custom;
  const [group = '', version] = apiVersion.split('/');
  const singular = kind.toLowerCase();
  const plural = pluralOf(custom);
  const openAPIV3Schema: OpenApi = {
    description,
    type: 'object',
    ...(!specIsOptional && { required: ['spec'] }),
    // The server describes the first three itself.
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec,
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
      names: { kind, listKind: `${kind}List`, plural, singular },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {}, ...(scale && { scale }) },
          additionalPrinterColumns: [...columns, AGE],
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}
