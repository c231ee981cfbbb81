import { expect, it } from 'vitest';
import { endpointOf } from './services.ts';

it.runIf(process.platform === 'linux')("gives a node's own address only where the machine reaches it", () => {
  const ports = [{ containerPort: 30080, hostPort: 8080, listenAddress: '0.0.0.0', protocol: 'TCP' }];
  const node = { address: '10.213.128.2', ports };
  const on = (driver, isolated, port) =>
    endpointOf({ driver, isolated, nodes: [node], subnets: { services: '10.96.0.0/16' } }, node, port, 'TCP');
  expect(on('docker', false, 30081)).toBe('10.213.128.2:30081');
  expect(on('namespace', true, 30081)).toBe('10.213.128.2:30081');
  expect(on('docker', true, 30080)).toBe('127.0.0.1:8080');
  expect(() => on('docker', true, 30081)).toThrow('30081 is not published');
});
