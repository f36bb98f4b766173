package dev.kiln.server.thrift;

import dev.kiln.error.ErrorCode;
import dev.kiln.server.access.Credential;
import dev.kiln.server.query.QueryEngine;
import dev.kiln.server.query.TypedRows;
import dev.kiln.server.query.UserSession;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.hive.service.rpc.thrift.TCLIService;
import org.apache.hive.service.rpc.thrift.TCancelDelegationTokenReq;
import org.apache.hive.service.rpc.thrift.TCancelDelegationTokenResp;
import org.apache.hive.service.rpc.thrift.TCancelOperationReq;
import org.apache.hive.service.rpc.thrift.TCancelOperationResp;
import org.apache.hive.service.rpc.thrift.TCloseOperationReq;
import org.apache.hive.service.rpc.thrift.TCloseOperationResp;
import org.apache.hive.service.rpc.thrift.TCloseSessionReq;
import org.apache.hive.service.rpc.thrift.TCloseSessionResp;
import org.apache.hive.service.rpc.thrift.TDownloadDataReq;
import org.apache.hive.service.rpc.thrift.TDownloadDataResp;
import org.apache.hive.service.rpc.thrift.TExecuteStatementReq;
import org.apache.hive.service.rpc.thrift.TExecuteStatementResp;
import org.apache.hive.service.rpc.thrift.TFetchResultsReq;
import org.apache.hive.service.rpc.thrift.TFetchResultsResp;
import org.apache.hive.service.rpc.thrift.TGetCatalogsReq;
import org.apache.hive.service.rpc.thrift.TGetCatalogsResp;
import org.apache.hive.service.rpc.thrift.TGetColumnsReq;
import org.apache.hive.service.rpc.thrift.TGetColumnsResp;
import org.apache.hive.service.rpc.thrift.TGetCrossReferenceReq;
import org.apache.hive.service.rpc.thrift.TGetCrossReferenceResp;
import org.apache.hive.service.rpc.thrift.TGetDelegationTokenReq;
import org.apache.hive.service.rpc.thrift.TGetDelegationTokenResp;
import org.apache.hive.service.rpc.thrift.TGetFunctionsReq;
import org.apache.hive.service.rpc.thrift.TGetFunctionsResp;
import org.apache.hive.service.rpc.thrift.TGetInfoReq;
import org.apache.hive.service.rpc.thrift.TGetInfoResp;
import org.apache.hive.service.rpc.thrift.TGetInfoValue;
import org.apache.hive.service.rpc.thrift.TGetOperationStatusReq;
import org.apache.hive.service.rpc.thrift.TGetOperationStatusResp;
import org.apache.hive.service.rpc.thrift.TGetPrimaryKeysReq;
import org.apache.hive.service.rpc.thrift.TGetPrimaryKeysResp;
import org.apache.hive.service.rpc.thrift.TGetQueryIdReq;
import org.apache.hive.service.rpc.thrift.TGetQueryIdResp;
import org.apache.hive.service.rpc.thrift.TGetResultSetMetadataReq;
import org.apache.hive.service.rpc.thrift.TGetResultSetMetadataResp;
import org.apache.hive.service.rpc.thrift.TGetSchemasReq;
import org.apache.hive.service.rpc.thrift.TGetSchemasResp;
import org.apache.hive.service.rpc.thrift.TGetTableTypesReq;
import org.apache.hive.service.rpc.thrift.TGetTableTypesResp;
import org.apache.hive.service.rpc.thrift.TGetTablesReq;
import org.apache.hive.service.rpc.thrift.TGetTablesResp;
import org.apache.hive.service.rpc.thrift.TGetTypeInfoReq;
import org.apache.hive.service.rpc.thrift.TGetTypeInfoResp;
import org.apache.hive.service.rpc.thrift.THandleIdentifier;
import org.apache.hive.service.rpc.thrift.TOpenSessionReq;
import org.apache.hive.service.rpc.thrift.TOpenSessionResp;
import org.apache.hive.service.rpc.thrift.TOperationHandle;
import org.apache.hive.service.rpc.thrift.TOperationType;
import org.apache.hive.service.rpc.thrift.TProtocolVersion;
import org.apache.hive.service.rpc.thrift.TRenewDelegationTokenReq;
import org.apache.hive.service.rpc.thrift.TRenewDelegationTokenResp;
import org.apache.hive.service.rpc.thrift.TSessionHandle;
import org.apache.hive.service.rpc.thrift.TSetClientInfoReq;
import org.apache.hive.service.rpc.thrift.TSetClientInfoResp;
import org.apache.hive.service.rpc.thrift.TStatus;
import org.apache.hive.service.rpc.thrift.TUploadDataReq;
import org.apache.hive.service.rpc.thrift.TUploadDataResp;

