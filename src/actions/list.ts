import type * as v from 'valibot';
import { type Action, type NameOf, nameOf } from './action';
import { answer } from './answer';
import { attach } from './attach';
import { GOAL_ACTIONS } from './automation/goals';
import { LOOP_ACTIONS } from './automation/loops';
import { MONITOR_ACTIONS } from './automation/monitors';
import { runner } from './automation/runner';
import { SKILL_ACTIONS } from './automation/skill';
import { TASK_ACTIONS } from './automation/tasks';
import { WAKE_ACTIONS } from './automation/wakes';
import { bisect } from './bisect';
import { branch } from './branch';
import { check } from './check';
import { checkpoint } from './checkpoint';
import { compare } from './compare';
import { CONFIG_ACTIONS } from './config';
import { conflicts } from './conflicts';
import { dev } from './dev';
import { diff } from './diff';
import { gc } from './gc';
import { HANDOFF_ACTIONS } from './handoff';
import { history } from './history';
import { killswitch } from './killswitch';
import { log } from './log';
import { merge } from './merge';
import { parity } from './parity';
import { pause } from './pause';
import { record } from './record';
import { resume } from './resume';
import { retry } from './retry';
import { rm } from './rm';
import { rollback } from './rollback';
import { send } from './send';
import { doctor } from './setup/doctor';
import { setup } from './setup/setup';
import { show } from './show';
import { spawn } from './spawn';
import { status } from './status';
import { stop } from './stop';
import { PIPELINE_ACTIONS } from './stories/actions';
import { redo, undo } from './undo';
import { update } from './update';
import { wait } from './wait';

/** Every action, under its heading of `--help`. */
export const GROUPS = {
  'Run agents': [spawn, send, answer, attach, wait, dev, pause, resume, stop, killswitch],
  Look: [status, show, log, diff],
  'Go back': [rollback, retry, undo, redo, history, branch, checkpoint],
  'Check and land': [compare, check, bisect, conflicts, update, merge],
  'Set up and tidy': [setup, doctor, ...CONFIG_ACTIONS, record, rm, gc],
  'Optional, to keep agents working': [
    ...TASK_ACTIONS,
    ...LOOP_ACTIONS,
    ...MONITOR_ACTIONS,
    ...GOAL_ACTIONS,
    ...WAKE_ACTIONS,
    runner,
    ...SKILL_ACTIONS,
    ...PIPELINE_ACTIONS,
  ],
  'Optional, to hand work on': [...HANDOFF_ACTIONS, parity],
};
const ALL = Object.values(GROUPS).flat();

type ListedInputs = { [Each in (typeof ALL)[number] as NameOf<Each['usage']>]: v.InferInput<Each['input']> };

// So a request is checked against the schema that will parse it, and `domain` imports nothing from here.
declare module '../domain/request' {
  interface Inputs extends ListedInputs {}
}

export const ACTIONS_BY_NAME: ReadonlyMap<string, Action> = new Map(ALL.map((action) => [nameOf(action), action]));
