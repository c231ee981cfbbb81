import { expect, it, vi } from 'vitest';
import { untilNodesWork } from './restart.ts';

vi.mock('../clients/kubernetes.ts', () => ({
  KubeClient: class {
    close = vi.fn();
  },
}));
vi.mock('../diagnose/doctor.ts', () => ({ diagnoseNode: () => Promise.resolve({ findings: [] }) }));
vi.mock('../workflows/node/api-server.ts', () => ({
  administratorAccess: vi.fn(),
  isReady: () => Promise.resolve(false),
}));

it("waits for as long as the config's timeouts say", async () => {
  const operation = { signal: new AbortController().signal, report: () => undefined };
  const expected = { hasPodNetwork: true, timeouts: { controlPlaneComponentHealthCheck: '50ms' } };
  const waiting = untilNodesWork('x', [{ role: 'control-plane' }], expected, operation);
  await expect(waiting).rejects.toThrow('did not come to work in time');
});
