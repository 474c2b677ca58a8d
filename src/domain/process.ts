import * as v from 'valibot';

/** `start` tells this process from a later one with the same pid. */
export const ProcessRefSchema = v.object({ pid: v.number(), start: v.nullable(v.string()) });
export type ProcessRef = v.InferOutput<typeof ProcessRefSchema>;

/** Panes are addressed by id: tmux matches names by prefix. The server's pid guards against ids reused by a later server. */
export const PaneSchema = v.object({ socket: v.string(), server: v.string(), id: v.string() });
export type Pane = v.InferOutput<typeof PaneSchema>;
