import { noteSettings } from '../../core/record/readings';
import type { Recording } from '../../core/record/recording';
import { MODES, type Mode } from '../../domain/prompt';

/** Our modes, as Claude Code's hooks and settings name them. */
export const CLAUDE_MODES: Record<Mode, string> = { plan: 'plan', ask: 'default', edit: 'acceptEdits' };

const OPTION = '--permission-mode';

/** The user's arguments, with this mode in the place of any that they name. */
export function withMode(args: readonly string[], own: string): string[] {
  const others = args
    .filter((word, at) => word.split('=')[0] !== OPTION && args[at - 1] !== OPTION)
    .map((word) => (word === '--dangerously-skip-permissions' ? '--allow-dangerously-skip-permissions' : word));
  return [...others, OPTION, own];
}

/** Notes the mode that Claude Code has named, if it has named one. */
export function noteMode(recording: Recording, own: string | undefined): void {
  const { state, spec } = recording;
  // We have no name for this one, and the next launch must not fall back to a mode that the user has left.
  if (own === 'auto' && state.mode && state.mode !== own && !spec.sandbox)
    recording.changeSpec({ args: withMode(spec.args, own) });
  noteSettings(recording, { mode: MODES.find((mode) => CLAUDE_MODES[mode] === own) ?? own });
}
