package dev.kiln.server.thrift;

import dev.kiln.server.access.Authenticator;
import dev.kiln.server.access.Credential;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.http.Listening;
import dev.kiln.server.query.QueryEngine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;
import org.apache.commons.io.IOUtils;
import org.apache.hive.service.rpc.thrift.TCLIService;
import org.apache.spark.util.ThreadUtils;
import org.apache.thrift.TException;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts connections from when it is made until it is closed, and serves each on a thread of its own. */
public final class SqlEndpoint implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SqlEndpoint.class);

    private static final int MAX_CONNECTIONS = 500;
    private static final int MAX_PER_USER = 100;
    private static final Duration TIME_TO_LOG_IN = Duration.ofSeconds(20);
    private static final Duration MOST_IDLE = Duration.ofHours(8);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

    private final Listening listening;
    private final Authenticator authenticator;
    private final QueryEngine engine;
    private final ServerSocket listener;
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final Map<String, Semaphore> placesByUser = new ConcurrentHashMap<>();
    private final ExecutorService threads = ThreadUtils.newDaemonCachedThreadPool("kiln-sql");

    public SqlEndpoint(Listening listening, Authenticator authenticator, QueryEngine engine) {
        this.listening = listening;
        this.authenticator = authenticator;
        this.engine = engine;
        int port = listening.sqlPort().orElseThrow();
        try {
            listener = listening
                    .tls()
                    .<ServerSocketFactory>map(SSLContext::getServerSocketFactory)
                    .orElseGet(ServerSocketFactory::getDefault)
                    .createServerSocket(port, MAX_CONNECTIONS, InetAddress.getByName(listening.host()));
        } catch (IOException e) {
            throw listening.failureToBind(port, "--sql-port", e);
        }
        threads.execute(this::accept);
    }

    public String jdbcUrl() {
        return "jdbc:hive2://" + listening.authority(listener.getLocalPort()) + "/"
                + (listening.tls().isPresent() ? ";ssl=true" : "");
    }

    @Override
    public void close() {
        threads.shutdown();
        IOUtils.closeQuietly(listener);
        open.forEach(IOUtils::closeQuietly);
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket socket = listener.accept();
                if (open.size() >= MAX_CONNECTIONS) {
                    LOG.warn("A connection to the SQL endpoint was refused, because {} are open.", MAX_CONNECTIONS);
                    socket.close();
                } else {
                    open.add(socket);
                    threads.execute(() -> serve(socket));
                }
            } catch (IOException | RejectedExecutionException e) {
                LOG.debug("No connection was accepted", e);
                LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
            }
        }
    }

    private void serve(Socket socket) {
        try (socket;
                Place place = new Place()) {
            socket.setTcpNoDelay(true);
            socket.setKeepAlive(true);
            socket.setSoTimeout((int) TIME_TO_LOG_IN.toMillis());
            String address = socket.getInetAddress().getHostAddress();
            PlainTransport transport = PlainTransport.over(
                    socket, (user, secret) -> place.take(authenticator.admit(user, secret, address)));
            transport.open();
            socket.setSoTimeout((int) MOST_IDLE.toMillis());
            try (HiveService service = new HiveService(engine, transport.credential(), transport::clientIsGone)) {
                TProcessor processor = new TCLIService.Processor<>(service);
                TProtocol protocol = new TBinaryProtocol(
                        transport, PlainTransport.MAX_REQUEST_BYTES, PlainTransport.MAX_REQUEST_BYTES);
                while (!socket.isClosed()) {
                    processor.process(protocol, protocol);
                }
            }
        } catch (IOException | TException e) {
            // Its message may quote what the client sent in place of a handshake.
            LOG.debug(
                    "A connection to the SQL endpoint has ended with a {}",
                    e.getClass().getName());
        } finally {
            open.remove(socket);
        }
    }

    /** One of a user's connections. */
    private final class Place implements AutoCloseable {
        private Optional<Semaphore> taken = Optional.empty();

        Credential take(Credential credential) {
            String user = credential.caller().name();
            Semaphore places = placesByUser.computeIfAbsent(user, first -> new Semaphore(MAX_PER_USER));
            if (!places.tryAcquire()) {
                throw Refusal.Reason.TOO_MANY_REQUESTS.because("The user " + user + " has " + MAX_PER_USER
                        + " connections, the most that one may have. Close some.");
            }
            taken = Optional.of(places);
            return credential;
        }

        @Override
        public void close() {
            taken.ifPresent(Semaphore::release);
        }
    }
}
