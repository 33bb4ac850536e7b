/** What became of the objects that ask for routes. */
import type { Problem } from '../api/problem.ts';
import type { Refusal, RouteChanges, ServedRoute } from './model.ts';
import type { RouteSource } from './objects.ts';

export interface RouteOutcome {
  /** The route's key. A Route's only route has the key of the object. */
  readonly key: string;
  /** The effective host, as a Route's status shows it. */
  readonly host: string;
  readonly wildcard: boolean;
  readonly path: string;
  /** Absent when it is admitted. */
  readonly refusal: Refusal | undefined;
  readonly served: ServedRoute | undefined;
}

export interface Warning extends Problem {
  /** An event's reason, such as `InvalidAnnotation`. Absent for what comes and goes with pods, which gets no event. */
  readonly reason?: string | undefined;
}

export interface Verdict {
  readonly object: RouteSource;
  readonly routes: readonly RouteOutcome[];
  readonly warnings: readonly Warning[];
}

/** A verdict is absent while its object does not exist, or is not this router's. The two may be alike. */
export interface Transition {
  /** The object's key. */
  readonly key: string;
  readonly before: Verdict | undefined;
  readonly after: Verdict | undefined;
}

export interface Settlement {
  /** One for each object that was given, removed or may have been affected, also if it is not this router's. */
  readonly transitions: readonly Transition[];
  /** Only the routes that are now served differently. */
  readonly changes: RouteChanges;
  /** `namespace/name` of each Service that has changed, or whose endpoints have. */
  readonly services: readonly string[];
}
