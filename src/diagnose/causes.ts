import { unescaped } from './last-words.ts';

/** A failure that is recognised by a component's own words. One that is not here is still shown in those words. */
export interface Cause {
  readonly rule: string;
  readonly pattern: RegExp;
  /** `$1` and so on stand for the pattern's groups. */
  readonly meaning: string;
  readonly hint: string;
  /** The name of the setting behind it, where the words do not give it. */
  readonly setting?: RegExp;
  /** `lasting` is believed on first sight. `passing` is what a slow or restarting neighbour causes. */
  readonly course?: 'lasting' | 'passing';
}

const causes: readonly Cause[] = [
  {
    rule: 'mangled-path',
    pattern: /(?:open|stat) (\S*(?![\n\t])\p{Cc}[^:\n]*)/u,
    meaning: 'the path $1 holds a control character, because a backslash in it was read as an escape',
    hint: 'Write the path with forward slashes. In a systemd unit, \\v, \\b and the like are control characters.',
    course: 'lasting',
  },
  {
    rule: 'disk-full',
    pattern: /no space left on device|database space exceeded|DiskPressure/,
    meaning: 'the disk is full',
    hint: 'Free some space; "df -h" and "df -i" show which file system has none.',
  },
  {
    rule: 'unknown-flag',
    pattern: /(?:unknown flag: |flag provided but not defined: )-+([\w.-]+)/,
    meaning: 'it has no flag --$1',
    hint: 'Remove the flag or correct its name; flags come and go between releases.',
    course: 'lasting',
  },
  {
    rule: 'unknown-feature-gate',
    pattern: /unrecognized feature gate: (\w+)/,
    meaning: 'it has no feature gate $1',
    hint: 'Remove the gate or correct its name; gates come and go between releases.',
    course: 'lasting',
  },
  {
    rule: 'bad-flag-value',
    pattern: /invalid (?:argument|value|boolean value) ".*?" for (?:flag )?"?(?:-\w, )?-+([\w.-]+)/,
    meaning: 'it refuses the value of --$1',
    hint: 'Correct the value.',
    course: 'lasting',
  },
  {
    rule: 'swap-on',
    pattern: /running with swap on is not supported/i,
    setting: /^fail-?swap-?on$/i,
    meaning: 'swap is on',
    hint: 'Run "swapoff -a" and take swap out of /etc/fstab, or set failSwapOn: false in the KubeletConfiguration.',
    course: 'lasting',
  },
  {
    rule: 'cgroup-version',
    pattern: /configured to not run on a host using cgroup v1/,
    setting: /^fail-?cgroupv1$/i,
    meaning: 'the node uses cgroup v1',
    hint: 'Boot with systemd.unified_cgroup_hierarchy=1, or set failCgroupV1: false in the KubeletConfiguration.',
    course: 'lasting',
  },
  {
    rule: 'cgroup-driver',
    pattern: /expected cgroupsPath to be of format|cgroup driver: "\w+" is different/,
    setting: /^cgroup-?driver$/i,
    meaning: 'the kubelet and the runtime use different cgroup drivers',
    hint: 'Use systemd for both: cgroupDriver in the KubeletConfiguration, and SystemdCgroup = true for containerd.',
    course: 'lasting',
  },
  {
    rule: 'sandbox-image',
    pattern: /failed to get sandbox image "([^"]+)"(?![^]*(?:timeout|deadline|reset|cancel|EOF))/,
    meaning: 'the runtime has no sandbox image $1, and cannot pull it',
    hint: 'Import that image, or name one that the node has in the runtime\'s config (containerd: "sandbox_image").',
    course: 'lasting',
  },
  {
    rule: 'image-missing',
    pattern: /ErrImageNeverPull|InvalidImageName|ErrImagePull.*(?:not found|denied|[Uu]nauthorized|no such host)/,
    meaning: 'its image is not on the node and cannot be pulled',
    hint: 'Correct imageRepository or the tag, or import the image. "keelson config images list" names them all.',
    course: 'lasting',
  },
  {
    rule: 'image-pull',
    pattern: /ErrImagePull|failed to get sandbox image/,
    meaning: 'the runtime cannot pull an image for it',
    hint: "Check the registry's address and the runtime's proxy settings, or import the image.",
  },
  {
    rule: 'runtime-program',
    pattern:
      /(?:exec: "|fork\/exec )([^"\s]*(?:runc|crun|shim)[^"\s:]*)"?: (?:executable file not|stat |no such)|runtime "(.+?)" binary not installed/,
    meaning: 'the runtime cannot find the program $1$2',
    hint: "Install it, or correct its name in the runtime's config.",
    course: 'lasting',
  },
  {
    rule: 'host-path',
    pattern: /hostPath type check failed: (\S+) is not a (\w+)/,
    meaning: 'it mounts $1, which is not a $2 on the node',
    hint: "Create it, or correct the volume's hostPath or pathType.",
    course: 'lasting',
  },
  {
    rule: 'bad-manifest',
    pattern: /Could not process manifest file/,
    meaning: 'the kubelet refuses its manifest',
    hint: 'Correct the setting or patch that the kubelet names.',
    course: 'lasting',
  },
  {
    rule: 'port-in-use',
    pattern: /listen (?:tcp|udp)\d? \S*:(\d+): bind: address already in use/,
    meaning: 'port $1 is in use',
    hint: 'Stop what listens there; "ss -ltnp sport = :$1" names it.',
  },
  {
    rule: 'address-not-here',
    pattern: /listen (?:tcp|udp)\d? (\S+):\d+: bind: cannot assign requested address/,
    meaning: 'this node has no address $1',
    hint: 'Use one of the addresses that "ip addr" shows.',
  },
  {
    rule: 'etcd-data',
    pattern:
      /cannot access data directory|failed to open database|wal: |walpb: |member \w+ has already been|cluster ID mismatch|failed to (?:recover|find database)/,
    setting: /^data-dir$/,
    meaning: 'it cannot use its data folder',
    hint: 'Make the folder writable, or restore it from a snapshot. If its data is not wanted, move it away.',
  },
  {
    rule: 'missing-file',
    pattern: /(?:open|stat) (?!\/(?:sys|proc|run|var\/run)\/)([^\s:]+): no such file or directory/,
    meaning: 'it cannot find $1',
    hint: 'Create the file or correct the path. A control-plane pod sees only the folders that extraVolumes mounts.',
    course: 'lasting',
  },
  {
    rule: 'bad-config',
    pattern: /failed to (?:load|validate) kubelet (?:config|flags)|invalid configuration|failed to parse kubelet flag/,
    meaning: 'it refuses its configuration',
    hint: 'Correct the setting that it names.',
    course: 'lasting',
  },
  {
    rule: 'dns-loop',
    pattern: /plugin\/loop: Loop/,
    meaning: 'it forwards queries to itself',
    hint: "Set the kubelet's resolvConf to a file that names real name servers, not a loopback address.",
  },
  {
    rule: 'proxy-capture',
    pattern: /proxyconnect tcp|"https:[^"]*": (?:Forbidden|Proxy Authentication Required)/,
    setting: /^https_proxy$/i,
    meaning: 'its traffic goes to a proxy',
    hint: "Add the cluster's addresses and subnets to NO_PROXY for that service.",
  },
  {
    rule: 'certificate-time',
    pattern: /certificate has expired or is not yet valid/,
    meaning: 'a certificate is not valid at this time',
    hint: 'Check the node\'s clock, then "keelson certs check-expiration".',
  },
  {
    rule: 'out-of-memory',
    pattern: /OOMKilled/,
    meaning: 'it ran out of memory',
    hint: 'Raise its memory limit, or give the node more.',
  },
  {
    rule: 'neighbour-away',
    pattern:
      /connection refused|deadline exceeded|DeadlineExceeded|timed? ?out(?![\w-])|context canceled|leaderelection lost|is forbidden|is reserved for|not yet been read|not registered|validate service connection|has some missing paths|"kube-root-ca\.crt" not found/,
    meaning: 'something that it needs does not answer',
    hint: 'Mend what it is trying to reach.',
    course: 'passing',
  },
];

/** With its groups filled in. */
export function causeOf(evidence: readonly string[]): Cause | undefined {
  const words = unescaped(evidence.join('\n'));
  for (const cause of causes) {
    const match = cause.pattern.exec(words);
    if (!match) continue;
    const fill = (text: string): string => text.replace(/\$(\d)/g, (_, group) => match[Number(group)] ?? '');
    return { ...cause, meaning: fill(cause.meaning), hint: fill(cause.hint) };
  }
  return undefined;
}
