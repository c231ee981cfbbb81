import { expect, it } from 'vitest';
import { endpointOf } from './services.ts';

it.runIf(process.platform === 'linux')("gives a node's own address only where the machine reaches it", () => {
  const ports = [{ containerPort: 30080, hostPort: 8080, listenAddress: '0.0.0.0', protocol: 'TCP' }];
  const node = { address: '10.213.128.2', ports };
  const on = (driver, isolated, port) =>
    endpointOf({ driver, isolated, nodes: [node] }, node, { port, protocol: 'TCP', ipFamilies: ['IPv4'] });
  expect(on('docker', false, 30081)).toBe('10.213.128.2:30081');
  expect(on('namespace', true, 30081)).toBe('10.213.128.2:30081');
  expect(on('docker', true, 30080)).toBe('127.0.0.1:8080');
  expect(() => on('docker', true, 30081)).toThrow('30081 is not published');
});

it.runIf(process.platform === 'linux')("gives an address of the Service's own family", () => {
  const published = (containerPort, hostPort, listenAddress) => ({
    containerPort,
    hostPort,
    listenAddress,
    protocol: 'TCP',
  });
  const ports = [published(30080, 8004, '0.0.0.0'), published(30080, 8006, '::'), published(30081, 8104, '0.0.0.0')];
  const node = { address: '10.213.128.2', ipv6Address: 'fd00::2', ports };
  const at = (port, ...ipFamilies) => endpointOf({ nodes: [node] }, node, { port, protocol: 'TCP', ipFamilies });
  expect(at(30080, 'IPv4')).toBe('127.0.0.1:8004');
  expect(at(30080, 'IPv6')).toBe('[::1]:8006');
  expect(at(30081, 'IPv6')).toBe('[fd00::2]:30081');
  expect(at(30082, 'IPv6', 'IPv4')).toBe('10.213.128.2:30082');
});
