import { orLog } from '../../data/os/debug-log';
import { saveQuotas } from '../../data/store/quotas';
import type { ContextUse } from '../../domain/events';
import { isMode } from '../../domain/prompt';
import type { QuotaReading } from '../../domain/quota';
import type { Recording } from './recording';

/** What a harness tells of itself. Only a change is logged. */

/**
 * The mode and the model that it really runs in. `mode` is one of ours where one fits, and otherwise the harness's own
 * name. `model` is as `--model` takes it. A later launch follows what the user has chosen in the harness itself.
 */
export function noteSettings(recording: Recording, { mode, model }: { mode?: string; model?: string }): void {
  const { state, spec } = recording;
  const changes = { mode: mode === state.mode ? undefined : mode, model: model === state.model ? undefined : model };
  if (changes.mode === undefined && changes.model === undefined) return;
  if (changes.mode && state.mode && mode !== spec.mode) recording.changeSpec({ mode: isMode(mode) ? mode : undefined });
  recording.emit({ event: 'settings', ...changes });
}

/** How full its context is. null where the harness has no figure, as just after a compaction. */
export function noteContext(recording: Recording, context: ContextUse | null): void {
  const known = recording.state.context;
  if (known?.used !== context?.used || known?.size !== context?.size)
    recording.emit({ event: 'context', context: context ?? undefined });
}

export function noteQuotas({ agent, spec }: Recording, readings: readonly QuotaReading[]): void {
  const quotas = readings.map((reading) => ({ ...reading, harness: spec.harness, seenAt: Date.now() }));
  if (quotas.length) orLog('saving a quota', () => saveQuotas(agent.root, quotas));
}