/** HiveServer2's calls for one connection, whose thread makes them. Closing it cancels what the connection has left running. */
final class HiveService implements TCLIService.Iface, AutoCloseable {
    private static final int MAX_SESSIONS = 8;
    private static final int MAX_OPERATIONS = 100;

    /** Short, since a client can cancel only between two calls. */
    private static final Duration STATUS_PATIENCE = Duration.ofMillis(200);

    /** The first with results in columns. */
    private static final TProtocolVersion OLDEST = TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V6;

    private static final TProtocolVersion NEWEST = TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V10;

    /** The {@code fetchType} that asks for a statement's log, of which there is none. */
    private static final short LOG = 1;

    private static final TOperationHandle NO_OPERATION = new TOperationHandle(
            new THandleIdentifier(ByteBuffer.allocate(0), ByteBuffer.allocate(0)), TOperationType.UNKNOWN, false);

    private final QueryEngine engine;
    private final Credential credential;
    private final BooleanSupplier clientIsGone;
    private final Handles<Opened> sessions = new Handles<>("session", MAX_SESSIONS);
    private final Handles<HiveOperation> operations = new Handles<>("statement", MAX_OPERATIONS);

    private record Opened(UserSession session, TProtocolVersion protocol) {}

    private interface Call<T> {
        T run() throws InterruptedException;
    }

    HiveService(QueryEngine engine, Credential credential, BooleanSupplier clientIsGone) {
        this.engine = engine;
        this.credential = credential;
        this.clientIsGone = clientIsGone;
    }

    @Override
    public TOpenSessionResp OpenSession(TOpenSessionReq request) {
        TProtocolVersion protocol = Collections.min(List.of(request.getClient_protocol(), NEWEST));
        return answer(status -> new TOpenSessionResp(status, protocol), () -> {
            if (protocol.compareTo(OLDEST) < 0) {
                throw ErrorCode.UNSUPPORTED_OPERATION.error(
                        "The client's protocol is older than Hive 0.13's. Use a newer driver.");
            }
            UserSession session = engine.open(credential);
            Connecting.configure(session, Objects.requireNonNullElse(request.getConfiguration(), Map.of()));
            TOpenSessionResp answer = new TOpenSessionResp(Statuses.ok(), protocol);
            answer.setSessionHandle(new TSessionHandle(sessions.add(() -> new Opened(session, protocol))));
            answer.setConfiguration(Connecting.FOR_CLIENT);
            return answer;
        });
    }

    @Override
    public TCloseSessionResp CloseSession(TCloseSessionReq request) {
        sessions.remove(request.getSessionHandle().getSessionId())
                .ifPresent(opened -> operations
                        .removeAll(operation -> operation.isOf(opened.session()))
                        .forEach(HiveOperation::close));
        return new TCloseSessionResp(Statuses.ok());
    }

    @Override
    public TGetInfoResp GetInfo(TGetInfoReq request) {
        return answer(
                status -> new TGetInfoResp(status, TGetInfoValue.stringValue("")),
                () -> new TGetInfoResp(Statuses.ok(), Connecting.info(request.getInfoType())));
    }

    @Override
    public TExecuteStatementResp ExecuteStatement(TExecuteStatementReq request) {
        return answer(TExecuteStatementResp::new, () -> {
            Opened opened = sessions.get(request.getSessionHandle().getSessionId());
            Connecting.requireNoSparkSettings(Objects.requireNonNullElse(request.getConfOverlay(), Map.of()));

            THandleIdentifier id = operations.add(() -> new HiveOperation(
                    opened.session(),
                    request.getStatement(),
                    Duration.ofSeconds(Math.max(0, request.getQueryTimeout())),
                    opened.protocol() == OLDEST));
            if (!request.isRunAsync()) {
                try {
                    operations.get(id).await(clientIsGone);
                } catch (RuntimeException e) {
                    operations.remove(id).ifPresent(HiveOperation::close);
                    throw e;
                }
            }
            TExecuteStatementResp answer = new TExecuteStatementResp(Statuses.ok());
            answer.setOperationHandle(new TOperationHandle(id, TOperationType.EXECUTE_STATEMENT, true));
            return answer;
        });
    }

