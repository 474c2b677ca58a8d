import { configPath } from '../../data/store/config';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { requireTrusted, withTrusted } from '../../data/store/project';
import { commandsOf, DEFAULT_CHECK_MINUTES, type Suite } from '../../domain/check';
import type { Config } from '../../domain/config';
import { Refusal } from '../../domain/refusal';

/** The config's checks. The code of an agent that runs in a sandbox is checked in one too. */
export function suiteOf(
  { checks, setup, setupInputs = [], teardown, env, ports, sandbox }: Config,
  agent?: LoadedAgent,
): Suite {
  const chosen = checks.sandbox && { kind: checks.sandbox, env: sandbox.env };
  return {
    commands: commandsOf(checks),
    setup,
    setupInputs,
    teardown,
    env,
    ports,
    keep: checks.keep ?? [],
    sandbox: chosen ?? agent?.storedSpec?.sandbox,
    timeoutSeconds: (checks.minutes ?? DEFAULT_CHECK_MINUTES) * 60,
  };
}

/** For showing results, and for what nobody waits for. It refuses nothing. */
export function usualSuite(agent: LoadedAgent): Suite {
  return suiteOf(withTrusted(agent.config, agent.project), agent);
}

/** For a command that runs it. */
export function requireSuite(agent: LoadedAgent): Suite {
  return suiteOf(requireTrusted(agent.requireConfig(), agent.project), agent);
}

export function requireCommands(suite: Suite, { root, name }: AgentPaths): Suite {
  if (suite.commands.length) return suite;
  throw new Refusal(
    'no_checks',
    'No checks are configured.',
    `Name your test command once, as in \`mission-control check ${name} --save -- npm test\`, or put "checks": {"test": COMMAND} in ${configPath(root)}.`,
  );
}
