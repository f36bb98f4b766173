import { Eye, Layers, Table2 } from "lucide-react";
import type { LineageNode } from "../api/types";

const KINDS = {
  table: { Icon: Table2, title: "Table" },
  view: { Icon: Layers, title: "Materialized view" },
  plain_view: { Icon: Eye, title: "View" },
};

export function KindIcon({ kind }: { kind: LineageNode["kind"] }) {
  const { Icon, title } = KINDS[kind];
  return (
    <span className={`kind ${kind}`} role="img" aria-label={kind.replace("_", " ")} title={title}>
      <Icon />
    </span>
  );
}
