// What the public images hold. Guests are built from this table, and `check` and `why` explain with it.
// Amazon Linux's rows follow the package lists in its user guide and the ECS image's build recipe. Ubuntu's and Debian's
// follow their packaging. A package is listed as lacking or refused only where that is certain.

export type Architecture = 'x86_64' | 'arm64';
export type Distribution = 'amazon-linux' | 'ubuntu' | 'debian';
/** An `extended` image, such as a Deep Learning one, is the standard one with additions that we do not know. */
export type Variant = 'standard' | 'minimal' | 'ecs' | 'extended';

export interface System {
  distribution: Distribution;
  /** The distribution's own version: `2023`, `22.04`, `12`. */
  release: string;
  variant: Variant;
}

export type Runtime = 'python' | 'python3' | 'php' | 'ruby' | 'nodejs';

export interface SystemFacts {
  rootDevice: string;
  /** The size of the root volume's snapshot, where that is known. */
  rootGiB?: number;
  /** The image is registered for IMDSv2 only. */
  requiresTokens: boolean;
  /** The folders that hold the helper scripts from the start. */
  helperFolders: string[];
  /** The packages that it has, beyond those that every guest has. */
  ships: string[];
  /** Programs that it has and that guests go without, since few bootstraps use them and each slows a first build. */
  omitted: string[];
  /** The programs that it lacks, each with the package that brings it. */
  lacks: Record<string, string>;
  /** The packages that its own sources refuse, each with what to do instead. */
  refusedPackages: Record<string, string>;
  /** The names that a package's service has elsewhere, each with its name here. */
  renamedServices: Record<string, string>;
  /** The versions of the runtimes whose names give none. */
  runtimes: Partial<Record<Runtime, string>>;
  /** The SSM agent is installed, and starts with it. */
  hasSsmAgent: boolean;
  /** Its setuptools is old enough to have easy_install. */
  hasEasyInstall: boolean;
  /** Its pip installs outside a virtual environment only with `--break-system-packages`. */
  guardsSystemPython: boolean;
}

export const HELPERS = ['cfn-init', 'cfn-signal', 'cfn-get-metadata', 'cfn-hup'];
export const RPM_HELPER_FOLDERS = ['/opt/aws/bin', '/usr/bin'];
export const PIP_HELPER_FOLDER = '/usr/local/bin';

const PLAIN: SystemFacts = {
  rootDevice: '/dev/xvda',
  rootGiB: 8,
  requiresTokens: false,
  helperFolders: [],
  ships: [],
  omitted: [],
  lacks: {},
  refusedPackages: {},
  renamedServices: {},
  runtimes: {},
  hasSsmAgent: true,
  hasEasyInstall: false,
  guardsSystemPython: false,
};

/** An image that we do not know may have been prepared in any way, so it lacks nothing that we can give it. */
export const UNKNOWN_SYSTEM: SystemFacts = {
  ...PLAIN,
  rootGiB: undefined,
  helperFolders: [...RPM_HELPER_FOLDERS, PIP_HELPER_FOLDER],
  hasEasyInstall: true,
};

const words = (text: string): string[] => text.split(' ');

const NO_PIP = { pip: 'python3-pip', pip3: 'python3-pip' };
const NOT_IN_MINIMAL_AMAZON_LINUX = {
  wget: 'wget',
  unzip: 'unzip',
  zip: 'zip',
  rsync: 'rsync',
  dig: 'bind-utils',
  screen: 'screen',
  lsof: 'lsof',
  bc: 'bc',
};

const AMAZON_LINUX_1: SystemFacts = {
  ...PLAIN,
  helperFolders: RPM_HELPER_FOLDERS,
  omitted: words('growpart parted'),
  renamedServices: { awslogsd: 'awslogs' },
  runtimes: { python: '2.7', php: '5.3', ruby: '2.0' },
  hasEasyInstall: true,
};

const AMAZON_LINUX_2: SystemFacts = {
  ...AMAZON_LINUX_1,
  refusedPackages: { 'mysql-server': 'Install mariadb-server.', httpd24: 'Install httpd.' },
  renamedServices: { awslogs: 'awslogsd' },
  runtimes: { python: '2.7', python3: '3.7', php: '5.4', ruby: '2.0' },
};

