package dev.kiln.server.thrift;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.query.RunningQuery;
import dev.kiln.server.query.TypedRows;
import dev.kiln.server.query.UserSession;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.hive.service.rpc.thrift.TFetchOrientation;
import org.apache.hive.service.rpc.thrift.TFetchResultsResp;
import org.apache.hive.service.rpc.thrift.TGetOperationStatusResp;
import org.apache.hive.service.rpc.thrift.TOperationState;
import org.apache.hive.service.rpc.thrift.TStatus;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A statement or a listing that a client has a handle to, with how far it has fetched. Only its connection's thread uses it. */
final class HiveOperation implements AutoCloseable {
    /** As in Spark's own server, a statement without a result has this empty one, so that a client may always fetch. */
    private static final StructType NO_RESULT = StructType.fromDDL("Result string");

    private final UserSession session;
    private final Optional<RunningQuery<TypedRows>> query;
    private final HiveShapes shapes;
    private final boolean hasOwnTimeout;
    private @Nullable TypedRows result;
    private @Nullable Pages pages;

    HiveOperation(UserSession session, String sql, Duration timeout, boolean wantsHiveShapes) {
        this.session = session;
        this.query = Optional.of(session.submit(sql, timeout));
        this.hasOwnTimeout = !timeout.isZero();
        this.shapes = new HiveShapes(wantsHiveShapes, sql);
    }

    HiveOperation(UserSession session, TypedRows listing) {
        this.session = session;
        this.query = Optional.empty();
        this.shapes = new HiveShapes(false, "");
        this.hasOwnTimeout = false;
        this.result = listing;
    }

    boolean isOf(UserSession owner) {
        return session.equals(owner);
    }

    String queryId() {
        return query.map(RunningQuery::id).orElse("");
    }

    /** Waits for the end, and throws the statement's own error if it has failed. */
    void await(BooleanSupplier clientIsGone) throws InterruptedException {
        query.orElseThrow().await(clientIsGone);
        result();
    }

    /** Its lines of progress, of which there are none. */
    HiveOperation log() {
        return new HiveOperation(session, TypedRows.of(NO_RESULT, List.of()));
    }

    /** Waits a little for the end, since clients ask in a loop. */
    TGetOperationStatusResp status(Duration patience) throws InterruptedException {
        TGetOperationStatusResp answer = new TGetOperationStatusResp(Statuses.ok());
        if (query.isPresent() && !query.get().endsWithin(patience)) {
            answer.setOperationState(TOperationState.RUNNING_STATE);
            return answer;
        }
        try {
            result();
            answer.setOperationState(TOperationState.FINISHED_STATE);
            answer.setHasResultSet(true);
        } catch (Refusal | KilnException e) {
            TStatus failure = Statuses.of(e);
            answer.setOperationState(Statuses.stateAfter(e, hasOwnTimeout));
            answer.setErrorMessage(failure.getErrorMessage());
            answer.setSqlState(failure.getSqlState());
            answer.setErrorCode(failure.getErrorCode());
        }
        return answer;
    }

    /** Throws the statement's own error if it has failed. */
    TypedRows result() throws InterruptedException {
        if (result == null) {
            RunningQuery<TypedRows> running = query.orElseThrow();
            if (!running.endsWithin(Duration.ZERO)) {
                throw ErrorCode.INVALID_ARGUMENT.error(
                        "The statement is still running. Ask for its status until it has finished.");
            }
            try {
                TypedRows rows = running.result();
                result = rows.schema().isEmpty() ? TypedRows.of(NO_RESULT, List.of()) : shapes.of(rows);
            } catch (KilnException e) {
                throw e.code().error(shapes.of(String.valueOf(e.getMessage())), e);
            }
        }
        return result;
    }

    TFetchResultsResp fetch(TFetchOrientation orientation, long mostRows) throws InterruptedException {
        session.requireValid();
        if (orientation != TFetchOrientation.FETCH_NEXT && orientation != TFetchOrientation.FETCH_FIRST) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "A result cannot be read with " + orientation + ". Read it forwards, or from its start.");
        }
        Pages reading = pages == null || orientation == TFetchOrientation.FETCH_FIRST ? new Pages(result()) : pages;
        pages = reading;
        TFetchResultsResp answer = new TFetchResultsResp(Statuses.ok());
        answer.setResults(reading.next(mostRows));
        answer.setHasMoreRows(reading.hasNext());
        return answer;
    }

    void cancel() {
        query.ifPresent(RunningQuery::cancel);
    }

    @Override
    public void close() {
        cancel();
        query.ifPresent(running -> running.onResult(TypedRows::close));
    }
}
