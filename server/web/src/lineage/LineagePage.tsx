import { Workflow } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { useLineage } from "../api/catalog";
import { nameKey, shortName } from "../api/names";
import type { PlainView, View } from "../api/types";
import { TableActivity } from "../jobs/TableActivity";
import { links } from "../shell/address";
import { useProject, useTableName } from "../shell/project";
import { count, plural } from "../text/format";
import { Card } from "../ui/Card";
import { KindIcon } from "../ui/KindIcon";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Freshness } from "./Freshness";
import { type GraphNode, layOut, NODE } from "./layout";
import { ViewActions } from "./ViewActions";
import { ViewDetails } from "./ViewDetails";

export function LineagePage() {
  const lineage = useLineage(useProject().name);
  const selectedKey = nameKey(useTableName());
  const selected = lineage.data?.items.find((view) => nameKey(view) === selectedKey);
  const selectedPlain = lineage.data?.plain_views.find((view) => nameKey(view) === selectedKey);
  return (
    <Page title="Lineage" summary={summary(lineage.data?.items ?? [])}>
      <Card>
        <Loaded query={lineage}>
          {({ items, plain_views }) =>
            items.length + plain_views.length === 0 ? (
              <Empty icon={Workflow} title="No materialized views yet">
                A view stores a query's result and keeps it current. Make one in <code>kiln sql</code> with{" "}
                <code>CREATE MATERIALIZED VIEW</code>, and it appears here with the tables that it reads.
              </Empty>
            ) : (
              <LineageGraph views={items} plainViews={plain_views} selected={selectedKey} />
            )
          }
        </Loaded>
      </Card>
      {selected && <Selection key={selectedKey} view={selected} />}
      {selectedPlain?.query && (
        <Card title={`Query of ${shortName(selectedPlain)}`}>
          <pre className="code">{selectedPlain.query}</pre>
        </Card>
      )}
    </Page>
  );
}

function summary(views: View[]): string {
  const stale = views.filter((view) => !view.fresh).length;
  return views.length === 0
    ? "How views follow their sources."
    : `${plural(views.length, "materialized view")}, ${count(stale)} stale. Select one for its query and its last refresh.`;
}

function LineageGraph({ views, plainViews, selected }: { views: View[]; plainViews: PlainView[]; selected: string }) {
  const { nodes, edges, width, height } = useMemo(() => layOut(views, plainViews), [views, plainViews]);
  return (
    <div className="lineage scroll">
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker
            id="arrow"
            markerWidth="6"
            markerHeight="6"
            refX="1"
            refY="3"
            orient="auto"
            markerUnits="userSpaceOnUse"
          >
            <polygon points="0,0 6,3 0,6" />
          </marker>
          {edges.map(({ from, to, stale, path }) => (
            <path key={from + to} d={path} className={stale ? "stale" : undefined} markerEnd="url(#arrow)" />
          ))}
        </svg>
        {nodes.map((node) => (
          <NodeLink key={node.key} node={node} selected={node.key === selected} />
        ))}
      </div>
    </div>
  );
}

function NodeLink({ node, selected }: { node: GraphNode; selected: boolean }) {
  const here = node.project === useProject().name;
  return (
    <Link
      className="node card row"
      style={{ left: node.left, top: node.top, ...NODE }}
      href={node.view || node.kind === "plain_view" ? links.lineage(node) : links.table(node)}
      title={shortName(node)}
      aria-current={selected}
    >
      <KindIcon kind={node.kind} />
      <div className="grow">
        <div className="strong clip">{node.table}</div>
        <div className="row">
          <span className="grow muted small clip">{here ? node.database : `${node.project}.${node.database}`}</span>
          {node.view && <Freshness view={node.view} />}
        </div>
      </div>
    </Link>
  );
}

function Selection({ view }: { view: View }) {
  return (
    <>
      <div className="selection row wrap">
        <h2 className="grow clip">{shortName(view)}</h2>
        <Link className="button" href={links.table(view)}>
          Open view
        </Link>
        <ViewActions name={view} />
      </div>
      <TableActivity name={view} />
      <ViewDetails view={view} />
    </>
  );
}
