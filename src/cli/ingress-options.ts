/** The ingress operator's flags and variables. An empty variable is none, as a chart may well render one. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import * as z from 'zod';
import type { IngressSettings } from '../operators/ingress/controller.ts';
import { PULL_POLICIES, type Workload } from '../operators/ingress/deployment.ts';
import { parseQuantity } from '../operators/ingress/drift.ts';
import { isDomain, normalDomain } from '../operators/ingress/shard.ts';
import { HEALTH_PATH } from '../router/observation.ts';
import { pageAnswers } from '../telemetry/probe.ts';
import { wordOf } from './arguments.ts';
import { routerChecks } from './router-checks.ts';

export interface IngressFlags {
  readonly image?: string;
  readonly imagePullPolicy?: Workload['pullPolicy'] | '';
  readonly ingressDomain?: string;
  readonly routerResources?: object | '';
}

const DEFAULT_RESOURCES = { requests: { cpu: '100m', memory: '256Mi' } };

const quantity = z.union([z.string(), z.number()]).refine((value) => parseQuantity(value) !== undefined);
const quantities = z.record(z.string(), quantity).optional();
const resourcesSchema = z.strictObject({ requests: quantities, limits: quantities });

function resources(text: string): object {
  try {
    return resourcesSchema.parse(JSON.parse(text));
  } catch {
    throw new InvalidArgumentError(
      `It must be JSON with requests and limits, such as ${JSON.stringify(DEFAULT_RESOURCES)}.`,
    );
  }
}

function domain(text: string): string {
  if (isDomain(normalDomain(text))) return normalDomain(text);
  throw new InvalidArgumentError('It must be a DNS name such as apps.example.com.');
}

function image(text: string): string {
  if (/^[\w[][\w.:/@[\]-]*$/.test(text)) return text;
  throw new InvalidArgumentError('It must be an image such as registry.example.com/fairlead:1.0.');
}

export function addIngressFlags(command: Command): void {
  const add = (flag: string, variable: string, description: string, parse: (text: string) => unknown): Command =>
    command.addOption(
      new Option(flag, description).env(variable).argParser((text) => text.trim() && parse(text.trim())),
    );
  add('--image <image>', 'FAIRLEAD_IMAGE', "Fairlead's image, which the routers run", image);
  add('--image-pull-policy <policy>', 'FAIRLEAD_IMAGE_PULL_POLICY', PULL_POLICIES.join(', '), wordOf(PULL_POLICIES));
  add('--ingress-domain <domain>', 'INGRESS_DOMAIN', 'for an IngressController with no spec.domain', domain);
  add(
    '--router-resources <json>',
    'ROUTER_RESOURCES',
    "the router container's requests and limits (default: requests of 100m and 256Mi)",
    resources,
  );
}

export function ingressSettings({
  image = '',
  imagePullPolicy,
  ingressDomain = '',
  routerResources,
}: IngressFlags): IngressSettings {
  return {
    workload: { image, pullPolicy: imagePullPolicy || undefined, resources: routerResources || DEFAULT_RESOURCES },
    domain: ingressDomain,
    checks: routerChecks(),
    probe: ({ host, port, proxyProtocol }) => pageAnswers({ host, port }, HEALTH_PATH, proxyProtocol),
  };
}