    @Override
    public TGetOperationStatusResp GetOperationStatus(TGetOperationStatusReq request) {
        return answer(
                TGetOperationStatusResp::new,
                () -> operation(request.getOperationHandle()).status(STATUS_PATIENCE));
    }

    @Override
    public TCancelOperationResp CancelOperation(TCancelOperationReq request) {
        return answer(TCancelOperationResp::new, () -> {
            operation(request.getOperationHandle()).cancel();
            return new TCancelOperationResp(Statuses.ok());
        });
    }

    @Override
    public TCloseOperationResp CloseOperation(TCloseOperationReq request) {
        operations.remove(request.getOperationHandle().getOperationId()).ifPresent(HiveOperation::close);
        return new TCloseOperationResp(Statuses.ok());
    }

    @Override
    public TGetResultSetMetadataResp GetResultSetMetadata(TGetResultSetMetadataReq request) {
        return answer(TGetResultSetMetadataResp::new, () -> {
            TGetResultSetMetadataResp answer = new TGetResultSetMetadataResp(Statuses.ok());
            answer.setSchema(HiveTypes.describe(
                    operation(request.getOperationHandle()).result().schema()));
            return answer;
        });
    }

    @Override
    public TFetchResultsResp FetchResults(TFetchResultsReq request) {
        return answer(TFetchResultsResp::new, () -> {
            HiveOperation operation = operation(request.getOperationHandle());
            return (request.getFetchType() == LOG ? operation.log() : operation)
                    .fetch(request.getOrientation(), request.getMaxRows());
        });
    }

    @Override
    public TGetQueryIdResp GetQueryId(TGetQueryIdReq request) {
        return answer(
                status -> new TGetQueryIdResp(""),
                () -> new TGetQueryIdResp(
                        operation(request.getOperationHandle()).queryId()));
    }

    @Override
    public TSetClientInfoResp SetClientInfo(TSetClientInfoReq request) {
        return new TSetClientInfoResp(Statuses.ok());
    }

    @Override
    public TGetTypeInfoResp GetTypeInfo(TGetTypeInfoReq request) {
        return answer(TGetTypeInfoResp::new, () -> {
            TGetTypeInfoResp answer = new TGetTypeInfoResp(Statuses.ok());
            answer.setOperationHandle(
                    list(request.getSessionHandle(), TOperationType.GET_TYPE_INFO, CatalogCalls::typeInfo));
            return answer;
        });
    }

    @Override
    public TGetCatalogsResp GetCatalogs(TGetCatalogsReq request) {
        return answer(TGetCatalogsResp::new, () -> {
            TGetCatalogsResp answer = new TGetCatalogsResp(Statuses.ok());
            answer.setOperationHandle(
                    list(request.getSessionHandle(), TOperationType.GET_CATALOGS, CatalogCalls::catalogs));
            return answer;
        });
    }

    @Override
    public TGetSchemasResp GetSchemas(TGetSchemasReq request) {
        return answer(TGetSchemasResp::new, () -> {
            TGetSchemasResp answer = new TGetSchemasResp(Statuses.ok());
            answer.setOperationHandle(list(
                    request.getSessionHandle(),
                    TOperationType.GET_SCHEMAS,
                    calls -> calls.schemas(request.getCatalogName(), request.getSchemaName())));
            return answer;
        });
    }

    @Override
    public TGetTablesResp GetTables(TGetTablesReq request) {
        return answer(TGetTablesResp::new, () -> {
            TGetTablesResp answer = new TGetTablesResp(Statuses.ok());
            answer.setOperationHandle(list(
                    request.getSessionHandle(),
                    TOperationType.GET_TABLES,
                    calls -> calls.tables(
                            request.getCatalogName(),
                            request.getSchemaName(),
                            request.getTableName(),
                            request.getTableTypes())));
            return answer;
        });
    }

