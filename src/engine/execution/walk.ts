/**
 * Visits every node once all its prerequisites have been visited with success, as many at a time as the graph allows.
 * A node's outcome is false if its visit failed or never happened.
 */
export class Walk<Node> {
  private readonly outcomes = new Map<Node, Promise<boolean>>();

  constructor(
    private readonly prerequisitesOf: (node: Node) => Iterable<Node>,
    private readonly visit: (node: Node) => Promise<boolean>,
  ) {}

  outcomeOf(node: Node): Promise<boolean> {
    let outcome = this.outcomes.get(node);
    if (!outcome) this.outcomes.set(node, (outcome = this.visitWhenReady(node)));
    return outcome;
  }

  /**
   * Visits the nodes, and says whether all succeeded. No visit is still running when this settles, even if one threw.
   */
  async run(nodes: Iterable<Node>): Promise<boolean> {
    const results = await Promise.allSettled([...nodes].map((node) => this.outcomeOf(node)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return results.every((result) => result.status === 'fulfilled' && result.value);
  }

  private async visitWhenReady(node: Node): Promise<boolean> {
    const ready = await Promise.all([...this.prerequisitesOf(node)].map((other) => this.outcomeOf(other)));
    return ready.every(Boolean) && this.visit(node);
  }
}
