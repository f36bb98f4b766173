package dev.kiln.server.http;

import dev.kiln.compat.failure.Failure;
import dev.kiln.server.access.Authenticator;
import dev.kiln.server.access.HiddenViews;
import dev.kiln.server.access.Logins;
import dev.kiln.server.session.Backend;
import io.javalin.http.Context;
import java.time.Clock;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes every request through the guards, authentication and its route's access, in that order. */
public final class Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    private final Backend backend;
    private final Authenticator authenticator;
    private final Logins logins;
    private final BrowserGuard guard;
    private final RequestListener listener;

    public Dispatcher(Backend backend, Authenticator authenticator, Listening listening, RequestListener listener) {
        this.backend = backend;
        this.authenticator = authenticator;
        this.logins = new Logins(backend.metastore().users(), Clock.systemUTC());
        this.guard = new BrowserGuard(listening);
        this.listener = listener;
    }

    void dispatch(Context context, Routes group, Route route) {
        long started = System.nanoTime();
        try (Call call = new Call(context, backend, new Identity(context, authenticator, logins))) {
            try {
                guard.check(context);
                if (route.access().needsUser()) {
                    call.identity().authenticate(group.proof());
                }
                call.readBody();
                route.access().check(call);
                route.handler().handle(call);
            } catch (Exception | StackOverflowError | OutOfMemoryError e) {
                Throwable shown = HiddenViews.maskedIn(e, () -> call.caller().visibleProjects(), backend.metastore());
                group.errors().reply(call, report(call, route, Problem.of(shown)));
            }
        }
        listener.answered(route, context.statusCode(), Duration.ofNanos(System.nanoTime() - started));
    }

    private static Problem report(Call call, Route route, Problem problem) {
        if (problem.code() == Problem.Code.UNAUTHENTICATED) {
            call.context()
                    .header(
                            "WWW-Authenticate",
                            (BrowserGuard.isFromPage(call.context()) ? "Session" : "Basic")
                                    + " realm=\"Kiln\", charset=\"UTF-8\"");
        }
        if (!problem.code().isServerFault()) {
            return problem;
        }
        LOG.warn("{} {} failed: {}", route.method(), route.path(), problem.message());
        LOG.debug("{}", Failure.of(problem.cause(), "").stackTrace());
        return call.identity().isKnown()
                ? problem
                : new Problem(
                        problem.code(), problem.reason(), "The server has failed. Its log says why.", problem.cause());
    }
}
