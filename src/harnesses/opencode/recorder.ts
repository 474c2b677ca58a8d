import * as v from 'valibot';
import { chosenHome } from '../../core/harness/folders';
import { agentVariables, identify } from '../../core/harness/identity';
import { recordSafely } from '../../core/record/recording';
import { startSession } from '../../core/record/sessions';
import { logError } from '../../data/os/debug-log';
import { argumentsOf, refOf } from '../../data/os/processes';
import { saveOffer } from '../../data/store/offer';
import type { AgentPaths } from '../../data/store/paths';
import { OfferSchema } from '../../domain/offer';
import { relayQuestions } from './asking';
import { folders } from './folders';
import { apiThrough, type Handlers, Link } from './link';
import type { PluginCalls, Tell, Welcome } from './protocol';
import { takeReadings } from './readings';
import { IdSchema } from './schemas';
import { sessionAt } from './session';
import { obeyActions } from './steering';
import { recordTurns } from './turns';

const HelloSchema = v.object({ cwd: v.string(), isHeadless: v.boolean(), session: v.optional(IdSchema) });

/** Answers the plugin of the OpenCode that has this process id. It never fails. */
export function makeRecorder(pid: number, plugin: PluginCalls): Tell {
  const parts: Handlers[] = [{ hello }];

  async function keepOffer(agent: AgentPaths): Promise<void> {
    saveOffer(agent, v.parse(OfferSchema, await plugin.offer()));
  }

  function hello(data: unknown): Welcome | undefined {
    const { cwd, isHeadless, session } = v.parse(HelloSchema, data);
    const self = refOf(pid);
    const identity = parts.length === 1 && identify('opencode', self, cwd);
    if (!identity) return undefined;
    const link = new Link(identity.agent, apiThrough(plugin), isHeadless);
    return recordSafely(link.agent, (recording) => {
      identity.introduce(recording, { headless: isHeadless });
      // OpenCode loads its plugins again when its settings change, and may be in another session by then.
      const isReloaded = recording.state.process?.pid === pid;
      const shown = (isReloaded && sessionAt(recording.state.conversation)) || session;
      startSession(recording, { process: self, oneShot: isHeadless, home: chosenHome(folders()) });
      if (!recording.state.launch.ours) link.argsByHand = argumentsOf(pid);
      parts.push(relayQuestions(link), takeReadings(link, isReloaded), recordTurns(link), obeyActions(link, shown));
      if (!isHeadless) keepOffer(link.agent).catch((error) => logError("listing OpenCode's commands", error));
      return { env: agentVariables(link.agent, recording.spec) };
    });
  }

  return async ({ name, data }) => {
    const replies = parts.map(async (handlers) => {
      try {
        return Object.hasOwn(handlers, name) ? await handlers[name]?.(data) : undefined;
      } catch (error) {
        return logError(`handling OpenCode's ${name}`, error);
      }
    });
    return (await Promise.all(replies)).find((reply) => reply !== undefined);
  };
}
