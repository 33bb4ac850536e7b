export { secretsOf } from '../api/references.ts';
