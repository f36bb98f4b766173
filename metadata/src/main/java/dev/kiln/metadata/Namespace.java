package dev.kiln.metadata;

import dev.kiln.error.ErrorCode;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A database, or the project itself when {@code database} is null. Equality ignores case. */
public record Namespace(String project, @Nullable String database) implements Serializable {
    /** The database that always exists. */
    public static final Namespace DEFAULT = new Namespace("default", "default");

    private static final String RESERVED_DATABASE = "system";

    public Namespace {
        Objects.requireNonNull(project, "project");
    }

    public static Namespace ofProject(String project) {
        return new Namespace(project, null);
    }

    public boolean isProject() {
        return database == null;
    }

    public static Namespace defaultOf(String project) {
        return new Namespace(project, DEFAULT.database);
    }

    /** Whether it is the database that the name of its project alone can stand for. */
    public boolean isDefault() {
        return equals(defaultOf(project));
    }

    /** Throws {@code INVALID} unless a namespace may have this name. Any name may be looked up. */
    public void requireCreatable() {
        Names.requireCreatable("project", project);
        if (database != null) {
            Names.requireCreatable("database", database);
            if (Names.key(database).equals(RESERVED_DATABASE)) {
                throw ErrorCode.INVALID_NAME.error("Cannot use " + this + ": the database name " + RESERVED_DATABASE
                        + " is reserved for Kiln's own tables and procedures. Choose another name.");
            }
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Namespace that && keys().equals(that.keys());
    }

    @Override
    public int hashCode() {
        return keys().hashCode();
    }

    @Override
    public String toString() {
        return database == null ? Names.quoted(project) : Names.quoted(project) + "." + Names.quoted(database);
    }

    private List<String> keys() {
        return database == null ? List.of(Names.key(project)) : List.of(Names.key(project), Names.key(database));
    }
}
