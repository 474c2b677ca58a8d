import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { openQuestions } from '../../core/record/questions';
import { type Recording, recordSafely } from '../../core/record/recording';
import { askPerson, noteAnswer } from '../../core/record/turns';
import { readScreen } from '../../data/os/tmux';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { hasEndedUnseen, settle } from './events';
import { INPUT_BOX } from './input-box';
import { mayGoOnToGoal } from './rollout';

/** A dialog is on the screen this long after its hook, at the latest. */
const DIALOG_MS = 1500;

function closeDialog(recording: Recording): void {
  editMemory(recording).asked = undefined;
  noteAnswer(recording);
}

/** For a dialog that the app-server does not tell of. No hook says that it was answered, so the screen has to. */
function correctionFor(agent: AgentPaths, state: AgentState): ((recording: Recording) => void) | undefined {
  // Until its first hook, the memory is that of an earlier process.
  if (state.process?.claimed === false) return undefined;
  if (hasEndedUnseen(state)) return mayGoOnToGoal(memoryOf(state).transcript ?? '') ? undefined : settle;
  const { asked } = memoryOf(state);
  const isDue =
    asked && Date.now() - asked.at > DIALOG_MS && state.turn.stage === 'open' && !openQuestions(agent).length;
  const screen = isDue && state.launch.pane && readScreen(state.launch.pane);
  if (!screen) return undefined;
  if (INPUT_BOX.hasFocus(screen)) return closeDialog;
  return state.phase.name === 'waiting' ? undefined : (recording) => askPerson(recording, asked.question);
}

export function watch(agent: AgentPaths, state: AgentState): void {
  if (correctionFor(agent, state))
    recordSafely(agent, (recording) => correctionFor(agent, recording.state)?.(recording));
}
