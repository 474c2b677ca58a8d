import { join } from 'node:path';
import {
  formatServer,
  type McpSupport,
  parseServer,
  valuesOf,
  whyNotPlainName,
  whyNotPlainServer,
} from '../../core/harness/mcp';
import { folders } from './folders';

export const PI_MCP: McpSupport = {
  userFile: () => join(folders().home, 'mcp.json'),
  projectFile: '.pi/mcp.json',
  key: 'mcpServers',
  parse: parseServer,
  format: formatServer,
  whyUnsupported: (name, server) =>
    whyNotPlainName(name) ??
    whyNotPlainServer(server) ??
    (valuesOf(server).some((value) => /\$\{\w+:-/.test(value)) ? 'a variable has a default' : undefined),
  whyNotPortable: (server) =>
    valuesOf(server).some((value) => value.startsWith('!'))
      ? 'a value starts with "!", which pi runs as a command'
      : undefined,
};
