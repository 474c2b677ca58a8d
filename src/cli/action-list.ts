import type { Action } from '../actions/action';
import { status } from '../actions/status';
import { HANDOFF_ACTIONS } from '../handoff/actions';

export const ACTIONS: readonly Action[] = [status, ...HANDOFF_ACTIONS];
