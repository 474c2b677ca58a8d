import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where each harness keeps a user's settings. */
export interface HarnessFolders {
  home: string;
  /** Its general settings, which hold its hooks. */
  settings: string;
  /** The file that lists its MCP servers. */
  servers: string;
  skills: string;
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function withTilde(path: string): string {
  return path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
}

const LAYOUTS = {
  pi: { variable: 'PI_CODING_AGENT_DIR', home: '~/.pi/agent', settings: 'settings.json', servers: 'mcp.json' },
  claude: { variable: 'CLAUDE_CONFIG_DIR', home: '~/.claude', settings: 'settings.json', servers: '.claude.json' },
  codex: { variable: 'CODEX_HOME', home: '~/.codex', settings: 'config.toml', servers: 'config.toml' },
};

export function folderVariable(harness: keyof typeof LAYOUTS): string {
  return LAYOUTS[harness].variable;
}

export function harnessFolders(harness: keyof typeof LAYOUTS): HarnessFolders {
  const layout = LAYOUTS[harness];
  const chosen = process.env[layout.variable];
  const home = resolve(expandHome(chosen || layout.home));
  return {
    home,
    settings: join(home, layout.settings),
    // Claude Code keeps this one file beside its default folder, and inside a chosen one.
    servers: join(harness === 'claude' && !chosen ? homedir() : home, layout.servers),
    skills: join(home, 'skills'),
  };
}
