import { GuestAbsent } from '../../src/compute/machines/machines.ts';

/** A Compute that boots nothing and records its calls. `compute-contract.ts` holds it to what the real one does. */
export class FakeCompute {
  calls = [];
  plans = new Map();
  /** `running` or `stopped`, by instance id. */
  guests = new Map();
  /** What each guest was last started with, by instance id. */
  specs = new Map();
  files = new Map();
  volumes = new Set();
  /** What each EBS volume, snapshot and machine's root holds, and the disks that each machine has. */
  contents = new Map();
  attached = new Map();
  /** A method's name to a function that runs, and is awaited, before it. */
  before = {};
  substitution = undefined;
  emulated = false;
  haltListeners = [];

  async record(method, subject) {
    this.calls.push([method, subject]);
    await this.before[method]?.(subject);
  }

  callsTo(method) {
    return this.calls.filter(([name]) => name === method).map(([, subject]) => subject);
  }

  guestPlan(instanceId) {
    return [...this.plans.values()].flatMap((plan) => plan.guests).find((guest) => guest.instanceId === instanceId);
  }

  /** The plan of the subnet that the guest is in. */
  subnetPlan(instanceId) {
    const plan = [...this.plans.values()].find(({ guests }) => guests.some((guest) => guest.instanceId === instanceId));
    return plan.subnets.find(({ cidr }) => cidr === this.guestPlan(instanceId).subnetCidr);
  }

  images = {
    prepare: async (request) => {
      await this.record('prepareImage', request);
      if (request.baked) return request.baked;
      const name = request.base ?? request.family;
      return { reference: name, description: name, substitution: this.substitution, standIn: name === 'stand-in' };
    },
    virtualMachine: async (image) => ({ ...image, emulated: this.emulated }),
  };

  networks = {
    apply: async (plan) => {
      await this.record('applyNetwork', plan.vpcId);
      this.plans.set(plan.vpcId, plan);
    },
    remove: async (vpcId) => {
      await this.record('removeNetwork', vpcId);
      this.plans.delete(vpcId);
    },
    onTargetHealth: () => {},
  };

  machines = {
    start: async (spec) => {
      const { instanceId, mustExist, volumeFolder, pendingPlan } = spec;
      this.specs.set(instanceId, spec);
      if (pendingPlan && !(await pendingPlan.isApplied)) return void this.guests.set(instanceId, 'running');
      await this.record('startGuest', instanceId);
      if (!this.guestPlan(instanceId)) throw new Error(`The plan does not list ${instanceId}.`);
      if (mustExist && !this.guests.has(instanceId)) throw new GuestAbsent(instanceId);
      if (volumeFolder && !this.guests.has(instanceId)) this.volumes.add(instanceId);
      this.guests.set(instanceId, 'running');
    },
    resume: async (instanceId) => {
      await this.record('resumeGuest', instanceId);
      if (!this.guests.has(instanceId)) this.halt(instanceId, 'removed');
    },
    reboot: (instanceId) => this.record('rebootGuest', instanceId),
    stop: async (instanceId) => {
      await this.record('stopGuest', instanceId);
      if (this.guests.has(instanceId)) this.guests.set(instanceId, 'stopped');
    },
    remove: async (instanceId) => {
      await this.record('removeGuest', instanceId);
      this.guests.delete(instanceId);
      this.contents.delete(instanceId);
    },
    bake: async (instanceId, imageId) => {
      await this.record('bake', instanceId);
      if (!this.guests.has(instanceId)) throw new GuestAbsent(instanceId);
      return `baked:${imageId}`;
    },
    removeBaked: (imageId) => this.record('removeBaked', imageId),
    onHalted: (listener) => void this.haltListeners.push(listener),
    readConsole: async (instanceId) => (this.guests.has(instanceId) ? `console of ${instanceId}` : ''),
    readFile: async (instanceId, path) => (this.guests.has(instanceId) ? this.files.get(path) : undefined),
  };

  storage = {
    has: async (id) => this.volumes.has(id),
    copy: async (from, to) => {
      await this.record('copyVolume', from);
      this.volumes.add(to);
    },
    lacksVolume: async (guestId) => this.guests.has(guestId) && !this.volumes.has(guestId),
    copyFromGuest: async (guestId) => {
      await this.record('copyFromGuest', guestId);
      this.volumes.add(guestId);
    },
    remove: async (id) => {
      await this.record('removeVolume', id);
      this.guests.delete(id);
      this.volumes.delete(id);
    },
  };

  disks = {
    list: async (blank) => {
      for (const id of blank) if (!this.contents.has(id)) this.contents.set(id, '');
      return [...this.contents.keys()];
    },
    attach: async (instanceId, disks) => {
      await this.record('attachDisks', instanceId);
      this.attached.set(instanceId, disks);
    },
    copy: async (from, to) => {
      await this.record('copyDisk', from);
      if (this.contents.has(from)) this.contents.set(to, this.contents.get(from));
    },
    move: async (from, to) => {
      await this.record('moveDisk', from);
      if (this.contents.has(from)) this.contents.set(to, this.contents.get(from));
      this.contents.delete(from);
    },
    remove: async (id) => {
      await this.record('removeDisk', id);
      this.contents.delete(id);
    },
  };

  adopt({ guests, vpcIds }) {
    const known = [...guests.map(({ id }) => id), ...vpcIds];
    for (const { id, expected } of guests) if (expected && !this.guests.has(id)) this.halt(id, 'removed');
    const others = [...this.guests.keys(), ...this.plans.keys()].filter((id) => !known.includes(id));
    return others.map((id) => ({ id, name: `fake-${id}` }));
  }

  /** Ends a guest from inside or, with `removed`, from outside. */
  halt(instanceId, how = 'powered-off') {
    if (how === 'removed') this.guests.delete(instanceId);
    else this.guests.set(instanceId, 'stopped');
    for (const listener of this.haltListeners) listener(instanceId, how);
  }
}
