import { describe, expect, it } from 'vitest';
import { causeOf } from './causes.ts';
import { parseJournalLine } from './journal.ts';
import { kubeletExits, podTroubleOf, refusalsOf } from './kubelet-log.ts';
import { isConclusive } from './verdict.ts';

const says = (time, run, message) => ({ time, run, message });
const failedRun = (time, words) => [
  { ...says(time, time, 'Started'), event: 'started' },
  says(time, time, `E0102 run.go:72] "command failed" err="${words}"`),
  { ...says(time, time, 'Main process exited'), event: 'exited' },
];
const isFatal = (entries) => isConclusive('exit', kubeletExits(entries) ?? { evidence: [], times: [] });

describe("the kubelet's exits", () => {
  it('reads a message that the journal holds as bytes, and names the mangled path', () => {
    const line =
      'F0102 server.go:199] unable to load client CA file C:\var\\lib\\ca.crt: open C:\var\\lib\\ca.crt: no such file or directory';
    const json = JSON.stringify({
      __REALTIME_TIMESTAMP: '5000',
      _SYSTEMD_INVOCATION_ID: 1,
      MESSAGE: [...Buffer.from(line)],
    });
    const [started, , exited] = failedRun(1, '');
    const { evidence } = kubeletExits([started, ...parseJournalLine(json), exited])!;
    expect(evidence).toEqual([line]);
    expect(causeOf(evidence)).toMatchObject({
      rule: 'mangled-path',
      meaning: expect.stringContaining('C:\var\\lib\\ca.crt'),
    });
  });

  it('believes a lasting cause at once', () => expect(isFatal(failedRun(1, 'unknown flag: --x'))).toBe(true));

  it('gives an unknown cause time to heal', () => {
    const runs = [1, 1000, 11_000].map((time) => failedRun(time, 'something new'));
    expect([1, 2, 3].map((count) => isFatal(runs.slice(0, count).flat()))).toEqual([false, false, true]);
  });

  it('waits long for a neighbour that is slow', () => {
    expect(isFatal([1, 10_000, 20_000, 30_000].flatMap((time) => failedRun(time, 'connection refused')))).toBe(false);
  });

  it('counts no run that began earlier, was told to stop, or was followed by one that works', () => {
    const run = failedRun(1, 'unknown flag: --x');
    expect(kubeletExits(run.slice(1))).toBeUndefined();
    expect(kubeletExits([...run, { ...says(1, 1, 'Stopping'), event: 'stopping' }])).toBeUndefined();
    expect(kubeletExits([...run, says(2, 2, '"Successfully registered node"')])).toBeUndefined();
  });
});

describe("the kubelet's complaints", () => {
  const complaint = (time, words) =>
    says(time, 1, `E0102 "Error syncing pod, skipping" err="${words}" pod="kube-system/etcd-a"`);

  it('belong to one component, until it has a newer container', () => {
    const entries = [complaint(5, 'ErrImageNeverPull'), complaint(6, 'CrashLoopBackOff')];
    expect(podTroubleOf('etcd', entries, [])?.times).toEqual([5]);
    expect(podTroubleOf('kube-apiserver', entries, [])).toBeUndefined();
    expect(podTroubleOf('etcd', entries, [{ name: 'etcd', state: 'created', createdAt: 7 }])).toBeUndefined();
  });

  it('are no failure while a sandbox image is merely slow', () => {
    const slow = complaint(1, 'failed to get sandbox image \\"pause\\": context deadline exceeded');
    expect(isConclusive('complaint', podTroubleOf('etcd', [slow], [])!)).toBe(false);
  });

  it('tell a refusal from a server that is not up yet', () => {
    const tried = (time, words) => says(time, 1, `"Unable to register node with API server" err="${words}"`);
    expect(refusalsOf([tried(1, 'x509: unknown authority'), tried(2, 'connection refused')])).toBeUndefined();
    expect(refusalsOf([tried(1, 'connection refused'), tried(2, 'x509: unknown authority')])?.times).toEqual([2]);
  });
});

it.each([
  ['kube-root-ca.crt', false],
  ['mistyped', true],
])('waits for a missing ConfigMap only if a controller is yet to write it: %s', (name, isFault) => {
  const line = `MountVolume.SetUp failed for pod "kube-proxy-abcde" : configmap "${name}" not found`;
  const entries = [1000, 3000, 9000].map((time) => says(time, 1, line));
  expect(isConclusive('complaint', podTroubleOf('kube-proxy', entries, [])!)).toBe(isFault);
});
