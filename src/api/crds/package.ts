/** The kinds of packages. */
import * as z from 'zod';
import * as schemas from '../package.ts';
import { column, type CustomKind } from './definition.ts';
import { DECKHOUSE_KIND, MESSAGE, PHASE, specOf, statusOf } from './release.ts';
import { READY_COLUMN, statusWith } from './status.ts';

const USED = column('Used', '.status.usedByCount', 'How many Applications use it.', 'integer');

function kindsOf(type: schemas.PackageType): CustomKind[] {
  const whole = {
    ...DECKHOUSE_KIND,
    kind: `${type}Package`,
    description: `A package of the type ${type} that a scan has found.`,
    columns: [column('Repositories', '.status.availableRepositories', 'Those that have it.'), USED],
    spec: specOf(z.object({})),
    specIsOptional: true,
    status: statusOf(schemas.packageStatus),
  } as const;
  const version = {
    ...DECKHOUSE_KIND,
    kind: `${type}PackageVersion`,
    shortNames: [type === 'Module' ? 'mpv' : 'apv'],
    description: `One version of a package of the type ${type}, in one repository.`,
    columns: [
      column('Package', '.spec.packageName', 'Its name.'),
      column('Version', '.spec.packageVersion', 'Its tag.'),
      USED,
    ],
    spec: specOf(schemas.packageVersionSpec),
    status: statusOf(schemas.packageVersionStatus),
  };
  return [whole, version];
}

export const PACKAGE_KINDS: readonly CustomKind[] = [
  {
    ...DECKHOUSE_KIND,
    kind: 'PackageRepository',
    description: 'A registry that offers packages.',
    columns: [PHASE, column('Count', '.status.packagesCount', 'Its packages.', 'integer'), MESSAGE],
    spec: specOf(schemas.repositorySpec),
    status: statusOf(schemas.repositoryStatus),
  },
  {
    ...DECKHOUSE_KIND,
    kind: 'PackageRepositoryOperation',
    shortNames: ['pro'],
    description: 'One scan of a PackageRepository. Create one to scan now.',
    columns: [column('Repository', '.spec.packageRepositoryName', 'What it scans.'), PHASE, MESSAGE],
    spec: specOf(schemas.operationSpec),
    status: statusOf(schemas.operationStatus),
  },
  ...schemas.PACKAGE_TYPES.flatMap(kindsOf),
  {
    ...DECKHOUSE_KIND,
    kind: 'Application',
    shortNames: ['app'],
    scope: 'Namespaced',
    description: 'A package, installed in this namespace.',
    columns: [
      column('Package', '.spec.packageName', 'What it installs.'),
      column('Version', '.status.version', 'What is installed.'),
      READY_COLUMN,
      column('Message', '.status.conditions[?(@.type=="Ready")].message', 'Why it is not ready.'),
    ],
    spec: {
      ...specOf(schemas.applicationSpec),
      'x-kubernetes-validations': [
        { rule: 'has(self.packageVersion) || has(self.version)', message: 'packageVersion is required' },
      ],
    },
    rules: [
      {
        rule: `self.metadata.name.size() <= ${schemas.MAX_APPLICATION_NAME}`,
        message: `the name may have at most ${schemas.MAX_APPLICATION_NAME} characters`,
      },
    ],
    status: statusWith({ version: { type: 'string', description: 'The version that is installed.' } }),
  },
];
