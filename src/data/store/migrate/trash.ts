import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { version2, withDefaults } from './upgrade';

/** An item of version 1 lacks only what is optional in version 2. */
export const ITEM_OF_VERSION_1 = withDefaults({}, { version: version2 });

/** Release 0.2 kept the note of a move inside the item's folder. */
export function hasMoveInside(item: string): boolean {
  return existsSync(join(item, 'move.json'));
}

export function takeMoveOut(item: string, path: string): void {
  if (hasMoveInside(item)) renameSync(join(item, 'move.json'), path);
}
