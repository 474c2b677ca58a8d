import { resolve } from 'node:path';
import * as v from 'valibot';
import { orLog } from '../../data/os/debug-log';
import { expandHome } from '../../data/os/home';
import { startNotifyCommand } from '../../data/os/notify-command';
import { readingsElsewhere, saveQuotas } from '../../data/store/quotas';
import type { ContextUse } from '../../domain/events';
import { isMode } from '../../domain/prompt';
import {
  type Account,
  currentQuotas,
  isCurrent,
  isNearlyUsed,
  isSameWindow,
  type Quota,
  type QuotaReading,
  QuotaSchema,
  quotaText,
} from '../../domain/quota';
import { linesToSay } from '../../domain/text';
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
  // The first that it tells is its default, but we lack the arguments of one that was started by hand.
  const isChosen = state.mode || (mode === 'plan' && !state.launch.ours);
  if (changes.mode && isChosen && mode !== spec.mode) recording.changeSpec({ mode: isMode(mode) ? mode : undefined });
  const message = linesToSay([
    changes.mode && state.mode && `mode ${state.mode} → ${mode}`,
    changes.model && state.model && `model ${state.model} → ${model}`,
  ]);
  recording.emit({ event: 'settings', ...changes, message: message.join(', ') || undefined });
}

/** How full its context is. null where the harness has no figure, as just after a compaction. */
export function noteContext(recording: Recording, context: ContextUse | null): void {
  const known = recording.state.context;
  if (known?.used !== context?.used || known?.size !== context?.size)
    recording.emit({ event: 'context', context: context ?? undefined });
}

/** For an agent with no process: what its next one will run in. Another model has a context of another size. */
export function noteNextSettings(recording: Recording, settings: { mode?: string; model?: string }): void {
  if (settings.model && settings.model !== recording.state.model) noteContext(recording, null);
  noteSettings(recording, settings);
}

/** `home` is the value of the variable that names a harness's folder. */
export function accountIn(home: string | null | undefined): Account {
  return { home: home ? resolve(expandHome(home)) : '' };
}

function storeQuotas({ agent, config }: Recording, quotas: readonly Quota[]): void {
  const { command } = config.notify;
  const mark = (quota: Quota, stored: readonly Quota[]): Quota => {
    const isOfWindow = (other: Quota): boolean => isSameWindow(other, quota) && isCurrent(other, Date.now());
    const wasTold = (others: readonly Quota[]): boolean => others.some((other) => other.isTold && isOfWindow(other));
    if (wasTold(stored)) return { ...quota, isTold: true };
    if (!command || !isNearlyUsed(quota)) return quota;
    const notification = { agent: agent.name, status: 'running', detail: quotaText(quota, Date.now()) };
    if (!wasTold(readingsElsewhere(agent.root)))
      startNotifyCommand(agent.root, command, { ...notification, quota: quota.window });
    return { ...quota, isTold: true };
  };
  saveQuotas(agent.root, (stored) =>
    currentQuotas([...quotas, ...stored], Date.now()).map((quota) =>
      quotas.includes(quota) ? mark(quota, stored) : quota,
    ),
  );
}

/** The notify command runs once for each window that comes to be nearly used up. */
export function noteQuotas(recording: Recording, readings: readonly QuotaReading[]): void {
  const { spec, state } = recording;
  const owner = { harness: spec.harness, account: state.account ?? accountIn(state.launch.home) };
  const quotas = readings
    .map((reading) => ({ ...reading, ...owner, seenAt: reading.seenAt ?? Date.now() }))
    .filter((quota) => v.is(QuotaSchema, quota) && isCurrent(quota, Date.now()));
  if (quotas.length) orLog('saving a quota', () => storeQuotas(recording, quotas));
}
