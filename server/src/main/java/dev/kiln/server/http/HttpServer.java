package dev.kiln.server.http;

import dev.kiln.error.ErrorCode;
import dev.kiln.server.access.Refusal;
import io.javalin.Javalin;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.slf4j.LoggerFactory;

/** Binds groups of routes, and the web UI, to a port. */
public final class HttpServer implements AutoCloseable {
    private static final List<HandlerType> METHODS = List.of(
            HandlerType.GET,
            HandlerType.HEAD,
            HandlerType.POST,
            HandlerType.PUT,
            HandlerType.PATCH,
            HandlerType.DELETE,
            HandlerType.OPTIONS);

    /** How long running requests may go on once the server is told to stop. */
    private static final Duration GRACE = Duration.ofSeconds(10);

    private final Dispatcher dispatcher;
    private final List<Routes> groups;
    private final Listening listening;
    private final Javalin javalin;

    /** Starts listening. The first group also reports the errors that are no group's. */
    public HttpServer(Listening listening, Dispatcher dispatcher, List<Routes> groups) {
        this.dispatcher = dispatcher;
        this.groups = List.copyOf(groups);
        this.listening = listening;
        this.javalin = Javalin.create(this::configure);
        try {
            javalin.start(listening.host(), listening.port());
        } catch (RuntimeException e) {
            throw listening.failureToBind(listening.port(), "--port", e);
        }
        javalin.jettyServer().server().setStopTimeout(GRACE.toMillis());
    }

    public URI url() {
        return listening.url(javalin.port());
    }

    @Override
    public void close() {
        try {
            javalin.stop();
        } catch (RuntimeException e) {
            if (ExceptionUtils.indexOfType(e, TimeoutException.class) < 0) {
                throw e;
            }
            LoggerFactory.getLogger(HttpServer.class)
                    .warn("Requests still running after {} seconds were cut off.", GRACE.toSeconds());
        }
    }

    /** Javalin calls the first match, so the routes come before the answers to other methods and other paths. */
    private void configure(JavalinConfig config) {
        config.startup.showJavalinBanner = false;
        config.startup.showOldJavalinVersionWarning = false;
        config.startup.startupWatcherEnabled = false;
        listening.tls().ifPresent(tls -> config.jetty.addConnector((server, http) -> encrypted(server, http, tls)));
        for (Routes group : groups) {
            group.all().forEach(route -> add(config, group, route));
        }
        for (Routes group : groups) {
            group.all().stream()
                    .collect(Collectors.groupingBy(
                            Route::path, LinkedHashMap::new, Collectors.mapping(Route::method, Collectors.toList())))
                    .forEach((path, allowed) -> refuseOtherMethods(config, group, path, allowed));
        }
        METHODS.forEach(method -> config.routes.addHttpHandler(method, "/*", context -> unmatched(context, method)));
    }

    /** {@link BrowserGuard} checks the host, also one that the certificate does not name, such as a monitor's address. */
    private Connector encrypted(Server server, HttpConfiguration http, SSLContext tls) {
        SslContextFactory.Server factory = new SslContextFactory.Server();
        factory.setSslContext(tls);
        http.addCustomizer(new SecureRequestCustomizer(false));
        ServerConnector connector = new ServerConnector(server, factory, new HttpConnectionFactory(http));
        connector.setHost(listening.host());
        connector.setPort(listening.port());
        return connector;
    }

    private void add(JavalinConfig config, Routes group, Route route) {
        METHODS.stream()
                .filter(method -> method.name().equals(route.method())
                        || (method.equals(HandlerType.HEAD) && route.method().equals("GET")))
                .forEach(method -> config.routes.addHttpHandler(
                        method, route.path(), context -> dispatcher.dispatch(context, group, route)));
    }

    private void refuseOtherMethods(JavalinConfig config, Routes group, String path, List<String> allowed) {
        Route.Handler refuse = call -> {
            call.context().header("Allow", String.join(", ", allowed));
            throw Refusal.Reason.METHOD_NOT_ALLOWED.because(
                    path + " takes only " + String.join(" and ", allowed) + ".");
        };
        METHODS.stream()
                .map(HandlerType::name)
                .filter(method -> !allowed.contains(method) && !method.equals("HEAD"))
                .forEach(method -> add(config, group, new Route(method, path, Access.ANYONE, refuse)));
    }

    private void unmatched(Context context, HandlerType method) {
        Optional<Routes> owner =
                groups.stream().filter(group -> group.owns(context.path())).findFirst();
        dispatcher.dispatch(
                context, owner.orElse(groups.get(0)), new Route(method.name(), "/*", Access.ANYONE, call -> {
                    if (owner.isPresent() || !BrowserGuard.onlyReads(context)) {
                        throw ErrorCode.ROUTE_NOT_FOUND.error(
                                "There is no route " + method.name() + " " + context.path() + ". Check the path.");
                    }
                    WebFiles.serve(context);
                }));
    }
}
