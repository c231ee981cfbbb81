import { expect, it } from 'vitest';
import { lookUp, namesIn } from './catalog.ts';
import etcd from './generated/etcd.json' with { type: 'json' };
import kubernetes from './generated/kubernetes.json' with { type: 'json' };

it.each([
  ['kube-apiserver', 'request-timeout', 34, { state: 'present', type: 'duration' }],
  ['kube-apiserver', 'kubelet-port', 34, { state: 'present' }],
  ['kube-apiserver', 'insecure-port', 34, { state: 'removed', when: 'in 1.24' }],
  ['kube-apiserver', 'insecure-port', 27, { state: 'removed' }],
  ['kube-apiserver', 'insecure-port', 19, { state: 'present' }],
  ['kube-apiserver', 'insecure-port', 14, { state: 'unproven' }],
  ['kube-apiserver', 'authentication-config', 25, { state: 'not-yet', when: 'between 1.26 and 1.29' }],
  ['kube-apiserver', 'authentication-config', 14, { state: 'not-yet' }],
  ['kube-apiserver', 'authentication-config', 27, { state: 'unproven' }],
  ['kube-apiserver', 'authentication-config', 36, { state: 'unproven' }],
  ['kube-apiserver', 'toString', 34, { state: 'unknown' }],
  ['kube-apiserver', 'toString', 27, { state: 'unlisted' }],
  ['feature-gate', 'SidecarContainers', 32, { state: 'present', enabled: true }],
  ['feature-gate', 'SidecarContainers', 35, { state: 'unproven', enabled: true, locked: true }],
  ['admission-plugin', 'PodSecurityPolicy', 25, { state: 'removed', when: 'in 1.25' }],
  ['etcd', 'quota-backend-bytes', 5, { state: 'present', type: 'integer' }],
])('%s %s in minor %i', (table, name, minor, expected) => expect(lookUp(table, name, minor)).toMatchObject(expected));

it('lists the names of one release', () => {
  expect(namesIn('admission-plugin', 24)).toContain('PodSecurityPolicy');
  expect(namesIn('admission-plugin', 25)).not.toContain('PodSecurityPolicy');
});

// What is said of a release with no catalog rests on this.
it.each([kubernetes, etcd])('has no name that went and came back', ({ versions, tables }) => {
  const rows = Object.values(tables).flatMap((table) => Object.entries(table));
  expect(rows.filter(([, history]) => history.length !== versions.length || !/^-*[a-zA-Z]+-*$/.test(history))).toEqual(
    [],
  );
});
