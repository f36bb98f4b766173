package dev.kiln.server.thrift;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.query.QueryErrors;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hive.service.rpc.thrift.TOperationState;
import org.apache.hive.service.rpc.thrift.TStatus;
import org.apache.hive.service.rpc.thrift.TStatusCode;
import org.apache.spark.SparkThrowable;

/** Puts failures in the protocol's terms. None holds a stack trace. */
final class Statuses {
    private Statuses() {}

    static TStatus ok() {
        return new TStatus(TStatusCode.SUCCESS_STATUS);
    }

    static TStatus of(Throwable thrown) {
        RuntimeException explained = thrown instanceof KilnException known ? known : QueryErrors.explain(thrown, "");
        TStatus status = new TStatus(TStatusCode.ERROR_STATUS);
        status.setErrorMessage(explained.getMessage());
        status.setSqlState(sqlStateOf(explained));
        return status;
    }

    /** A client that is told of a timeout takes it for its own, and shows no message. */
    static TOperationState stateAfter(RuntimeException failure, boolean hasOwnTimeout) {
        if (!(failure instanceof KilnException known) || known.kind() != ErrorKind.CANCELLED) {
            return TOperationState.ERROR_STATE;
        }
        if (known.code() != ErrorCode.TIMED_OUT) {
            return TOperationState.CANCELED_STATE;
        }
        return hasOwnTimeout ? TOperationState.TIMEDOUT_STATE : TOperationState.ERROR_STATE;
    }

    /** Spark's own, where it has given one. */
    private static String sqlStateOf(RuntimeException failure) {
        if (failure instanceof Refusal refusal) {
            return switch (refusal.reason()) {
                case UNAUTHENTICATED -> "28000";
                case TOO_MANY_REQUESTS, TOO_LARGE -> "53000";
                case FORBIDDEN, METHOD_NOT_ALLOWED -> "42501";
            };
        }
        String ofSpark = ExceptionUtils.getThrowableList(failure).stream()
                .flatMap(cause ->
                        cause instanceof SparkThrowable spark ? Stream.ofNullable(spark.getSqlState()) : Stream.empty())
                .findFirst()
                .orElse(null);
        return switch (((KilnException) failure).kind()) {
            case INVALID -> Objects.requireNonNullElse(ofSpark, "42000");
            case NOT_FOUND -> "42704";
            case ALREADY_EXISTS -> "42710";
            case UNSUPPORTED -> "0A000";
            case CONFLICT -> "40001";
            case COMMIT_UNKNOWN -> "40003";
            case CANCELLED -> "HY008";
            case DAMAGED, FAILED -> Objects.requireNonNullElse(ofSpark, "58000");
        };
    }
}
