import * as v from 'valibot';
import { readState } from '../../core/fleet/state';
import { count } from '../../core/harness/parsing';
import { readInbox } from '../../core/record/inbox';
import { noteContext, noteNextSettings } from '../../core/record/readings';
import { allowsAll, ownModeName, splitArguments } from './choice';
import { type Handlers, InSessionSchema, type Link } from './link';
import { editAction, overridesFor, PermissionsSchema } from './permissions';
import type { SettingsChanges } from './protocol';
import { isTurn, ModelSchema, PartSchema } from './schemas';
import { modelNamed, nameOf } from './settings';

const RequestSchema = v.object({ ...InSessionSchema.entries, agent: v.string(), model: ModelSchema, window: count });

/** Our name for the mode that one of OpenCode's agents is in, where one fits. */
export function modeOf(link: Link, name: string, overrides = link.overrides): string {
  const { permissions } = link;
  const action = name === 'build' && permissions && editAction(permissions, overrides);
  if (!action || action === 'deny') return ownModeName(name);
  return action === 'ask' && !allowsAll(link.spec().args) ? 'ask' : 'edit';
}

/** Notes what OpenCode runs with from now on. */
export function noteChoice(link: Link, agent: string, model: string | undefined): void {
  const mode = modeOf(link, agent);
  link.inPane = { agent, model };
  link.record((recording) => {
    const asked = recording.spec.model ?? splitArguments(link.spec().args).model;
    // The user has chosen another in the pane.
    if (asked && asked !== model && !link.isHeadless) recording.changeSpec({ model });
    noteNextSettings(recording, { mode, model });
  });
}

/** Follows the mode, the model and the context. `isReloaded` is true when this OpenCode has had our plugin before. */
export function takeReadings(link: Link, isReloaded: boolean): Handlers {
  /** A command may have an agent or a model of its own, for that one prompt. */
  let apart: 'next' | 'now' | undefined;
  let window = 0;

  return {
    settings(data): SettingsChanges {
      const { mode, model, args } = link.spec();
      const isOurs = !link.argsByHand;
      // It is reloaded for the mode of the message that is next.
      const next = link.isHeadless ? undefined : readInbox(link.agent).messages[0]?.mode;
      link.permissions = v.parse(PermissionsSchema, data);
      link.overrides = isOurs || isReloaded ? overridesFor(link.permissions, next ?? mode) : {};
      const asked = isOurs ? nameOf(modelNamed(model ?? splitArguments(args).model)) : undefined;
      return { permissions: link.overrides, model: asked };
    },

    'command apart'(): void {
      apart = 'next';
    },

    prompt(data): void {
      const { sessionID } = v.parse(v.object({ info: InSessionSchema }), data).info;
      if (apart === 'next') apart = 'now';
      else if (link.own(sessionID) || !link.isBusy) apart = undefined;
    },

    request(data): void {
      const { sessionID, agent, model, window: size } = v.parse(RequestSchema, data);
      const reply = link.own(sessionID)?.openReply();
      if (agent === 'title' || !reply || !isTurn(reply)) return;
      // The context is measured against the model that the agent goes on with.
      if (!apart || nameOf(model) === readState(link.agent).model) window = size;
      if (!apart) noteChoice(link, agent, nameOf(model));
    },

    'message.part.updated'(data): void {
      const { sessionID, part } = v.parse(v.object({ ...InSessionSchema.entries, part: PartSchema }), data);
      const reply = part.tokens && link.own(sessionID)?.message(part.messageID)?.info;
      if (!part.tokens || !reply || !isTurn(reply)) return;
      const { input, output, reasoning, cache } = part.tokens;
      const used = input + output + reasoning + cache.read + cache.write;
      if (used) link.record((recording) => noteContext(recording, window ? { used, size: window } : null));
    },

    'session.compacted'(data): void {
      if (link.own(v.parse(InSessionSchema, data).sessionID)) link.record((recording) => noteContext(recording, null));
    },
  };
}
