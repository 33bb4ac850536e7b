/** The API's description. The config's schema is the one that checks it. */
import * as z from 'zod';
import { iprulerConfigSchema } from '../../api/ipruler.ts';

function json(description: string, schema: string): object {
  return { description, content: { 'application/json': { schema: { $ref: `#/components/schemas/${schema}` } } } };
}

function object(properties: Record<string, object>, ...required: string[]): object {
  return { type: 'object', properties, required };
}

function flag(name: string, description: string): object {
  return { name, in: 'query', description, schema: { type: 'boolean', default: false } };
}

function schemas(): object {
  const [text, count] = [{ type: 'string' }, { type: 'integer' }];
  const list = (items: object): object => ({ type: 'array', items });
  const entry = { kind: { enum: ['vlan', 'address', 'route', 'rule'] }, text, resource: text };
  const obstacles = list(object({ ...entry, reason: text }, 'kind', 'text', 'reason'));
  const diagnostics = list(object({ file: text, line: count, column: count, message: text }, 'message'));
  const changes = list(object({ ...entry, action: { enum: ['add', 'replace', 'delete'] } }, 'action', 'kind', 'text'));
  return {
    // Unknown keys only warn.
    Config: z.toJSONSchema(iprulerConfigSchema, {
      io: 'output',
      override: ({ jsonSchema }) => delete jsonSchema.additionalProperties,
    }),
    Health: object({ message: text }, 'message'),
    Success: object({ status: { const: 'ok' }, changes, conflicts: obstacles, warnings: diagnostics }, 'status'),
    Failure: object(
      {
        status: { const: 'failed' },
        message: text,
        error: text,
        errors: diagnostics,
        reason: { enum: ['RolledBack', 'NotInForce'] },
        notInForce: obstacles,
      },
      'status',
      'message',
    ),
    Status: object(
      {
        status: { enum: ['ok', 'failed'] },
        ownerId: count,
        entries: object({ vlans: count, routes: count, rules: count }),
        hardSync: list(count),
        notInForceCount: count,
        notInForce: obstacles,
        lastChange: object({ at: text, trigger: { enum: ['input', 'drift', 'rollback'] }, changes: count }),
        rolledBack: object({ changeAt: text, reason: text }),
      },
      'status',
      'entries',
    ),
  };
}

export function openApiDocument(): object {
  const denied = {
    401: json('The token is missing or wrong.', 'Failure'),
    403: json('The address is not allowed, or Origin is set.', 'Failure'),
  };
  const changing = {
    parameters: [
      flag('dryRun', 'Return the plan and change nothing.'),
      flag('retry', 'Try a config again although it was rolled back.'),
    ],
    responses: {
      200: json('All of it is in force, or with dryRun, the plan.', 'Success'),
      400: json('The input is empty or invalid. Nothing was changed.', 'Failure'),
      ...denied,
      409: json('The change was rolled back, or is kept but not all in force.', 'Failure'),
      500: json('The state or the boot script could not be saved.', 'Failure'),
    },
  };
  const config = { schema: { $ref: '#/components/schemas/Config' } };
  return {
    openapi: '3.1.0',
    info: { title: 'Fairlead agent', version: '1' },
    security: [{ token: [] }, {}],
    paths: {
      '/health': {
        get: { summary: 'Whether the agent is running.', security: [], responses: { 200: json('It is.', 'Health') } },
      },
      '/update': {
        post: {
          summary: 'Replace the whole config. The body is read as YAML whatever its content type.',
          requestBody: {
            required: true,
            content: { 'application/yaml': config, 'application/json': config, 'text/plain': config },
          },
          ...changing,
          responses: {
            ...changing.responses,
            413: json('The body is larger than 16 MiB.', 'Failure'),
            503: json('Too many updates are waiting.', 'Failure'),
          },
        },
      },
      '/cleanup': { post: { summary: 'Remove all that the agent owns, and forget the config.', ...changing } },
      '/status': {
        get: {
          summary: 'What is in force and what is not.',
          responses: { 200: json('The status.', 'Status'), ...denied },
        },
      },
      '/metrics': {
        get: {
          summary: "Metrics in Prometheus's text format.",
          responses: { 200: { description: 'The metrics.' }, ...denied },
        },
      },
      '/openapi.json': {
        get: { summary: 'This description.', responses: { 200: { description: 'The description.' }, ...denied } },
      },
    },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } }, schemas: schemas() },
  };
}
