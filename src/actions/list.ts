import type * as v from 'valibot';
import { type Action, type NameOf, nameOf } from './action';
import { answer } from './answer';
import { attach } from './attach';
import { AUTOMATION_ACTIONS } from './automation/actions';
import { bisect } from './bisect';
import { branch } from './branch';
import { check } from './check';
import { checkpoint } from './checkpoint';
import { compare } from './compare';
import { config } from './config';
import { conflicts } from './conflicts';
import { diff } from './diff';
import { gc } from './gc';
import { HANDOFF_ACTIONS } from './handoff';
import { history } from './history';
import { killswitch } from './killswitch';
import { log } from './log';
import { merge } from './merge';
import { pause } from './pause';
import { record } from './record';
import { resume } from './resume';
import { retry } from './retry';
import { rm } from './rm';
import { rollback } from './rollback';
import { send } from './send';
import { SETUP_ACTIONS } from './setup/actions';
import { show } from './show';
import { spawn } from './spawn';
import { status } from './status';
import { stop } from './stop';
import { PIPELINE_ACTIONS } from './stories/actions';
import { redo, undo } from './undo';
import { wait } from './wait';

const ALL = [
  ...[spawn, send, answer, attach, wait, pause, resume, stop, killswitch],
  ...[status, show, log, diff, compare, check, bisect, conflicts],
  ...[rollback, retry, undo, redo, history, branch, merge, checkpoint],
  ...AUTOMATION_ACTIONS,
  ...PIPELINE_ACTIONS,
  ...HANDOFF_ACTIONS,
  ...SETUP_ACTIONS,
  ...[config, record, rm, gc],
];

type ListedInputs = { [Each in (typeof ALL)[number] as NameOf<Each['usage']>]: v.InferInput<Each['input']> };

// So a request is checked against the schema that will parse it, and `domain` imports nothing from here.
declare module '../domain/request' {
  interface Inputs extends ListedInputs {}
}

/** A later action takes the place of an earlier one of its name: the pipeline's `goal show` adds a run's stories. */
export const ACTIONS_BY_NAME: ReadonlyMap<string, Action> = new Map(ALL.map((action) => [nameOf(action), action]));
export const ACTIONS: readonly Action[] = [...ACTIONS_BY_NAME.values()];