const MINIMAL_2023_PACKAGES = words('awscli-2 chrony dnf-plugins-core ec2-utils gettext jq logrotate net-tools');
const keptMinimal = (name: string): string =>
  `It conflicts with ${name}-minimal, which is installed. Leave it out, or pass --allowerasing to dnf.`;

const AMAZON_LINUX_2023: SystemFacts = {
  ...PLAIN,
  requiresTokens: true,
  helperFolders: RPM_HELPER_FOLDERS,
  ships: [
    ...MINIMAL_2023_PACKAGES,
    ...words('acl amazon-ssm-agent at aws-cfn-bootstrap bc bind-utils dnf-utils lsof nfs-utils perl-interpreter'),
    ...words('rsync screen zip'),
  ],
  omitted: words('cryptsetup ethtool growpart iostat parted sar strace tcpdump tcsh vim xfs_growfs zstd'),
  lacks: {
    ...NO_PIP,
    crontab: 'cronie',
    iptables: 'iptables',
    sendmail: 'sendmail',
    rsyslogd: 'rsyslog',
    make: 'make',
    git: 'git',
  },
  refusedPackages: {
    curl: keptMinimal('curl'),
    libcurl: keptMinimal('libcurl'),
    gnupg2: keptMinimal('gnupg2'),
    awslogs: 'Install amazon-cloudwatch-agent.',
    'epel-release': 'EPEL does not serve this release.',
    'java-1.8.0-openjdk': 'Install java-1.8.0-amazon-corretto.',
    mariadb: 'Install mariadb105.',
    'mariadb-server': 'Install mariadb105-server.',
    mysql: 'Install mariadb105.',
    'mysql-server': 'Install mariadb105-server.',
    redis: 'Install redis6.',
  },
  runtimes: { python: '3.9', python3: '3.9', ruby: '3.2', nodejs: '18' },
};

function amazonLinux({ release, variant }: System): SystemFacts {
  const standard = { '1': AMAZON_LINUX_1, '2': AMAZON_LINUX_2 }[release] ?? AMAZON_LINUX_2023;
  if (variant !== 'minimal' && variant !== 'ecs') return standard;
  // The ECS image is built on the minimal one, with Docker and the EFS helper, which bring packages of their own.
  const { iptables: _iptables, ...besideDocker } = standard.lacks;
  const { gnupg2: _gnupg2, ...besideGnupg } = standard.refusedPackages;
  return {
    ...standard,
    rootGiB: variant === 'minimal' ? 2 : release === '1' ? 8 : 30,
    helperFolders: [],
    hasSsmAgent: variant === 'ecs',
    omitted: variant === 'ecs' ? ['docker', 'growpart'] : ['growpart'],
    refusedPackages: variant === 'ecs' ? besideGnupg : standard.refusedPackages,
    ships: [...(release === '2023' ? MINIMAL_2023_PACKAGES : []), ...(variant === 'ecs' ? ['amazon-efs-utils'] : [])],
    lacks: {
      ...(variant === 'ecs' ? besideDocker : standard.lacks),
      ...NOT_IN_MINIMAL_AMAZON_LINUX,
      ...(release !== '2023' && { aws: 'awscli', jq: 'jq' }),
    },
  };
}

/** The version of `python3` in each release. */
const UBUNTU_PYTHONS: Record<string, string> = {
  '16.04': '3.5',
  '18.04': '3.6',
  '20.04': '3.8',
  '22.04': '3.10',
  '24.04': '3.12',
  '26.04': '3.14',
};
const DEBIAN_PYTHONS: Record<string, string> = { '10': '3.7', '11': '3.9', '12': '3.11', '13': '3.13' };

