/** What every kind of object that asks for routes is read with, and into. */
import type { Keyring } from '../keyring.ts';
import type { Age, RouteModel } from '../model.ts';
import type { AdmissionPolicy, RouteDefaults } from '../settings.ts';
import type { Warning } from '../verdict.ts';

export interface Context {
  readonly policy: AdmissionPolicy;
  readonly defaults: RouteDefaults;
  readonly keyring: Keyring;
}

/** Who an object is. */
export interface Origin {
  readonly key: string;
  readonly age: Age;
}

/** A warning that outlives the copy of the object that it was found in. Its message reads on from the object's key. */
export type Remark = Omit<Warning, 'object'>;

export interface SourceReading {
  readonly routes: readonly RouteModel[];
  readonly remarks: readonly Remark[];
}

/** Stands for every empty list, of which each route would otherwise have several. */
export const NONE: readonly never[] = [];
