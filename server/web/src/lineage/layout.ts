import { Graph, layout } from "@dagrejs/dagre";
import { nameKey } from "../api/names";
import type { LineageNode, PlainView, View } from "../api/types";

export const NODE = { width: 244, height: 66 };
const MARGIN = 28;

export interface GraphNode extends LineageNode {
  key: string;
  /** Present for the materialized views of this project. */
  view?: View;
  left: number;
  top: number;
}

export interface GraphEdge {
  from: string;
  to: string;
  stale: boolean;
  path: string;
}

interface Point {
  x: number;
  y: number;
}

/** Places views to the right of what they read. */
export function layOut(views: View[], plainViews: PlainView[]) {
  const known = new Map<string, Omit<GraphNode, "key" | "left" | "top">>([
    ...[...views, ...plainViews].flatMap((view) => view.reads).map((read) => [nameKey(read), read] as const),
    ...plainViews.map((view) => [nameKey(view), { ...view, kind: "plain_view" }] as const),
    ...views.map((view) => [nameKey(view), { ...view, kind: "view", view }] as const),
  ]);
  const reads = [...views, ...plainViews].flatMap((view) =>
    view.reads.map((read) => ({ from: nameKey(read), to: nameKey(view), stale: "fresh" in view && !view.fresh })),
  );

  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 20, ranksep: 80, marginx: MARGIN, marginy: MARGIN });
  for (const key of known.keys()) {
    graph.setNode(key, { ...NODE });
  }
  for (const { from, to } of reads) {
    graph.setEdge(from, to, {});
  }
  layout(graph);

  const nodes = [...known].map(([key, node]): GraphNode => {
    const { x, y }: Point = graph.node(key);
    return { ...node, key, left: x - NODE.width / 2, top: y - NODE.height / 2 };
  });
  const edges = reads.map((read): GraphEdge => {
    const from: Point = graph.node(read.from);
    const to: Point = graph.node(read.to);
    // The first and last two points only lead in and out of the nodes; the others steer around nodes between.
    const between: Point[] = graph.edge(read.from, read.to).points.slice(2, -2);
    return {
      ...read,
      path: curve({ x: from.x + NODE.width / 2, y: from.y }, [...between, { x: to.x - NODE.width / 2 - 6, y: to.y }]),
    };
  });
  const { width, height }: { width: number; height: number } = graph.graph();
  return { nodes: nodes.sort((a, b) => a.left - b.left || a.top - b.top), edges, width, height };
}

function curve(start: Point, points: Point[]): string {
  const steps = points.map((to, index) => {
    const from = points[index - 1] ?? start;
    const bend = Math.min(from.x + 40, (from.x + to.x) / 2);
    return `C${bend},${from.y} ${bend},${to.y} ${Math.min(from.x + 80, to.x)},${to.y} L${to.x},${to.y}`;
  });
  return `M${start.x},${start.y} ${steps.join(" ")}`;
}
