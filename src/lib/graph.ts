/** Each name, with the names it depends on. Dependencies that are not keys are ignored. */
export type Graph = Map<string, string[]>;

export interface Sorted {
  /** The names, each after its dependencies. */
  order: string[];
  /** The names that are on a cycle, or that wait for one that is. */
  stuck: string[];
  /** One cycle, with its first name repeated at the end; empty if there is none. */
  cycle: string[];
}

export function sortGraph(graph: Graph): Sorted {
  const waiting = new Map<string, Set<string>>();
  const dependents = new Map([...graph.keys()].map((name) => [name, [] as string[]]));
  for (const [name, dependencies] of graph) {
    const known = new Set(dependencies.filter((dependency) => graph.has(dependency)));
    waiting.set(name, known);
    for (const dependency of known) dependents.get(dependency)?.push(name);
  }
  const order = [...graph.keys()].filter((name) => waiting.get(name)?.size === 0);
  for (const done of order) {
    waiting.delete(done);
    for (const dependent of dependents.get(done) ?? []) {
      waiting.get(dependent)?.delete(done);
      if (waiting.get(dependent)?.size === 0) order.push(dependent);
    }
  }
  return { order, stuck: [...waiting.keys()], cycle: findCycle(waiting) };
}

/** Every name in `waiting` waits for another in it, so following them from any start reaches a cycle. */
function findCycle(waiting: Map<string, Set<string>>): string[] {
  const trail = new Set<string>();
  let [name] = waiting.keys();
  while (name !== undefined && !trail.has(name)) {
    trail.add(name);
    [name] = waiting.get(name) ?? [];
  }
  return name === undefined ? [] : [...[...trail].slice([...trail].indexOf(name)), name];
}
