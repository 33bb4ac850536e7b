/** What a router can be asked. */
import { requestQuestion } from '../../api/findings/router.ts';
import { describeIssues } from '../../api/lenient.ts';
import type { Inspectors } from '../../telemetry/inspection.ts';
import { explainRequest } from './request.ts';
import type { Subject } from './subject.ts';
import { summarize } from './summary.ts';

export function inspectorsOf(subject: () => Subject): Inspectors {
  return {
    request(question) {
      const { data, error } = requestQuestion.safeParse(question);
      if (error) return Promise.reject(new Error(`the question is invalid: ${describeIssues(error)}`));
      return explainRequest(subject(), data);
    },
    router: () => Promise.resolve(summarize(subject())),
  };
}
