import { expect, test } from 'vitest';
import { checkConfig } from '../check.ts';
import { apiServer, args, cluster, init } from './support/test-documents.ts';

test.each([
  [cluster(apiServer('secure-port=8443')), 'alone; the kubeconfigs still follow localAPIEndpoint.bindPort.'],
  [
    init({ nodeRegistration: { name: 'a', kubeletExtraArgs: args('hostname-override=b') } }),
    'hostname-override overrides nodeRegistration.name, which then has no effect.',
  ],
])('a flag that fights a field is said to miss only what it does miss: %#', (document, words) => {
  const { findings } = checkConfig({ name: 'kubeadm.yaml', text: JSON.stringify(document) });
  expect(findings.find(({ rule }) => rule === 'flag-fights-field').message).toContain(words);
});
