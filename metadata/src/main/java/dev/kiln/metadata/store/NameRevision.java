package dev.kiln.metadata.store;

/**
 * One change of what a table or a namespace is called, or of whether it exists. As a commit does, it lands in the
 * metastore and is then published to a file that never changes, so that the warehouse alone can name its tables.
 *
 * @param id the table's, or for a namespace or a plain view one that follows from its name
 * @param number counts from 1
 * @param content the JSON of a {@link TableNaming}, a {@link NamespaceNaming} or a {@link ViewNaming}
 */
public record NameRevision(Subject subject, String id, long number, String content) {
    public enum Subject {
        TABLE,
        NAMESPACE,
        VIEW
    }
}
