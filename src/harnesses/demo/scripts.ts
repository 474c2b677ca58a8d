import type { Mode } from '../../domain/prompt';
import { ALWAYS, type Answer } from '../../domain/question';
import { SMALL_MODEL } from './offer';

/** One scripted tool call. `fails` is the error that it reports. */
export type DemoCall =
  | { tool: 'read'; path: string }
  | { tool: 'write'; path: string; content: string }
  | { tool: 'edit'; path: string; from: string; to: string }
  | { tool: 'remove'; path: string }
  /** It keeps both sides of each conflict in the file. */
  | { tool: 'resolve'; path: string }
  | { tool: 'test' }
  /** A command that needs the user's permission. It is never really run. */
  | { tool: 'permit'; command: string }
  | { tool: 'plan'; plan: string }
  | { tool: 'choose'; question: string; options: Record<string, string> };

export interface Script {
  turns: DemoCall[][];
  reply: string;
  /** How it goes on by the user's answer to its last move. */
  after?(answer: Answer): Script;
}

export interface DemoPart {
  name: string;
  prompt: string;
  mode?: Mode;
  model?: string;
  script: Script;
}

export const DEMO_PROJECT: Record<string, string> = {
  'README.md': '# shop\n\nA tiny shop, made for the demo. Check it with `node check.js`.\n',
  'context/current-state.md': `# Current state

## Active

Getting the shop ready for version 1.0.

## Next

- Land the discount and the free shipping. Both add a line to check.js.

## Blockers

- Nobody has chosen where the orders are kept.

## Decisions
`,
  'check.js': `const assert = require('node:assert');
const { total } = require('./src/cart.js');
const { login } = require('./src/login.js');

assert.equal(total([{ price: 250, count: 2 }]), 500, 'two items of 250 cost 500');
assert.equal(login('ada', 'lovelace'), true, 'the right password gets in');
assert.equal(login('ada', 'guess'), false, 'a wrong password stays out');
`,
  'src/cart.js': `function total(items) {
  return items.reduce((sum, item) => sum + item.price * item.count, 0);
}

module.exports = { total };
`,
  'src/login.js': `const { passwords } = require('./users.js');

function login(name, password) {
  return passwords[name] === password;
}

module.exports = { login };
`,
  'src/users.js': "module.exports = { passwords: { ada: 'lovelace' } };\n",
};

export const read = (path: string): DemoCall => ({ tool: 'read', path });
export const write = (path: string, content: string): DemoCall => ({ tool: 'write', path, content });
export const edit = (path: string, from: string, to: string): DemoCall => ({ tool: 'edit', path, from, to });
const permit = (command: string): DemoCall => ({ tool: 'permit', command });
export const test: DemoCall = { tool: 'test' };

const LIMITER = `const attempts = new Map();

function allowed(name) {
  attempts.set(name, (attempts.get(name) ?? 0) + 1);
  return attempts.get(name) <= 5;
}

module.exports = { allowed };
`;

const DOCS_REPLY = `Each module has a page under \`docs/\`, linked from the **README**:

- \`cart\` adds up an order
- \`login\` checks a password
- \`users\` holds the accounts

The pages have no examples yet. One for the cart would be:

\`\`\`js
const { total } = require('./src/cart.js');

total([
  { price: 250, count: 2 }, // in cents
]);
\`\`\`

Shall I add one like it to each page?`;

export const PUBLISH = 'Publish version 1.0 of the shop';

/** This one has landed before the demo opens, so that there is a history. */
export const DEMO_LANDED = {
  name: 'logs',
  prompt: 'Keep logs out of git',
  script: { turns: [[write('.gitignore', '*.log\n')]], reply: 'git now ignores logs.' },
};

