import { homedir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { formatServer, type McpSupport, parseServer, whyNotPlainName } from '../../core/harness/mcp';
import { folders } from './folders';

const ProjectsSchema = v.object({ projects: v.record(v.string(), v.unknown()) });
const ProjectSchema = v.object({ mcpServers: v.record(v.string(), v.unknown()) });

export const CLAUDE_MCP: McpSupport = {
  userFile(): string {
    const { variable, home } = folders();
    // This one file lies beside the default folder, but inside a folder that the user chose.
    return join(process.env[variable] ? home : homedir(), '.claude.json');
  },
  projectFile: '.mcp.json',
  key: 'mcpServers',
  privateServers(settings, project): Record<string, unknown> {
    const entry = v.is(ProjectsSchema, settings) && settings.projects[project];
    return v.is(ProjectSchema, entry) ? entry.mcpServers : {};
  },
  parse: parseServer,
  format: formatServer,
  whyUnsupported: (name, { cwd }) => whyNotPlainName(name) ?? (cwd ? 'it sets cwd' : undefined),
};
