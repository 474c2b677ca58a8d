import * as v from 'valibot';

const Version1Schema = v.object({ version: v.literal(1) });

/** A schema for today's format that also takes version 1. What `upgrade` makes of that is checked like any other. */
export function orVersion1<T>(
  today: v.GenericSchema<unknown, T>,
  upgrade: v.GenericSchema,
): v.GenericSchema<unknown, T> {
  const upgraded = v.pipe(upgrade, today);
  return v.lazy((stored) => (v.is(Version1Schema, stored) ? upgraded : today));
}

/** Adds the fields that an object lacks, and reads those named in `parts` by their schemas. */
export function withDefaults(defaults: object, parts: v.ObjectEntries = {}): v.GenericSchema {
  return v.pipe(
    v.looseObject(parts),
    v.transform((stored) => ({ ...defaults, ...stored })),
  );
}

export const version2 = v.pipe(
  v.picklist([1, 2]),
  v.transform(() => 2),
);
