import { noteSettings } from '../../core/record/readings';
import type { Recording } from '../../core/record/recording';
import { MODES, type Mode } from '../../domain/prompt';

/** Our modes, as Claude Code's hooks and settings name them. */
export const CLAUDE_MODES: Record<Mode, string> = { plan: 'plan', ask: 'default', edit: 'acceptEdits' };

/** Notes the mode that Claude Code has named, if it has named one. */
export function noteMode(recording: Recording, own: string | undefined): void {
  noteSettings(recording, { mode: MODES.find((mode) => CLAUDE_MODES[mode] === own) ?? own });
}
