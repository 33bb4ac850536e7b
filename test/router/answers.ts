/** Ways to ask a router many things, so that a failure shows all the answers at once. */
import type { OutgoingHttpHeaders } from 'node:http';
import { expect } from 'vitest';
import type { Client } from '../lab/client.ts';

/** By host and path: a backend's name, a status, or `closed`. */
export async function expectAnswers(client: Client, answers: Record<string, string | number>) {
  const seen = {};
  for (const target of Object.keys(answers)) seen[target] = await client.outcome(target);
  expect(seen).toEqual(answers);
}

/** The outcomes of requests that are sent one after the other. */
export async function series(client: Client, target: string, requests: number, headers?: OutgoingHttpHeaders) {
  const seen: (string | number)[] = [];
  while (seen.length < requests) seen.push(await client.outcome(target, headers));
  return seen;
}

export async function tally(client: Client, target: string, requests: number, headers?: OutgoingHttpHeaders) {
  const counts: Record<string, number> = {};
  for (const who of await series(client, target, requests, headers)) counts[who] = (counts[who] ?? 0) + 1;
  return counts;
}

/** What the backend saw of a request, which must reach one. */
export async function echoOf(client: Client, target: string, headers?: OutgoingHttpHeaders) {
  const { status, echo } = await client.get(target, headers);
  expect(status, target).toBe(200);
  return echo!;
}
