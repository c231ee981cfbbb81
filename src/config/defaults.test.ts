import { expect, it } from 'vitest';
import { clusterSpecOf, timeoutsOf } from './defaults.ts';
import { controlPlaneEndpointOf, dnsAddressOf } from './endpoints.ts';
import { imagesOf } from './images.ts';

const specOf = (cluster) => clusterSpecOf(cluster, '1.34.3');

it('keeps fields that it does not know, at any depth, and fills empty text', () => {
  const spec = specOf({ future: 1, networking: { future: 2, dnsDomain: '' }, etcd: { local: { future: 3 } } });
  expect(spec).toMatchObject({
    kubernetesVersion: 'v1.34.3',
    future: 1,
    networking: { future: 2, dnsDomain: 'cluster.local' },
    etcd: { local: { future: 3, dataDir: '/var/lib/etcd' } },
  });
  expect(specOf(spec)).toEqual(spec);
});

it('gives an external etcd no local one, and disabled parts no image', () => {
  const spec = specOf({ etcd: { external: { endpoints: ['https://a:2379'] } }, dns: { disabled: true } });
  expect(spec.etcd.local).toBeUndefined();
  expect(Object.keys(imagesOf(spec))).toEqual([
    'kube-apiserver',
    'kube-controller-manager',
    'kube-scheduler',
    'kube-proxy',
    'pause',
  ]);
});

it("turns a build suffix's + into what a tag can hold", () => {
  expect(imagesOf(clusterSpecOf(undefined, 'v1.34.3+acme.1'))['kube-proxy']).toMatch(/:v1\.34\.3_acme\.1$/);
});

it('gives time limits in milliseconds', () => {
  expect(timeoutsOf({ discovery: '90s' })).toMatchObject({ discovery: 90_000, kubeletHealthCheck: 240_000 });
});

it.each([
  [undefined, 'https://[fd00::1]:8443'],
  ['api.example.test', 'https://api.example.test:8443'],
  ['fd00::2', 'https://[fd00::2]:8443'],
  ['192.0.2.1:443', 'https://192.0.2.1:443'],
])('reaches controlPlaneEndpoint %s at %s', (controlPlaneEndpoint, url) => {
  const endpoint = { advertiseAddress: 'fd00::1', bindPort: 8443 };
  expect(controlPlaneEndpointOf(specOf({ controlPlaneEndpoint }), endpoint)).toBe(url);
});

it('refuses a Service subnet with no room for DNS', () => {
  expect(() => dnsAddressOf(specOf({ networking: { serviceSubnet: '10.0.0.0/29' } }))).toThrow('too small');
});

it.each([
  [undefined, 'ECDSA-P256'],
  ['RSA-2048', 'ECDSA-P256'],
  ['ECDSA-P384', 'ECDSA-P384'],
])('takes the ECDSA gate beside the algorithm %s for %s', (encryptionAlgorithm, used) => {
  expect(specOf({ featureGates: { PublicKeysECDSA: true }, encryptionAlgorithm }).encryptionAlgorithm).toBe(used);
});
