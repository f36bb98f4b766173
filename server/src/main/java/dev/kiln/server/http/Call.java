package dev.kiln.server.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.error.ErrorCode;
import dev.kiln.server.access.Caller;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.RequestSession;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.util.BufferUtil;
import org.jspecify.annotations.Nullable;

/** One request and its answer. */
public final class Call implements AutoCloseable {
    public static final int MAX_BODY_BYTES = 1 << 20;

    private final Context context;
    private final Backend backend;
    private final Identity identity;
    private byte[] body = new byte[0];
    private @Nullable JsonNode json;
    private @Nullable RequestSession session;

    Call(Context context, Backend backend, Identity identity) {
        this.context = context;
        this.backend = backend;
        this.identity = identity;
    }

    /** For headers and other kinds of answer. The body has been read: use {@link #body}, {@link #json} or {@link #bytes}. */
    public Context context() {
        return context;
    }

    /** Logging in and out. */
    public Identity identity() {
        return identity;
    }

    /** Throws on a route that anyone may call. */
    public Caller caller() {
        return identity.caller();
    }

    /** A session of this request's own, made on first use, which takes some milliseconds. */
    public SparkSession spark() {
        if (session == null) {
            session = new RequestSession(backend, caller().visibleProjects());
        }
        return session.spark();
    }

    /** A segment of the path, decoded. */
    public String path(String name) {
        return context.pathParam(name);
    }

    /** A query parameter that must be there. */
    public String parameter(String name) {
        return optionalParameter(name)
                .orElseThrow(
                        () -> ErrorCode.INVALID_ARGUMENT.error("The query parameter " + name + " is missing. Add it."));
    }

    /** An empty value counts as none. */
    public Optional<String> optionalParameter(String name) {
        return Optional.ofNullable(context.queryParam(name)).filter(value -> !value.isEmpty());
    }

    public Optional<Integer> integerParameter(String name, int min, int max) {
        return optionalParameter(name).map(text -> {
            if (!text.matches("-?[0-9]{1,18}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
                throw ErrorCode.INVALID_ARGUMENT.error(
                        "The query parameter " + name + " must be a whole number from " + min + " to " + max + ".");
            }
            return Integer.parseInt(text);
        });
    }

    public <E extends Enum<E>> Optional<E> choiceParameter(String name, Class<E> choices) {
        return optionalParameter(name).map(text -> Choices.parse("The query parameter " + name, text, choices));
    }

    /** The body, to be read strictly. */
    public JsonValue body() {
        return new JsonValue(json(), "");
    }

    /** The body as it came; a missing node if it is empty. Throws {@code INVALID} if it is not JSON. */
    public JsonNode json() {
        if (json == null) {
            json = JsonText.read(body);
        }
        return json;
    }

    /** The body unparsed, which the caller must not change. */
    public byte[] bytes() {
        return body;
    }

    public void reply(Object value) {
        reply(200, value);
    }

    /** Answers with a record, map, list or tree as JSON. Records' components are spelt in snake case, and enums in lower case. */
    public void reply(int status, Object value) {
        context.status(status).contentType("application/json").result(JsonText.write(value));
    }

    public void replyNothing() {
        context.status(204);
    }

    /** Whether the client has closed its connection. Jetty does not look while a request is being handled. */
    public boolean clientIsGone() {
        EndPoint socket = ServletContextRequest.getServletContextRequest(context.req())
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint();
        try {
            int read = socket.fill(BufferUtil.allocate(1));
            if (read > 0) {
                // That was the start of a pipelined request, which the client must now send again.
                context.header("Connection", "close");
            }
            return read < 0;
        } catch (IOException e) {
            return true;
        }
    }

    /** Counts the bytes as they come, since a chunked body does not declare its length. */
    void readBody() {
        boolean declaredTooLarge = context.req().getContentLengthLong() > MAX_BODY_BYTES;
        try {
            body = declaredTooLarge ? body : context.req().getInputStream().readNBytes(MAX_BODY_BYTES + 1);
        } catch (IOException e) {
            throw ErrorCode.INVALID_ARGUMENT.error("The request's body did not arrive whole. Send it again.", e);
        }
        if (declaredTooLarge || body.length > MAX_BODY_BYTES) {
            throw Refusal.Reason.TOO_LARGE.because(
                    "The request's body is over " + MAX_BODY_BYTES + " bytes. Send less.");
        }
    }

    @Override
    public void close() {
        if (session != null) {
            session.close();
        }
    }
}
