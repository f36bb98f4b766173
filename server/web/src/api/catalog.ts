import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { api, body } from "./client";
import { nameOf } from "./names";
import type { Source, TableKind, TableName } from "./types";

interface Slice {
  offset: number;
  limit: number;
}

export function useProjects() {
  return useQuery({
    queryKey: ["data", "projects"],
    queryFn: async () => (await body(api.GET("/api/v1/projects"))).items,
  });
}

export function useTables(query: Slice & { project: string; search?: string; database?: string; kind?: TableKind }) {
  return useQuery({
    queryKey: ["data", "tables", query],
    queryFn: () => body(api.GET("/api/v1/tables", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function tableQuery(name: TableName) {
  const query = nameOf(name);
  return { queryKey: ["data", "table", query], queryFn: () => body(api.GET("/api/v1/table", { params: { query } })) };
}

export function usePartitions(name: TableName, { offset, limit }: Slice) {
  const query = { ...nameOf(name), offset, limit };
  return useQuery({
    queryKey: ["data", "partitions", query],
    queryFn: () => body(api.GET("/api/v1/table/partitions", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useHistory(name: TableName, { offset, limit }: Slice) {
  const query = { ...nameOf(name), offset, limit };
  return useQuery({
    queryKey: ["data", "history", query],
    queryFn: () => body(api.GET("/api/v1/table/history", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

function lineageOf(project: string) {
  return {
    queryKey: ["data", "views", project],
    queryFn: () => body(api.GET("/api/v1/views", { params: { query: { project } } })),
  };
}

/** Materialized and plain views. */
export function useLineage(project: string) {
  return useQuery(lineageOf(project));
}

export function useViews(project: string) {
  return useQuery({ ...lineageOf(project), select: (lineage) => lineage.items });
}

/** For what costs Spark some work, and is fetched only when asked for. */
const once = { refetchInterval: false, refetchOnWindowFocus: false, gcTime: 0 } as const;

export function useSources(query: { project: string; search?: string; limit: number }) {
  return useQuery({
    ...once,
    queryKey: ["sources", query],
    queryFn: () => body(api.GET("/api/v1/sources", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function usePreview(project: string, source: Source | undefined) {
  return useQuery({
    ...once,
    queryKey: ["preview", project, source],
    queryFn: source
      ? () => body(api.POST("/api/v1/sources/preview", { body: { project, source, limit: 6 } }))
      : skipToken,
  });
}
