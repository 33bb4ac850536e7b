/** Where in an object a value is: `['spec', 'routes', 3, 'gateway']`. */
export type FieldPath = readonly PropertyKey[];

/** What a resolver has against an object. Whoever read the object turns this into a position or a status. */
export interface Problem {
  /** The very object that was passed in. */
  readonly object: object;
  readonly path: FieldPath;
  readonly message: string;
  /** The name of another object, where the problem is that it is not there. */
  readonly missing?: string;
}
