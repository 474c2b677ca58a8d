import type { Action } from '../actions/action';

export const HANDOFF_ACTIONS: Action[] = [];
