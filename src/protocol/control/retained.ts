/** A resource that exists outside every stack, as `ls --retained --json` prints it. */
export interface RetainedListing {
  /** CloudFormation's name for the type. That of a snapshot is `AWS::RDS::DBSnapshot`. */
  type: string;
  id: string;
  region: string;
  /** `<stack>/<logical id>`, or null if no stack is known to have left it. */
  from: string | null;
  /** A line for a shell that has the variables of `stackyard env`, or null if the API cannot delete the resource. */
  deleteCommand: string | null;
}
