import {
  Background,
  Controls,
  type Edge,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from '@xyflow/react';
import { memo, type ReactNode, type RefObject, useEffect, useMemo, useRef } from 'react';
import { Link } from 'wouter';
import type { ResourceView, StackView } from '../../protocol/control/console.ts';
import { Empty } from '../components/empty.tsx';
import { Marks } from '../components/marks.tsx';
import { Dot, toneOf } from '../components/status.tsx';
import { toStack } from '../page-paths.ts';
import { NODE, positionsOf } from './graph-layout.ts';

type Face = Pick<ResourceView, 'logicalId' | 'recorded' | 'standIn'> & {
  status?: string;
  detail: string;
  href: string;
  current: boolean;
};

/** More edges than this would hide the resources, so only the selected resource's are then drawn. */
const MOST_EDGES = 300;
const FIT = { maxZoom: 1.1, padding: '40px' } as const;

export default function Graph({ stack, selected }: { stack: StackView; selected?: string }): ReactNode {
  const { resources } = stack;
  // The shape is compared as text, so that a change of status does not lay the graph out again.
  const shape = JSON.stringify(resources.map(({ logicalId, dependsOn }) => [logicalId, dependsOn]));
  const dependencies = useMemo(() => new Map(JSON.parse(shape) as [string, string[]][]), [shape]);
  const positions = useMemo(() => positionsOf(dependencies), [dependencies]);
  const [edges, allDrawn] = useMemo(() => edgesOf(dependencies, selected), [dependencies, selected]);
  const isMoved = useRef(false);
  if (resources.length === 0) return <Empty title="No resources">This stack has none to draw.</Empty>;

  const nodes = resources.map(
    ({ logicalId, type, status, failure, progress, recorded, standIn }): Node<Face> => ({
      ...NODE,
      // Without a given size, each new set of nodes would lose its edges until it had been measured again.
      measured: NODE,
      id: logicalId,
      type: 'resource',
      position: positions.get(logicalId) ?? { x: 0, y: 0 },
      data: {
        logicalId,
        recorded,
        standIn,
        status: failure ? 'failed' : status,
        detail: progress ?? type.slice(type.lastIndexOf(':') + 1),
        href: toStack(stack, 'graph', logicalId),
        current: logicalId === selected,
      },
    }),
  );
  return (
    <div className="graph">
      <ReactFlow
        key={shape}
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        fitView
        fitViewOptions={FIT}
        minZoom={0.05}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        onMove={(byUser) => (isMoved.current ||= Boolean(byUser))}
      >
        <Background gap={20} />
        <Controls showInteractive={false} fitViewOptions={FIT} />
        <Refit isMoved={isMoved} />
      </ReactFlow>
      {!allDrawn && <p className="hint">Select a resource to see its dependencies.</p>}
    </div>
  );
}

/** The details panel takes part of the width. A graph that the user has not moved makes room for them. */
function Refit({ isMoved }: { isMoved: RefObject<boolean> }): undefined {
  const { fitView } = useReactFlow();
  const width = useViewportStore((state) => state.width);
  useEffect(() => {
    if (!isMoved.current) void fitView(FIT);
  }, [width, isMoved, fitView]);
}

function edgesOf(dependencies: Map<string, string[]>, selected?: string): [edges: Edge[], allDrawn: boolean] {
  const all = [...dependencies].flatMap(([target, needed]) =>
    needed.map((source) => ({
      id: `${source}-${target}`,
      source,
      target,
      className: source === selected || target === selected ? 'near' : undefined,
    })),
  );
  return all.length <= MOST_EDGES ? [all, true] : [all.filter(({ className }) => className), false];
}

const Resource = memo(function Resource(face: Face & { x: number; y: number }): ReactNode {
  const { logicalId, status, detail, href, current, x, y } = face;
  const flow = useReactFlow();
  const bringIntoView = (): void => void flow.setCenter(x + NODE.width / 2, y + NODE.height / 2, { zoom: 1 });
  return (
    <Link
      href={href}
      className={`node ${toneOf(status)}`}
      aria-current={current}
      title={logicalId}
      draggable={false}
      onFocus={({ target }) => target.matches(':focus-visible') && bringIntoView()}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <span className="row">
        <Dot status={status} />
        <strong className="clipped">{logicalId}</strong>
      </span>
      <span className="row">
        <span className="muted clipped grows">{detail}</span>
        <Marks {...face} />
      </span>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </Link>
  );
});

const NODE_TYPES = {
  // The props are spread, so that only the resources that have changed are drawn again.
  resource: ({ data, positionAbsoluteX, positionAbsoluteY }: NodeProps<Node<Face>>) => (
    <Resource {...data} x={positionAbsoluteX} y={positionAbsoluteY} />
  ),
};
