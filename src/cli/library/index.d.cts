// The package's public contract, shipped as it is. It names no type of Node.js or of any other package.

/**
 * Starts a server with an empty account of its own. Its containers, processes and folder are removed by `stop`, or
 * when this process ends, however it ends.
 *
 * If `STACKYARD_URL` is set, that shared server is used instead, and only the stacks made here are removed.
 */
export function startServer(options?: ServerOptions): Promise<Server>;

/** What is left out comes from the `STACKYARD_*` variables. A shared server must already have what is given. */
export interface ServerOptions {
  /** What guests reach. The default is `open`. */
  egress?: 'open' | 'packages' | 'none';
  /** Private hosts that guests reach too, unless `egress` is `none`: names, `*.domain`, addresses and ranges. */
  egressAllow?: string[];
  /** If false, instances are only records, and no container runtime is needed. */
  boot?: boolean;
  /** For each URL the file that answers it, or for each prefix the folder. */
  mirrors?: Record<string, string>;
  /** For each image id, your own OCI image. */
  images?: Record<string, string>;
  /** Makes health checks, pauses, grace periods and draining this many times shorter. */
  timeScale?: number;
  /** The default is `auto`: a virtual machine for an instance that needs a kernel of its own, and else a container. */
  guests?: Guests;
}

export type Guests = 'auto' | 'container' | 'vm';

export interface Server {
  /** For a client of the AWS SDK for JavaScript, version 3: `new S3Client(server.clientConfig)`. */
  readonly clientConfig: ClientConfig;
  /**
   * Creates or updates a stack from a template's path, and waits for the end.
   * @throws {DeploymentError} if the template is refused, or a resource or a bootstrap fails.
   */
  deploy(template: string, options?: DeployOptions): Promise<Stack>;
  /** Removes everything that was made. Calling it again does nothing. */
  stop(): Promise<void>;
}

export interface ClientConfig {
  endpoint: string;
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
  forcePathStyle: true;
  /** Makes the client trust a shared server's certificate. */
  requestHandler?: { httpsAgent: { ca: string } };
}

export interface DeployOptions {
  /** The default is a new name each time. Give a stack's name to update it. */
  name?: string;
  /** A list is joined with commas. An update keeps the values that it is not given. */
  parameters?: Record<string, string | number | boolean | readonly string[] | undefined>;
  /** The default is `us-east-1`. */
  region?: string;
  /** The path of a file that says what must exist in the account first, as for `stackyard up --given`. */
  given?: string;
  /** Turns rollback off, so that commands can run in a failed guest. */
  keep?: boolean;
  /** Refuses recorded types, stand-in images and substitute databases. */
  strict?: boolean;
  /** The kind of the guests that this deployment launches. The default is the server's. */
  guests?: Guests;
  /** Accepts a deployment in which Stackyard was lenient in a way that could change AWS's verdict. */
  allowLeniency?: boolean;
  /** Accepts only the leniencies with these names, such as `package-version`. docs/reference/causes.md lists them. */
  allow?: string[];
  /** Hears each line of progress. */
  onProgress?: (line: string) => void;
}

/** A stack, as one deployment left it. */
export interface Stack {
  readonly name: string;
  /** Such as `CREATE_COMPLETE`. Null if the template was refused and there is no such stack. */
  readonly status: string | null;
  readonly outputs: Readonly<Record<string, string>>;
  /** For each output that is the URL of an instance or a load balancer, one that opens from this machine. */
  readonly urls: Readonly<Record<string, string>>;
  readonly warnings: readonly string[];
  /**
   * Runs a command as root. Text is a script for `bash -e`, and a list is a program and its arguments.
   * A command that fails does not throw: look at `exitCode`.
   * @param instance A logical id, such as `Server` or `Nested/Server`, or an instance id.
   */
  exec(instance: string, command: string | readonly string[]): Promise<CommandResult>;
  /** An instance's bootstrap logs by name. They outlive the instance. */
  logs(instance: string): Promise<Record<string, string>>;
  /**
   * Deletes the stack, if it exists.
   * @throws {DeploymentError} if a resource cannot be deleted.
   */
  delete(): Promise<void>;
}

export interface CommandResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Its message is the diagnosis as `stackyard up` prints it, with the template's line. */
export class DeploymentError extends Error {
  private constructor();
  readonly name: 'DeploymentError';
  /** The first entry is the first cause. It is empty if only leniency failed the deployment. */
  readonly diagnosis: readonly Diagnosis[];
  /** The stack that failed, for its status, warnings and logs. */
  readonly failedStack: Stack;
}

export interface Diagnosis {
  /** A logical id, behind those of the nested stacks that it is in: `Web/Server`. */
  resource: string | null;
  file: string | null;
  line: number | null;
  /** A stable name for the kind of cause, such as `download-failed`. */
  cause: string;
  message: string;
  /** What AWS says of it. */
  reason?: string;
  /** The end of what the failing step printed. */
  output?: string;
}
