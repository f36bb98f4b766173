package dev.kiln.engine;

import dev.kiln.error.KilnException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lends connections, opening more as they are needed. A borrower never waits, so borrowers cannot deadlock. */
final class ConnectionPool {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionPool.class);
    private static final int MAX_IDLE = 32;

    private final Supplier<Connection> opener;
    private final boolean favoursShort;

    /** Stops other connections' statements. It stays open because closing the last connection stops the engine. */
    private final Connection control;

    private final Set<Connection> open = new HashSet<>();
    private final Deque<Connection> idle = new ArrayDeque<>();
    private boolean closed;

    ConnectionPool(LibChdb library, List<String> arguments, List<String> settings, boolean favoursShort) {
        this.favoursShort = favoursShort;
        Connection controller = new Connection(library, arguments, settings, null, false);
        control = controller;
        opener = () -> new Connection(library, arguments, settings, controller, favoursShort);
    }

    /** The connection has the priority of the calling thread. */
    synchronized Connection borrow() {
        if (closed) {
            throw EngineErrors.stopped();
        }
        boolean inBackground = favoursShort && Background.hasCurrentThread();
        Connection connection = idle.stream()
                .filter(waiting -> waiting.isInBackground() == inBackground)
                .findFirst()
                .orElseGet(opener);
        idle.remove(connection);
        open.add(connection);
        return connection;
    }

    void giveBack(Connection connection) {
        try {
            connection.reset();
            if (keep(connection)) {
                return;
            }
        } catch (KilnException e) {
            LOG.debug("Closing a connection that could not be reset", e);
        }
        connection.close();
        synchronized (this) {
            open.remove(connection);
        }
    }

    private synchronized boolean keep(Connection connection) {
        long alike = idle.stream()
                .filter(waiting -> waiting.isInBackground() == connection.isInBackground())
                .count();
        return !closed && alike < MAX_IDLE && idle.offerFirst(connection);
    }

    /** Refuses new work, stops what is running, and with the last connection stops the engine. */
    void close() {
        List<Connection> all;
        synchronized (this) {
            closed = true;
            all = List.copyOf(open);
        }
        all.forEach(Connection::close);
        control.close();
    }
}
