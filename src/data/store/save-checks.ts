import type { Config } from '../../domain/config';
import { writeEditable } from '../os/editable-text';
import { readSettings, withJsonValue } from '../os/settings-files';
import { configPath, readConfig } from './config';

/** Sets keys under "checks" in a sound config, and leaves the rest of the file as the user wrote it. */
export function saveChecks(root: string, keys: Config['checks']): void {
  readConfig(root);
  let file = readSettings(configPath(root));
  for (const [key, value] of Object.entries(keys)) file = withJsonValue(file, ['checks', key], value);
  writeEditable(file, 0o600);
}
