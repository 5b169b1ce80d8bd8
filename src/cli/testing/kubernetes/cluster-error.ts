/** The cluster cannot run cases. It ends the whole run, and is reported once. */
export class ClusterError extends Error {}