function ubuntu({ release, variant }: System): SystemFacts {
  const server = [
    ...words('bind9-dnsutils cron git gnupg lsb-release rsync software-properties-common'),
    ...(release >= '24.04' ? ['jq'] : []),
  ];
  return {
    ...PLAIN,
    rootDevice: '/dev/sda1',
    requiresTokens: release >= '23.10',
    ships: variant === 'minimal' ? [] : server,
    omitted:
      variant === 'minimal' ? ['netplan'] : words('htop iptables lsof nc netplan parted screen tcpdump tmux ufw vim'),
    lacks: { ...NO_PIP, aws: 'awscli', unzip: 'unzip' },
    refusedPackages: release === '24.04' ? { awscli: 'Run `snap install aws-cli --classic`.' } : {},
    runtimes: { python3: UBUNTU_PYTHONS[release] },
    hasEasyInstall: release <= '20.04',
    guardsSystemPython: release >= '23.04',
  };
}

function debian({ release }: System): SystemFacts {
  return {
    ...PLAIN,
    lacks: { ...NO_PIP, git: 'git', unzip: 'unzip' },
    runtimes: { python3: DEBIAN_PYTHONS[release] },
    hasSsmAgent: false,
    hasEasyInstall: Number(release) <= 10,
    guardsSystemPython: Number(release) >= 12,
  };
}

export function factsOf(system: System | undefined): SystemFacts {
  if (!system) return UNKNOWN_SYSTEM;
  const facts = { 'amazon-linux': amazonLinux, ubuntu, debian }[system.distribution](system);
  if (system.variant !== 'extended') return facts;
  const ships = [...facts.ships, 'git', 'python3-pip', 'unzip'];
  return { ...facts, rootGiB: undefined, helperFolders: UNKNOWN_SYSTEM.helperFolders, ships, lacks: {} };
}

const TITLES: Record<Distribution, string> = { 'amazon-linux': 'Amazon Linux', ubuntu: 'Ubuntu', debian: 'Debian' };

export function titleOf({ distribution, release, variant }: System): string {
  const suffix = { minimal: ' (minimal)', ecs: ' (ECS-optimized)', standard: '', extended: '' }[variant];
  return `${TITLES[distribution]} ${release}${suffix}`;
}

/** Says how a bootstrap gets a program that its system lacks. Undefined unless the system is known to lack it. */
export function cureForMissing(system: System, program: string): string | undefined {
  const { helperFolders, lacks, guardsSystemPython } = factsOf(system);
  const isAmazon = system.distribution === 'amazon-linux';
  const install = isAmazon ? 'yum install -y' : 'apt-get install -y';
  const title = titleOf(system);
  if (HELPERS.includes(program)) {
    if (helperFolders.length > 0) return undefined;
    const lack = `${title} has no helper scripts.`;
    if (isAmazon) return `${lack} Run \`${install} aws-cfn-bootstrap\` first.`;
    const pip = `pip3 install ${guardsSystemPython ? '--break-system-packages ' : ''}`;
    const tarball = 'https://s3.amazonaws.com/cloudformation-examples/aws-cfn-bootstrap-py3-latest.tar.gz';
    return `${lack} Install python3-pip and run \`${pip}${tarball}\` first, which puts them in ${PIP_HELPER_FOLDER}.`;
  }
  if (program === 'amazon-linux-extras' && isAmazon && system.release === '2023') {
    return `${title} has no amazon-linux-extras. Install the package itself with dnf.`;
  }
  if (!Object.hasOwn(lacks, program)) return undefined;
  const command = program === 'aws' && !isAmazon ? 'snap install aws-cli --classic' : `${install} ${lacks[program]}`;
  return `${title} has no ${program}. Run \`${command}\` first.`;
}

/** Says why a system's own sources do not install a package, if they are known not to. */
export function cureForPackage(system: System, name: string): string | undefined {
  const { refusedPackages } = factsOf(system);
  if (!Object.hasOwn(refusedPackages, name)) return undefined;
  return `${titleOf(system)} does not install ${name}. ${refusedPackages[name]}`;
}

/** Gives the right name for a service that is known to have another on this system. */
export function cureForService(system: System, name: string): string | undefined {
  const { renamedServices } = factsOf(system);
  if (!Object.hasOwn(renamedServices, name)) return undefined;
  return `${titleOf(system)} has no service ${name}. Its name there is ${renamedServices[name]}.`;
}
