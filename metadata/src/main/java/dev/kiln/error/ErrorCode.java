package dev.kiln.error;

import org.jspecify.annotations.Nullable;

/** What went wrong, for programs to test. A code keeps its name and its kind in later releases, which may add codes. */
public enum ErrorCode {
    INVALID_NAME(ErrorKind.INVALID, "The name of a project, database, table or user cannot be used"),
    INVALID_SETTING(ErrorKind.INVALID, "A setting, the warehouse's address or the metastore's URL is wrong"),
    INVALID_DEFINITION(
            ErrorKind.INVALID, "A table's columns, layout or properties are wrong, or would be after a change"),
    INVALID_ARGUMENT(
            ErrorKind.INVALID, "An argument of a procedure, an option of a command or a field of a request is wrong"),
    INVALID_SQL(ErrorKind.INVALID, "A statement cannot be parsed, analysed or evaluated"),
    INVALID_VIEW(ErrorKind.INVALID, "A view cannot have, or can no longer run, its query"),
    INVALID_SOURCE(ErrorKind.INVALID, "A source's name, options, query or cursor is wrong"),
    INVALID_LOAD(ErrorKind.INVALID, "The kind of load does not suit the table or its source"),
    INVALID_VERSION(ErrorKind.INVALID, "What was given for time travel or a restore is not a version that can be used"),
    INVALID_JOB_STATE(ErrorKind.INVALID, "The job is not in a state that allows the action"),
    LIMIT_EXCEEDED(ErrorKind.INVALID, "Something is larger than a limit, which the message names"),
    BAD_INPUT(ErrorKind.INVALID, "A value, a row or a file is malformed, or does not fit its column"),
    AMBIGUOUS_INPUT(ErrorKind.INVALID, "A text file can be read in more than one way"),
    SOURCE_SCHEMA_MISMATCH(ErrorKind.INVALID, "The source's columns differ from the table's, or among its files"),
    SOURCE_POSITION_LOST(ErrorKind.INVALID, "An incremental load cannot tell which of the source's rows are new"),
    ROWS_AT_RISK(ErrorKind.INVALID, "The statement might lose or double rows, and needs to say that it is meant"),
    READ_ONLY(ErrorKind.INVALID, "An earlier version, a link or a view cannot be written to"),
    NEEDED_BY_VIEW(ErrorKind.INVALID, "A materialized view needs the table or the column as it is"),
    FULL_REFRESH_NEEDED(ErrorKind.INVALID, "A view needs a full refresh, which `allowFullRefresh` forbids"),
    REQUEST_ID_REUSED(ErrorKind.INVALID, "The request id was used for a different write"),
    STREAM_MISMATCH(ErrorKind.INVALID, "A stream's columns or checkpoint do not fit the table"),
    NAMESPACE_IN_USE(ErrorKind.INVALID, "A project or a database is not empty, or must always exist"),
    WRONG_WAREHOUSE(ErrorKind.INVALID, "A warehouse, a metastore or a backup does not belong with the other"),
    UNSUPPORTED_OPERATION(ErrorKind.UNSUPPORTED, "Kiln does not do this, or not to this kind of table"),
    UNSUPPORTED_TYPE(ErrorKind.UNSUPPORTED, "A column's type cannot be stored or read"),
    UNSUPPORTED_OPTION(ErrorKind.UNSUPPORTED, "Kiln does not take this option or clause, or not with this value"),
    UNSUPPORTED_FORMAT(ErrorKind.UNSUPPORTED, "Kiln does not read or write this format"),
    UNSUPPORTED_ENVIRONMENT(
            ErrorKind.UNSUPPORTED, "Kiln cannot work with this process, library, file system or database"),
    NEWER_FORMAT(ErrorKind.UNSUPPORTED, "A later release has written this"),
    TABLE_NOT_FOUND(ErrorKind.NOT_FOUND, "The table or view does not exist, or has been dropped"),
    NAMESPACE_NOT_FOUND(ErrorKind.NOT_FOUND, "The project or database does not exist"),
    VERSION_NOT_FOUND(ErrorKind.NOT_FOUND, "The table never had the version, or vacuum has removed it"),
    PARTITION_NOT_FOUND(ErrorKind.NOT_FOUND, "The table has no such partition"),
    JOB_NOT_FOUND(ErrorKind.NOT_FOUND, "There is no such job"),
    USER_NOT_FOUND(ErrorKind.NOT_FOUND, "There is no such user"),
    TOKEN_NOT_FOUND(ErrorKind.NOT_FOUND, "The user has no such token"),
    QUERY_NOT_FOUND(ErrorKind.NOT_FOUND, "The log has no such query, or not for this user"),
    PROCEDURE_NOT_FOUND(ErrorKind.NOT_FOUND, "There is no such procedure"),
    ROUTE_NOT_FOUND(ErrorKind.NOT_FOUND, "The server has no such route"),
    SOURCE_NOT_FOUND(ErrorKind.NOT_FOUND, "What a load or an import reads does not exist"),
    SECRET_NOT_FOUND(ErrorKind.NOT_FOUND, "A secret that a source refers to is not set"),
    BACKUP_NOT_FOUND(ErrorKind.NOT_FOUND, "The directory holds no backup"),
    WAREHOUSE_NOT_FOUND(ErrorKind.NOT_FOUND, "The directory holds no warehouse"),
    COMPONENT_NOT_FOUND(ErrorKind.NOT_FOUND, "A driver, an extension or a part of Kiln is not installed"),
    TABLE_ALREADY_EXISTS(ErrorKind.ALREADY_EXISTS, "A table or view has the name"),
    NAMESPACE_ALREADY_EXISTS(ErrorKind.ALREADY_EXISTS, "A project or database has the name"),
    USER_ALREADY_EXISTS(ErrorKind.ALREADY_EXISTS, "A user has the name"),
    TOKEN_ALREADY_EXISTS(ErrorKind.ALREADY_EXISTS, "One of the user's tokens has the name"),
    CONCURRENT_WRITE(ErrorKind.CONFLICT, "Another write came first, or the commit did not land"),
    DEFINITION_CHANGED(ErrorKind.CONFLICT, "The table's columns or layout changed after the statement was analysed"),
    WRITER_EXPIRED(ErrorKind.CONFLICT, "The work stalled for so long that it was taken for dead"),
    ALREADY_RUNNING(ErrorKind.CONFLICT, "Another rebuild, backup or writer must end first"),
    SOURCE_BUSY(ErrorKind.CONFLICT, "The source was locked, or changed while it was read"),
    COMMIT_UNKNOWN(ErrorKind.COMMIT_UNKNOWN, "The commit may or may not have landed"),
    DAMAGED_PART(ErrorKind.DAMAGED, "A part is missing, or does not match its checksum"),
    DAMAGED_LOG(ErrorKind.DAMAGED, "A file of a table's log, or a record beside it, is missing or damaged"),
    DAMAGED_METASTORE(ErrorKind.DAMAGED, "A record of the metastore cannot be read"),
    METASTORE_BEHIND(ErrorKind.DAMAGED, "The warehouse has commits or names that the metastore has lost"),
    DAMAGED_VIEW(ErrorKind.DAMAGED, "A materialized view differs from its query"),
    DAMAGED_BACKUP(ErrorKind.DAMAGED, "A file of a backup is missing or damaged"),
    DAMAGED_IMPORT(ErrorKind.DAMAGED, "Kylin's files are damaged, or do not match their record"),
    CANCELLED(ErrorKind.CANCELLED, "A user, or the end of the process, stopped the work"),
    TIMED_OUT(ErrorKind.CANCELLED, "A query ran past the server's limit"),
    STORAGE_FAILED(ErrorKind.FAILED, "The warehouse or a local disk could not be read or written"),
    METASTORE_FAILED(ErrorKind.FAILED, "The metastore could not be reached, or gave an error"),
    SOURCE_FAILED(ErrorKind.FAILED, "A source could not be reached, or gave an error"),
    ENGINE_FAILED(ErrorKind.FAILED, "The engine could not start, or gave an error"),
    OUT_OF_MEMORY(ErrorKind.FAILED, "The engine or a rebuild ran out of memory"),
    OPERATION_FAILED(ErrorKind.FAILED, "Any other failure, such as one of Spark's");

    private final ErrorKind kind;
    private final String meaning;

    ErrorCode(ErrorKind kind, String meaning) {
        this.kind = kind;
        this.meaning = meaning;
    }

    public ErrorKind kind() {
        return kind;
    }

    /** A sentence for the manual, without its full stop. */
    public String meaning() {
        return meaning;
    }

    public KilnException error(String message) {
        return new KilnException(this, message, null);
    }

    public KilnException error(String message, @Nullable Throwable cause) {
        return new KilnException(this, message, cause);
    }
}
