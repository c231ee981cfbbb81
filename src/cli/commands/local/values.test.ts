import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { gatesIn } from '../../parse.ts';
import { driverIn, extraConfigIn, memoryIn, mountIn, portsIn } from './values.ts';

it.each(['2048', '2g', '2GB', '2Gi', '2048mb', '2147483648b'])('reads %s as 2 GiB', (text) => {
  expect(memoryIn(text)).toBe(2 ** 31);
});

it('reads back any port mapping', async () => {
  const port = fc.integer({ min: 1, max: 65535 });
  const address = fc.constantFrom(undefined, '127.0.0.1', '::1');
  const property = fc.property(
    address,
    port,
    port,
    fc.constantFrom('TCP', 'UDP'),
    (listenAddress, hostPort, containerPort, protocol) => {
      const prefix = listenAddress ? `${listenAddress === '::1' ? '[::1]' : listenAddress}:` : '';
      const text = `${prefix}${hostPort}:${containerPort}/${protocol.toLowerCase()}`;
      expect(portsIn(text)).toEqual([{ listenAddress, hostPort, containerPort, protocol }]);
    },
  );
  await fc.assert(property, { seed: 8 });
  expect(portsIn('80-81:90-91').map((it) => [it.hostPort, it.containerPort])).toEqual([
    [80, 90],
    [81, 91],
  ]);
  expect(portsIn('80')).toEqual([{ containerPort: 80, protocol: 'TCP' }]);
});

it('keeps dots, commas and signs in the value of a flag', () => {
  const { init, join } = extraConfigIn(['kubelet.node-labels=a.b/c=d,e=f']);
  const expected = [{ name: 'node-labels', value: 'a.b/c=d,e=f' }];
  expect([init, join].map((it) => it?.nodeRegistration?.kubeletExtraArgs)).toEqual([expected, expected]);
  expect(mountIn('/a:b:/c:ro')).toEqual({ hostPath: '/a:b', containerPath: '/c', readOnly: true });
});

it("adds up kubeadm's lists when they are repeated", () => {
  const lists = ['skip-phases=addon/coredns', 'skip-phases=addon/kube-proxy'];
  const checks = ['ignore-preflight-errors=Swap,Mem', 'ignore-preflight-errors=NumCPU'];
  const { init } = extraConfigIn([...lists, ...checks].map((it) => `kubeadm.${it}`));
  expect(init.skipPhases).toEqual(['addon/coredns', 'addon/kube-proxy']);
  expect(init.nodeRegistration.ignorePreflightErrors).toEqual(['Swap', 'Mem', 'NumCPU']);
});

it.each([
  [() => memoryIn('4'), /at least 512 MiB/],
  [() => memoryIn('lots'), /not an amount/],
  [() => portsIn('80-82:90'), /not a port mapping/],
  [() => portsIn('70000:80'), /not a port mapping/],
  [() => portsIn('localhost:80:80'), /not a port mapping/],
  [() => gatesIn(['A=maybe']), /does not set/],
  [() => mountIn('/only'), /not a mount/],
  [() => extraConfigIn(['api.v=1']), /cannot set "api.v"/],
  [() => extraConfigIn(['kubeadm.node-name=x']), /cannot set kubeadm.node-name/],
  [() => driverIn('virtualbox'), /no virtual machines/],
])('refuses %s', (read, message) => expect(read).toThrow(message));
