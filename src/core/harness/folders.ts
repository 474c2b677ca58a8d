import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { expandHome } from '../../data/os/home';

/** Where a harness keeps its user's files. */
export interface HarnessFolders {
  /** The variable that moves `home`. */
  variable: string;
  home: string;
  /** Its general settings file. */
  settings: string;
}

export function findFolders(variable: string, defaultHome: string, settingsName: string): HarnessFolders {
  const home = resolve(expandHome(process.env[variable] || defaultHome));
  return { variable, home, settings: join(home, settingsName) };
}

/** The skills folder that several harnesses read besides their own, in a project or else for the user. */
export function commonSkills(root = homedir()): string {
  return join(root, '.agents/skills');
}

/** The value of the harness's variable as the user set it, or ''. */
export function chosenHome({ variable }: HarnessFolders): string {
  return process.env[variable] ?? '';
}
