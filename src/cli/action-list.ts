import { type Action, nameOf } from '../actions/action';
import { attach } from '../actions/attach';
import { bisect } from '../actions/bisect';
import { branch } from '../actions/branch';
import { checkpoint } from '../actions/checkpoint';
import { compare } from '../actions/compare';
import { config } from '../actions/config';
import { diff } from '../actions/diff';
import { gc } from '../actions/gc';
import { killswitch } from '../actions/killswitch';
import { log } from '../actions/log';
import { merge } from '../actions/merge';
import { pause, resume } from '../actions/pause';
import { record } from '../actions/record';
import { rm } from '../actions/rm';
import { rollback } from '../actions/rollback';
import { send } from '../actions/send';
import { SETUP_ACTIONS } from '../actions/setup/actions';
import { spawn } from '../actions/spawn';
import { status } from '../actions/status';
import { stop } from '../actions/stop';
import { redo, undo } from '../actions/undo';
import { wait } from '../actions/wait';
import { AUTOMATION_ACTIONS } from '../automation/actions';
import { HANDOFF_ACTIONS } from '../handoff/actions';
import { PIPELINE_ACTIONS } from '../pipeline/actions';

const ALL = [
  ...[spawn, send, attach, wait, pause, resume, stop, killswitch],
  ...[status, log, diff, compare, bisect],
  ...[rollback, undo, redo, branch, merge, checkpoint],
  ...AUTOMATION_ACTIONS,
  ...PIPELINE_ACTIONS,
  ...HANDOFF_ACTIONS,
  ...SETUP_ACTIONS,
  ...[config, record, rm, gc],
];

/** A later action takes the place of an earlier one of its name: the pipeline's `goal show` adds a run's stories. */
export const ACTIONS: readonly Action[] = [...new Map(ALL.map((action) => [nameOf(action), action])).values()];
