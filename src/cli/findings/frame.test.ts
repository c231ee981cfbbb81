import { createColors } from 'picocolors';
import { expect, it } from 'vitest';
import { codeFrame } from './frame.ts';

it.each([
  ['password: hunter2', 'password: *******'],
  ['{"password":"hunter2","user":"ada"}', '{"password":"*******","user":"ada"}'],
  ["secret: 'two words' # note", "secret: '*********' # note"],
  ['PROXY_PASSWORD=hunter2', 'PROXY_PASSWORD=*******'],
  ['- {name: DB_PASSWORD, value: hunter2}', '- {name: DB_PASSWORD, value: *******}'],
  ['client-key-data: LS0tLS1C', 'client-key-data: ********'],
  ['value: http://ada:hunter2@proxy', 'value: http://ada:*******@proxy'],
])('masks the secret in %s', (text, shown) => {
  const place = { source: { name: 'a', text }, start: 0, end: 1, line: 1, column: 1 };
  expect(codeFrame(place, createColors(false))[0]).toBe(`  1 | ${shown}`);
});

it.each([
  ['VAULT_TOKEN', '*******'],
  ['AWS_SECRET_ACCESS_KEY', '*******'],
  ['anonymous-auth', 'hunter2'],
])("goes by the name above a value, on a finding's line and on the one before: %s", (name, shown) => {
  const text = `- name: ${name}\n  value: hunter2\n  other: 1`;
  for (const [line, key] of [
    [2, 'value'],
    [3, 'other'],
  ] as const) {
    const start = text.indexOf(key);
    const place = { source: { name: 'a', text }, start, end: start + 5, line, column: 3 };
    expect(codeFrame(place, createColors(false))).toContain(`  2 |   value: ${shown}`);
  }
});
