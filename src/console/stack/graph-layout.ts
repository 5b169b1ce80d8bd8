import { Graph, layout } from '@dagrejs/dagre';
import { sortGraph } from '../../lib/graph.ts';

export const NODE = { width: 196, height: 62 };
const GAP = { x: 44, y: 18 };
/** Beyond these sizes, dagre takes seconds and draws one very tall column. */
const MOST_FOR_DAGRE = { nodes: 60, edges: 200 };

type Dependencies = Map<string, string[]>;
type Positions = Map<string, { x: number; y: number }>;

/** Places the resources from left to right, each after those that it depends on. */
export function positionsOf(dependencies: Dependencies): Positions {
  const edges = [...dependencies.values()].flat().length;
  const isSmall = dependencies.size <= MOST_FOR_DAGRE.nodes && edges <= MOST_FOR_DAGRE.edges;
  return isSmall ? untangled(dependencies) : inBlocks(dependencies);
}

function untangled(dependencies: Dependencies): Positions {
  const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: GAP.x, nodesep: GAP.y, edgesep: GAP.y / 2 });
  for (const id of dependencies.keys()) graph.setNode(id, { ...NODE });
  for (const [id, needed] of dependencies) for (const other of needed) graph.setEdge(other, id, {});
  layout(graph);
  return new Map(graph.nodes().map((id) => [id, { x: graph.node(id).x, y: graph.node(id).y }]));
}

/** Each wave of resources is a block of columns, so that the whole has about the shape of a screen. */
function inBlocks(dependencies: Dependencies): Positions {
  const depths = new Map<string, number>();
  const waves: string[][] = [];
  for (const id of sortGraph(dependencies).order) {
    const depth = Math.max(-1, ...(dependencies.get(id) ?? []).map((other) => depths.get(other) ?? 0)) + 1;
    depths.set(id, depth);
    (waves[depth] ??= []).push(id);
  }
  const tallest = Math.ceil(Math.sqrt(dependencies.size * 2));
  const positions: Positions = new Map();
  let left = 0;
  for (const wave of waves) {
    const rows = Math.min(tallest, wave.length);
    for (const [index, id] of wave.entries()) {
      const x = left + Math.floor(index / rows) * (NODE.width + GAP.y);
      positions.set(id, { x, y: ((index % rows) - rows / 2) * (NODE.height + GAP.y) });
    }
    left += Math.ceil(wave.length / rows) * (NODE.width + GAP.y) + GAP.x;
  }
  return positions;
}
