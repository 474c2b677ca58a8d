import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeSettings } from '../../src/data/os/editable-text';
import { readSettings, withJsonValue, withTomlTables } from '../../src/data/os/settings-files';
import { makeWorld, read, write } from '../support/world';

function settings(name: string, text: string) {
  const { home } = makeWorld();
  write(home, { [name]: text });
  return readSettings(join(home, name));
}

test('adds to JSON in its own style, and leaves each comment on its line', () => {
  const before = '\ufeff{\r\n\t// mine\r\n\t"a": {"x":1} // why\r\n}\r\n';
  const edited = withJsonValue(settings('s.json', before), ['hooks', 'Stop', -1], 'x');
  expect(edited.text).toBe(
    '\ufeff{\r\n\t// mine\r\n\t"a": {"x":1}, // why\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t"x"\r\n\t\t]\r\n\t}\r\n}\r\n',
  );
  expect(withJsonValue(edited, ['hooks'], undefined).text).toBe(before);
});

test.each([
  ['', ['a'], 1, { a: 1 }],
  ['{"a":[1,2]}', ['a', 1], undefined, { a: [1] }],
  ['{"a":[1,2]}', ['a', 0], undefined, { a: [2] }],
  ['{"a":[1,]}', ['a', -1], 2, { a: [1, 2] }],
  ['{"a":null}', ['a', 'b'], 2, { a: { b: 2 } }],
  ['{ "a": 1 }', ['a'], undefined, {}],
])('edits %j at %j', (text, path, value, expected) => {
  expect(withJsonValue(settings('s.json', text), path, value).value).toEqual(expected);
});

test('refuses what does not parse without quoting it, and a TOML table that cannot grow', () => {
  expect(() => settings('s.json', '{\n"key": "secret" oops}')).toThrow(/not valid JSON at line 2\.$/);
  expect(() => settings('s.toml', 'a = 1\nkey = "secret')).toThrow(/not valid TOML at line 2\.$/);
  expect(() => withTomlTables(settings('s.toml', 'a = {}'), { a: { b: { c: 1 } } })).toThrow(/inline table/);
});

test('writes through a symlink, keeps the mode, backs up, and refuses a file that changed meanwhile', () => {
  const { path } = settings('real.toml', '# mine\r\na = 1');
  const link = path.replace('real', 'link');
  fs.chmodSync(path, 0o640);
  fs.symlinkSync(path, link);
  const edited = withTomlTables(readSettings(link), { b: { c: 1 } });
  expect(read(writeSettings(edited))).toBe('# mine\r\na = 1');
  expect(read(path)).toBe('# mine\r\na = 1\r\n\r\n[b]\r\nc = 1\r\n');
  expect([fs.lstatSync(link).isSymbolicLink(), fs.statSync(path).mode & 0o777]).toEqual([true, 0o640]);
  expect(() => writeSettings(edited)).toThrow(/changed while/);
});
