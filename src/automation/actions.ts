import type { Action } from '../actions/action';

export const AUTOMATION_ACTIONS: Action[] = [];
