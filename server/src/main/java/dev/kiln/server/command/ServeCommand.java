package dev.kiln.server.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.error.ErrorCode;
import dev.kiln.loader.queue.Daemon;
import dev.kiln.metadata.store.UserRecord;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.access.Passwords;
import dev.kiln.server.access.RandomTokens;
import dev.kiln.server.access.Tls;
import dev.kiln.server.http.Listening;
import dev.kiln.server.output.Console;
import dev.kiln.server.output.Format;
import dev.kiln.server.serve.KilnServer;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.SessionSettings;
import dev.kiln.server.session.Sessions;
import dev.kiln.server.sql.Script;
import dev.kiln.server.sql.StatementRunner;
import dev.kiln.views.definition.VisibleProjects;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "serve",
        sortOptions = false,
        description = "Run the REST API, the web UI, the SQL endpoint, queued jobs and schedules, until stopped.")
final class ServeCommand implements Callable<Integer> {
    private static final String ADMIN = "ADMIN";
    private static final String ADMIN_PASSWORD = "KILN_ADMIN_PASSWORD";
    private static final String TLS_PASSWORD = "KILN_TLS_PASSWORD";
    private static final int MAX_PORT = 65_535;

    private final Console console;

    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The port to listen on, or 0 for any that is free. Default: 7070.")
    int port = 7070;

    @Option(
            names = "--sql-port",
            paramLabel = "N",
            description =
                    "The port of the SQL endpoint for JDBC, ODBC and dbt, or 0 for any that is free. Default: there is none.")
    @Nullable
    Integer sqlPort;

    @Option(
            names = "--tls-keystore",
            paramLabel = "FILE",
            description = "A PKCS #12 file with the key and certificate for both ports. Its password is in "
                    + TLS_PASSWORD + ".")
    @Nullable
    Path keyStore;

    @Option(names = "--no-tls", description = "Let other machines connect without TLS, as a proxy that has it does.")
    boolean noTls;

    @Option(names = "--host", paramLabel = "H", description = "The address to listen on. Default: 127.0.0.1.")
    String host = Listening.LOOPBACK;

    @Option(
            names = "--allow-host",
            paramLabel = "NAME",
            description = "A host name by which clients reach the server, such as a proxy's. May be repeated.")
    List<String> allowedHosts = new ArrayList<>();

    @Option(
            names = "--init",
            paramLabel = "FILE",
            description = "SQL to run before serving, such as statements that define source tables.")
    @Nullable
    Path init;

    @Mixin
    CommonOptions common = new CommonOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    ServeCommand(Console console) {
        this.console = console;
    }

    @Override
    @SuppressWarnings("try")
    public Integer call() throws InterruptedException {
        Listening listening = listening();
        PrintStream out = new PrintStream(console.out(), true, UTF_8);
        Script script = init == null ? Script.of("") : Script.read(init);
        SessionSettings settings = common.prepare(console).forServer();
        addFirstAdmin(settings.metastore().users(), out);
        Backend backend = Backend.of(Sessions.start(settings), SessionSettings.CATALOG);
        // The script has a session of its own, so that its USE and SET reach no request and no job.
        int initialized = script.runWith(
                new StatementRunner(backend.newSession(VisibleProjects.ALL), Format.TABLE, console, common.debug),
                false);
        if (initialized != ExitCode.OK) {
            return initialized;
        }
        try (KilnServer server = new KilnServer(backend, listening, Passwords.STANDARD);
                Daemon daemon = server.startJobs()) {
            CountDownLatch stop = onSignal();
            server.jdbcUrl().ifPresent(url -> out.println("The SQL endpoint is at " + url));
            out.println("Kiln is serving at " + server.url());
            while (!stop.await(1, TimeUnit.SECONDS)) {
                if (backend.spark().sparkContext().isStopped()) {
                    throw ErrorCode.OPERATION_FAILED.error(
                            "Spark has stopped, so the server stops too. Start it again; --debug shows Spark's warnings.");
                }
            }
        }
        return ExitCode.OK;
    }

    private Listening listening() {
        OptionalInt endpoint = sqlPort == null ? OptionalInt.empty() : OptionalInt.of(sqlPort);
        if (IntStream.of(port, endpoint.orElse(0)).anyMatch(given -> given < 0 || given > MAX_PORT) || host.isBlank()) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--port and --sql-port must be from 0 to " + MAX_PORT + ", and --host cannot be empty.");
        }
        if (noTls && keyStore != null) {
            throw new ParameterException(
                    spec.commandLine(), "--no-tls and --tls-keystore contradict each other. Keep one.");
        }
        Listening listening = new Listening(
                host,
                port,
                allowedHosts,
                Optional.ofNullable(keyStore)
                        .map(file -> Tls.from(file, Objects.toString(System.getenv(TLS_PASSWORD), ""), TLS_PASSWORD)),
                endpoint);
        if (!listening.isLoopback() && listening.tls().isEmpty() && !noTls) {
            throw new ParameterException(
                    spec.commandLine(),
                    "Other machines can reach " + host
                            + ", and their passwords would travel in the clear. Give --tls-keystore,"
                            + " or --no-tls if only a proxy that has TLS can reach the server.");
        }
        return listening;
    }

    private static void addFirstAdmin(Users users, PrintStream out) {
        if (users.all().stream().anyMatch(UserRecord::admin)) {
            return;
        }
        Optional<String> given =
                Optional.ofNullable(System.getenv(ADMIN_PASSWORD)).filter(text -> !text.isEmpty());
        String password = given.orElseGet(RandomTokens::next);
        if (users.addFirstAdmin(ADMIN, Passwords.STANDARD.hash(password))) {
            out.println("Created the user " + ADMIN
                    + (given.isPresent()
                            ? " with the password in " + ADMIN_PASSWORD + "."
                            : ". Its password is shown only this once: " + password));
        }
    }

    /** A shutdown hook would race with those of Spark and the engine, which running jobs still need. A second signal ends the process. */
    private static CountDownLatch onSignal() {
        CountDownLatch stop = new CountDownLatch(1);
        for (String signal : List.of("TERM", "INT")) {
            Signals.register(signal, () -> {
                if (stop.getCount() == 0) {
                    Runtime.getRuntime().halt(ExitCode.SOFTWARE);
                }
                stop.countDown();
            });
        }
        return stop;
    }
}
