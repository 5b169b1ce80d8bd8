// What the CloudWatch agent's published schema asks of a configuration. Parts for containers, traces and Windows are
// accepted unread.

export interface Shape {
  type?: 'object' | 'array' | 'string' | 'integer' | 'boolean';
  members?: Record<string, Shape>;
  /** The shape of members that are not named. `false` refuses them. */
  others?: Shape | false;
  /** Of each list, one member must be present. */
  required?: string[][];
  items?: Shape;
  isUnique?: boolean;
  /** Bounds on a number, a string's length, or the count of items or members. */
  min?: number;
  max?: number;
  values?: (string | number)[];
}

const text = (max: number, min = 1): Shape => ({ type: 'string', min, max });
const oneOf = (...values: string[]): Shape => ({ type: 'string', values });
const list = (items: Shape, more?: Shape): Shape => ({ type: 'array', items, ...more });
const open = (members: Record<string, Shape>, more?: Shape): Shape => ({ type: 'object', members, ...more });
const closed = (members: Record<string, Shape>, more?: Shape): Shape => open(members, { others: false, ...more });

const ANY: Shape = {};
const FLAG: Shape = { type: 'boolean' };
const INTERVAL: Shape = { type: 'integer', min: 1, max: 172_800 };
const DIMENSIONS = open({}, { max: 30, others: text(1024) });
const CREDENTIALS = closed({ role_arn: text(2048, 20) });
const SERVICE = { 'service.name': text(4096), 'deployment.environment': text(4096) };
const DESTINATION = {
  ...SERVICE,
  force_flush_interval: INTERVAL,
  credentials: CREDENTIALS,
  endpoint_override: text(2048, 4),
};
const LISTENER = {
  ...SERVICE,
  service_address: text(255),
  metrics_aggregation_interval: { ...INTERVAL, min: 0 },
  drop_original_metrics: list({ type: 'string' }, { min: 1, isUnique: true }),
  append_dimensions: DIMENSIONS,
};
const RESOURCES = list(text(4096), { max: 256 });

function plugin(members: Record<string, Shape> = {}, ...required: string[][]): Shape {
  const common = { metrics_collection_interval: INTERVAL, append_dimensions: DIMENSIONS };
  return open(
    { ...common, measurement: list(ANY, { isUnique: true }), ...members },
    { required: [['measurement'], ...required] },
  );
}

const PLUGINS = {
  cpu: plugin({ resources: list(oneOf('*'), { max: 1 }), totalcpu: FLAG }),
  disk: plugin({ resources: RESOURCES, ignore_file_system_types: RESOURCES, drop_device: FLAG }),
  diskio: plugin({ resources: RESOURCES }),
  net: plugin({ resources: RESOURCES }),
  procstat: list(plugin({ pid_file: text(255), exe: text(255), pattern: text(255) }, ['pid_file', 'exe', 'pattern']), {
    min: 1,
    max: 255,
  }),
  collectd: closed({
    ...LISTENER,
    name_prefix: text(255),
    collectd_auth_file: text(4096),
    collectd_security_level: oneOf('none', 'sign', 'encrypt'),
    collectd_typesdb: list(text(4096), { max: 10 }),
  }),
  statsd: closed({
    ...LISTENER,
    allowed_pending_messages: { type: 'integer', min: 1 },
    metrics_collection_interval: INTERVAL,
    metric_separator: text(255),
  }),
  ...Object.fromEntries(['ethtool', 'nvidia_smi', 'nvidia_gpu', 'jmx', 'otlp', 'prometheus'].map((key) => [key, ANY])),
};

const LOG_FILE = closed(
  {
    ...SERVICE,
    file_path: text(4096, 0),
    log_group_name: text(512),
    log_stream_name: text(512),
    log_group_class: text(512),
    multi_line_start_pattern: text(4096),
    timestamp_format: text(4096),
    timezone: oneOf('Local', 'LOCAL', 'UTC'),
    trim_timestamp: FLAG,
    encoding: text(4096),
    auto_removal: FLAG,
    backpressure_mode: oneOf('fd_release'),
    blacklist: text(4096),
    publish_multi_logs: FLAG,
    retention_in_days: {
      type: 'integer',
      values: [
        -1, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
      ],
    },
    filters: list(closed({ type: oneOf('include', 'exclude'), expression: { type: 'string' } })),
  },
  { required: [['file_path']] },
);

export const CONFIGURATION = open({
  agent: open({
    metrics_collection_interval: INTERVAL,
    logfile: text(4096, 0),
    region: text(64),
    debug: FLAG,
    omit_hostname: FLAG,
    credentials: CREDENTIALS,
  }),
  metrics: closed(
    {
      ...DESTINATION,
      namespace: text(255),
      aggregation_dimensions: list(list(text(1024), { max: 30, isUnique: true }), { min: 1, isUnique: true }),
      append_dimensions: DIMENSIONS,
      metrics_destinations: ANY,
      metrics_collected: open(PLUGINS, { min: 1, others: plugin() }),
    },
    { required: [['metrics_collected']] },
  ),
  logs: closed(
    {
      ...DESTINATION,
      log_stream_name: text(512),
      concurrency: { type: 'integer', min: 1 },
      metrics_collected: ANY,
      logs_collected: closed(
        {
          files: closed({ collect_list: list(LOG_FILE, { min: 1, max: 16_384 }) }, { required: [['collect_list']] }),
          windows_events: ANY,
          journald: ANY,
          application_signals: ANY,
        },
        { min: 1 },
      ),
    },
    { required: [['logs_collected', 'metrics_collected']] },
  ),
});

/** The names that each plugin measures on Linux. A name may also begin with its plugin's. */
export const MEASUREMENTS = new Map([
  ['cpu', /^(time|usage)_(active|guest|guest_nice|idle|iowait|irq|nice|softirq|steal|system|user)$/],
  ['disk', /^((inodes_)?(free|total|used)|used_percent)$/],
  ['diskio', /^(iops_in_progress|io_time|(read|write)(s|_bytes|_time)|(ebs|instance_store)_\w+)$/],
  ['swap', /^(free|used|used_percent)$/],
  ['mem', /^((in)?active|(available|used)(_percent)?|buffered|cached|free|shared|total)$/],
  ['net', /^((bytes|packets)_(sent|recv)|(drop|err)_(in|out))$/],
  [
    'netstat',
    /^(tcp_(close|(close|time)_wait|closing|established|fin_wait[12]|last_ack|listen|none|syn_(sent|recv))|udp_socket)$/,
  ],
  ['processes', /^(blocked|dead|idle|paging|running|sleeping|stopped|total|total_threads|wait|zombies)$/],
]);
