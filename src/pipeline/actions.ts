import type { Action } from '../actions/action';

export const PIPELINE_ACTIONS: Action[] = [];
