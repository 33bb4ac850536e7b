/** The program of the thread that `parseAside` starts. JSON is read faster than a structured clone. */
import { parentPort, workerData } from 'node:worker_threads';
import { parseSource } from './parse.ts';
import type { Source } from './sources.ts';

parentPort?.postMessage(JSON.stringify({ ...parseSource(workerData as Source), source: undefined }));
