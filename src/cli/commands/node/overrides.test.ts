import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../../check/load.ts';
import { initOverrides, loadJoin } from './overrides.ts';

const head = (kind) => `apiVersion: kubeadm.k8s.io/v1beta4\nkind: ${kind}Configuration\n`;

describe("init's token flags", () => {
  const first = { token: 'aaaaaa.0123456789abcdef', groups: ['system:bootstrappers:mine'], ttl: '5h' };
  const second = { token: 'bbbbbb.0123456789abcdef' };
  const tokensWith = (flags, tokens) => {
    const source = { name: 'init.yaml', text: `${head('Init')}bootstrapTokens: ${JSON.stringify(tokens)}\n` };
    return loadConfig(source, { reader: 'init', overrides: initOverrides(flags) }).documents.init.bootstrapTokens;
  };

  it("change only what they name of the file's first token", () => {
    const token = 'cccccc.0123456789abcdef';
    expect(tokensWith({ 'token-ttl': '1h' }, [first, second])).toEqual([{ ...first, ttl: '1h' }, second]);
    expect(tokensWith({ token }, [first, second])).toEqual([{ ...first, token }, second]);
    expect(tokensWith({ token }, [])).toEqual([{ token }]);
  });

  it('do not quietly give a token two ends', () => {
    expect(() => tokensWith({ 'token-ttl': '1h' }, [{ ...second, expires: '2099-01-01T00:00:00Z' }])).toThrow(/ttl/);
  });
});

it("adds names to the file's for the API server, and replaces its phases to skip", () => {
  const text = `${head('Cluster')}apiServer: {certSANs: [a.test]}\n---\n${head('Init')}skipPhases: [addon]\n`;
  const overrides = initOverrides({ 'apiserver-cert-extra-sans': ['b.test'], 'skip-phases': ['preflight'] });
  const { cluster, init } = loadConfig({ name: 'init.yaml', text }, { reader: 'init', overrides }).documents;
  expect([cluster.apiServer.certSANs, init.skipPhases]).toEqual([['a.test', 'b.test'], ['preflight']]);
});

describe("a joining node's role", () => {
  const worker = `${head('Join')}discovery: {file: {kubeConfigPath: /cluster.conf}}\n`;
  const plane = `${worker}controlPlane: {}\n`;
  const address = { 'apiserver-advertise-address': '10.0.0.5' };
  const controlPlaneOf = (text, flags) =>
    loadJoin({ name: 'join.yaml', text }, { ...flags, config: 'join.yaml' }, undefined, {}).documents.join.controlPlane;

  it.each([
    ['the file', plane, address],
    ['--control-plane', worker, { ...address, 'control-plane': true }],
  ])('is control plane by %s', (_, text, flags) => {
    expect(controlPlaneOf(text, flags)).toEqual({ localAPIEndpoint: { advertiseAddress: '10.0.0.5' } });
  });

  it.each([
    [worker, address, 'are for a control plane'],
    [worker, { 'certificate-key': 'ab'.repeat(32) }, 'are for a control plane'],
    [plane, { 'control-plane': false }, 'contradicts'],
  ])('is never changed in passing: %#', (text, flags, message) => {
    expect(() => controlPlaneOf(text, flags)).toThrow(message);
  });
});
