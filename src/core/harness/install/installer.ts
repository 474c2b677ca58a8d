import type { SettingsFile } from '../../../data/os/settings-files';

/** What `setup` can add to a harness. */
export const PARTS = ['recording', 'handoff'] as const;
export type SetupPart = (typeof PARTS)[number];

export type Obstacle = [cause: string, cure: string];

export interface InstallerEdits {
  /** The file that holds our entries, as edited. */
  entries: SettingsFile;
  /** Other files that change along with it. */
  others: SettingsFile[];
  /** What is left for the user to do. */
  remarks: string[];
}

/** How `setup` reaches a harness's own settings. None of these writes. */
export interface Installer {
  /** The file that holds our entries. */
  file(): string;
  /** The parts that it has entries for. */
  partsIn(settings: SettingsFile): SetupPart[];
  /** The settings with entries for just these parts. A list that is left empty stays. */
  edit(settings: SettingsFile, parts: SetupPart[]): InstallerEdits | Promise<InstallerEdits>;
  /** The user's settings that work against us. */
  obstacles(): Obstacle[];
}
