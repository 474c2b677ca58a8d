import { symlinkSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { type EditableText, writeEditable, writeSettings } from '../../data/os/editable-text';
import { linkStatOf, makeFolder, realPath } from '../../data/os/files';
import { betweenOperations } from './checkout';

export interface Link {
  path: string;
  target: string;
  isRelative: boolean;
}

/** Changes to a few files of the user's, which need no snapshot. */
interface Edits {
  /** Each is refused if it has changed since it was read. */
  texts?: readonly EditableText[];
  /** The same, but each is first backed up, and a new one is private. */
  settings?: readonly EditableText[];
  /** Each is made only where nothing is. */
  links?: readonly Link[];
}

/** Makes the edits in order, for the checkout `root`. Gives the paths of the backups. */
export function editFiles(root: string, { texts = [], settings = [], links = [] }: Edits): string[] {
  return betweenOperations(root, () => {
    for (const file of texts) writeEditable(file);
    const backups = settings.flatMap((file) => writeSettings(file) ?? []);
    for (const { path, target, isRelative } of links) {
      const folder = realPath(makeFolder(dirname(path)));
      if (!linkStatOf(path)) symlinkSync(isRelative ? relative(folder, target) : target, path);
    }
    return backups;
  });
}
