package dev.kiln.server.http;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import javax.net.ssl.SSLContext;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Where a server listens.
 *
 * @param port 0 for any that is free
 * @param otherNames host names by which it is also reached, such as a proxy's
 * @param tls what encrypts its connections
 * @param sqlPort that of the SQL endpoint, if there is to be one
 *
 */
public record Listening(String host, int port, List<String> otherNames, Optional<SSLContext> tls, OptionalInt sqlPort) {
    public static final String LOOPBACK = "127.0.0.1";

    public Listening {
        otherNames = List.copyOf(otherNames);
    }

    public static Listening onLoopback(int port) {
        return new Listening(LOOPBACK, port, List.of(), Optional.empty(), OptionalInt.empty());
    }

    public boolean isLoopback() {
        try {
            return Arrays.stream(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException e) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "There is no host " + host + ". Give a name or an address of this machine.", e);
        }
    }

    public Listening withSqlPort(int other) {
        return new Listening(host, port, otherNames, tls, OptionalInt.of(other));
    }

    public Listening withTls(SSLContext context) {
        return new Listening(host, port, otherNames, Optional.of(context), sqlPort);
    }

    /** The host and a port, as a URL has them. */
    public String authority(int boundPort) {
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + boundPort;
    }

    /** The option is the one that chooses the port. */
    public KilnException failureToBind(int wanted, String option, Exception cause) {
        return ErrorCode.OPERATION_FAILED.error(
                "Cannot listen on " + host + ", port " + wanted + " ("
                        + ExceptionUtils.getRootCause(cause).getMessage() + "). Choose another with --host or " + option
                        + ".",
                cause);
    }

    URI url(int boundPort) {
        return URI.create((tls.isPresent() ? "https://" : "http://") + authority(boundPort));
    }
}