    @Override
    public TGetTableTypesResp GetTableTypes(TGetTableTypesReq request) {
        return answer(TGetTableTypesResp::new, () -> {
            TGetTableTypesResp answer = new TGetTableTypesResp(Statuses.ok());
            answer.setOperationHandle(
                    list(request.getSessionHandle(), TOperationType.GET_TABLE_TYPES, CatalogCalls::tableTypes));
            return answer;
        });
    }

    @Override
    public TGetColumnsResp GetColumns(TGetColumnsReq request) {
        return answer(TGetColumnsResp::new, () -> {
            TGetColumnsResp answer = new TGetColumnsResp(Statuses.ok());
            answer.setOperationHandle(list(
                    request.getSessionHandle(),
                    TOperationType.GET_COLUMNS,
                    calls -> calls.columns(
                            request.getCatalogName(),
                            request.getSchemaName(),
                            request.getTableName(),
                            request.getColumnName())));
            return answer;
        });
    }

    @Override
    public TGetFunctionsResp GetFunctions(TGetFunctionsReq request) {
        return answer(TGetFunctionsResp::new, () -> {
            TGetFunctionsResp answer = new TGetFunctionsResp(Statuses.ok());
            answer.setOperationHandle(list(
                    request.getSessionHandle(),
                    TOperationType.GET_FUNCTIONS,
                    calls -> calls.functions(request.getFunctionName())));
            return answer;
        });
    }

    @Override
    public TGetPrimaryKeysResp GetPrimaryKeys(TGetPrimaryKeysReq request) {
        return answer(TGetPrimaryKeysResp::new, () -> {
            TGetPrimaryKeysResp answer = new TGetPrimaryKeysResp(Statuses.ok());
            answer.setOperationHandle(
                    list(request.getSessionHandle(), TOperationType.UNKNOWN, CatalogCalls::primaryKeys));
            return answer;
        });
    }

    @Override
    public TGetCrossReferenceResp GetCrossReference(TGetCrossReferenceReq request) {
        return answer(TGetCrossReferenceResp::new, () -> {
            TGetCrossReferenceResp answer = new TGetCrossReferenceResp(Statuses.ok());
            answer.setOperationHandle(
                    list(request.getSessionHandle(), TOperationType.UNKNOWN, CatalogCalls::foreignKeys));
            return answer;
        });
    }

    @Override
    public TGetDelegationTokenResp GetDelegationToken(TGetDelegationTokenReq request) {
        return new TGetDelegationTokenResp(unsupported("A delegation token"));
    }

    @Override
    public TCancelDelegationTokenResp CancelDelegationToken(TCancelDelegationTokenReq request) {
        return new TCancelDelegationTokenResp(unsupported("A delegation token"));
    }

    @Override
    public TRenewDelegationTokenResp RenewDelegationToken(TRenewDelegationTokenReq request) {
        return new TRenewDelegationTokenResp(unsupported("A delegation token"));
    }

    @Override
    public TUploadDataResp UploadData(TUploadDataReq request) {
        return new TUploadDataResp(unsupported("UploadData"), NO_OPERATION);
    }

    @Override
    public TDownloadDataResp DownloadData(TDownloadDataReq request) {
        return new TDownloadDataResp(unsupported("DownloadData"), NO_OPERATION);
    }

    @Override
    public void close() {
        operations.removeAll(operation -> true).forEach(HiveOperation::close);
    }

    private HiveOperation operation(TOperationHandle handle) {
        return operations.get(handle.getOperationId());
    }

    private TOperationHandle list(TSessionHandle handle, TOperationType type, Function<CatalogCalls, TypedRows> call) {
        UserSession session = sessions.get(handle.getSessionId()).session();
        return new TOperationHandle(
                operations.add(() ->
                        new HiveOperation(session, session.browse(catalog -> call.apply(new CatalogCalls(catalog))))),
                type,
                true);
    }

    private static TStatus unsupported(String what) {
        return Statuses.of(ErrorCode.UNSUPPORTED_OPERATION.error(
                what + " is not supported. Use SQL, with a password or an API token."));
    }

    /** Spark throws checked exceptions without declaring them. */
    private static <T> T answer(Function<TStatus, T> failure, Call<T> call) {
        try {
            return call.run();
        } catch (Exception | StackOverflowError | OutOfMemoryError e) {
            return failure.apply(Statuses.of(e));
        }
    }
}
