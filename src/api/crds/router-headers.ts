/** A Route's header actions. */
import type { OpenApi } from './openapi.ts';

const RESERVED = ['strict-transport-security', 'proxy', 'cookie', 'set-cookie'];

function valuePattern(fetch: 'req' | 'res'): string {
  const flags = String.raw`(\{[-+][QXE](,[-+][QXE])*\})?`;
  const sample = String.raw`(${fetch}\.hdr\([-0-9A-Za-z]+\)|ssl_c_der)(,(lower|base64))*`;
  return String.raw`^([^%\p{Cc}]|%%|%${flags}\[${sample}\])+$`;
}

function actions(description: string, fetch: 'req' | 'res'): OpenApi {
  const value: OpenApi = {
    description: `Text, with %% for a percent sign. %[${fetch}.hdr(NAME)] and %[ssl_c_der] take lower and base64.`,
    type: 'string',
    minLength: 1,
    maxLength: 16_384,
    pattern: valuePattern(fetch),
  };
  const action: OpenApi = {
    description: 'What to do with the header.',
    type: 'object',
    required: ['type'],
    properties: {
      type: { description: 'Set replaces the header, and Delete removes it.', type: 'string', enum: ['Set', 'Delete'] },
      set: { description: 'What Set writes.', type: 'object', required: ['value'], properties: { value } },
    },
    'x-kubernetes-validations': [
      { rule: "(self.type == 'Set') == has(self.set)", message: 'set must be given when type is Set, and only then' },
    ],
  };
  const name: OpenApi = {
    description: "The header's name, in any letter case.",
    type: 'string',
    maxLength: 255,
    pattern: "^[-!#$%&'*+.^_`|~0-9A-Za-z]+$",
    'x-kubernetes-validations': [
      {
        rule: `!(self.lowerAscii() in ${JSON.stringify(RESERVED)})`,
        message: `must not be one that the router looks after: ${RESERVED.join(', ')}`,
      },
    ],
  };
  const items: OpenApi = { type: 'object', required: ['name', 'action'], properties: { name, action } };
  return { description, type: 'array', maxItems: 20, items };
}

export const HTTP_HEADERS: OpenApi = {
  description: 'Changes to HTTP headers.',
  type: 'object',
  properties: {
    actions: {
      description: 'They are applied in order.',
      type: 'object',
      properties: {
        request: actions('On the way to the pod.', 'req'),
        response: actions('On the way to the client.', 'res'),
      },
    },
  },
};