/** The demo's agents, by the prompt that each is given. */
export const DEMO_CAST: DemoPart[] = [
  {
    name: 'auth',
    prompt: 'Add rate limiting to login',
    script: {
      turns: [
        [read('src/login.js'), read('src/users.js'), read('check.js')],
        [write('src/limiter.js', LIMITER)],
        [
          edit('src/login.js', '\n\nfunction', "\nconst { allowed } = require('./limiter.js');\n\nfunction"),
          edit('src/login.js', 'return passwords', 'return allowed(name) && passwords'),
          test,
        ],
        [edit('src/login.js', ' && passwords[name] === password', ''), { tool: 'remove', path: 'src/users.js' }, test],
      ],
      reply: 'I also tidied the password check away, and now the test fails. Send me the failure, or roll me back!',
    },
  },
  {
    name: 'billing',
    prompt: 'Give orders over 100.00 a discount',
    script: {
      turns: [
        [read('src/cart.js')],
        [write('src/discount.js', 'module.exports = (cents) => (cents > 10000 ? Math.round(cents * 0.9) : cents);\n')],
        [edit('src/cart.js', 'function total', "const discount = require('./discount.js');\n\nfunction total")],
        [edit('src/cart.js', 'return items', 'return discount(items'), edit('src/cart.js', ', 0);', ', 0));'), test],
        [
          edit(
            'check.js',
            '\nassert.equal(login',
            '\nassert.equal(total([{ price: 20000, count: 1 }]), 18000);\nassert.equal(login',
          ),
        ],
        [test],
      ],
      reply: 'Orders over 100.00 now get 10% off, with a check for it.',
    },
  },
  {
    name: 'docs',
    prompt: 'Document the modules',
    model: SMALL_MODEL.id,
    script: {
      turns: ['cart', 'login', 'users'].flatMap((name) => [
        [read(`src/${name}.js`)],
        [write(`docs/${name}.md`, `# ${name}\n\nSee \`src/${name}.js\`.\n`)],
        [edit('README.md', '`node check.js`.\n', `\`node check.js\`.\n- [${name}](docs/${name}.md)\n`)],
      ]),
      reply: DOCS_REPLY,
    },
  },
  {
    name: 'release',
    prompt: PUBLISH,
    script: {
      turns: [
        [read('README.md'), test],
        [write('CHANGELOG.md', '# Changes\n\n## 1.0 (not published)\n\n- A cart and a login.\n')],
        [permit('npm publish --access public')],
      ],
      reply: '',
      after: ({ accepted, chosen, message }) =>
        accepted
          ? {
              turns: [
                // It needs no second answer.
                ...(chosen.includes(ALWAYS) ? [[permit('npm publish --tag stable')]] : []),
                [edit('CHANGELOG.md', ' (not published)', '')],
              ],
              reply: 'The changelog now lists **1.0** as published. I am scripted, so nothing left this machine.',
            }
          : { turns: [], reply: `I did not publish, and the changelog says so.${message ? `\n\n> ${message}` : ''}` },
    },
  },
  {
    name: 'shipping',
    prompt: 'Ship orders over 50.00 for free',
    script: {
      turns: [
        [read('src/cart.js'), read('check.js')],
        [write('src/shipping.js', 'module.exports = (cents) => (cents > 5000 ? 0 : 490);\n')],
        [
          // The billing agent adds its check on the same line, so the two conflict.
          edit(
            'check.js',
            '\nassert.equal(login',
            "\nassert.equal(require('./src/shipping.js')(6000), 0);\nassert.equal(login",
          ),
          test,
        ],
      ],
      reply: 'Shipping costs 4.90, and nothing above 50.00. I added a check for it.',
    },
  },
  {
    name: 'storage',
    prompt: 'Keep the orders across a restart',
    script: {
      turns: [
        [read('src/cart.js')],
        [
          {
            tool: 'choose',
            question: 'Where should the orders be kept?',
            options: {
              SQLite: 'One file, and no server to run',
              Postgres: 'A server, for when the shop grows',
              'JSON file': 'The least code, but one writer at a time',
            },
          },
        ],
      ],
      reply: '',
      after: ({ chosen: [store] }) =>
        store
          ? {
              turns: [[write('src/orders.js', `module.exports = { store: ${JSON.stringify(store)} };\n`)], [test]],
              reply: `\`src/orders.js\` now names the store: ${store}.`,
            }
          : { turns: [], reply: 'Then the orders stay in memory for now.' },
    },
  },
];

/** Its plan is for a person to approve, so it plays only where there is a terminal. */
export const DEMO_PLANNER: DemoPart = {
  name: 'wishlist',
  prompt: 'Let customers keep a wish list',
  mode: 'plan',
  script: {
    turns: [[write('src/wishes.js', 'module.exports = new Map();\n')], [test]],
    reply: '`src/wishes.js` keeps a list for each customer.',
  },
};
