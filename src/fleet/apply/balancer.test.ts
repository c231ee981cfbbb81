import { expect, test } from 'vitest';
import { CONTROL_PLANE_ROLE } from '../../config/defaults.ts';
import { balancerFilesOf } from './balancer.ts';

test("an unlisted control plane is dialled on the fleet's port, not on the balancer's own", () => {
  const site = {
    ...{ name: 'a', role: 'control-plane', isFirst: true, address: '192.0.2.1' },
    documents: { init: { localAPIEndpoint: { bindPort: 6444 } } },
    seen: { kubeletFlags: [], links: [], addresses: [] },
  };
  const run = { sites: [site], file: { fleet: { virtualIP: { address: '192.0.2.100', port: 6443 } } } };
  const unlisted = {
    metadata: { labels: { [CONTROL_PLANE_ROLE]: '' } },
    status: { addresses: [{ type: 'InternalIP', address: '192.0.2.2' }] },
  };
  const text = balancerFilesOf(run, site, [unlisted])
    .map(({ content }) => content)
    .join('');
  expect(text.match(/(?<=^ {2}server )\S+/gm)).toEqual(['192.0.2.1:6444', '192.0.2.2:6444']);
});
