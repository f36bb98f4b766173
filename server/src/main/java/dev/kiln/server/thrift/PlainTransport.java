package dev.kiln.server.thrift;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.server.access.Credential;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.function.BiFunction;
import org.apache.thrift.TConfiguration;
import org.apache.thrift.transport.TIOStreamTransport;
import org.apache.thrift.transport.TSaslServerTransport;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.TTransportException;
import org.apache.thrift.transport.sasl.NegotiationStatus;

/** Thrift's SASL transport over one socket, with a {@link PlainLogin} and with bounds on what a client can make it allocate. */
final class PlainTransport extends TSaslServerTransport {
    static final int MAX_REQUEST_BYTES = 32 << 20;
    private static final int MAX_LOGIN_BYTES = 4096;

    private final Socket socket;
    private final BufferedInputStream input;
    private final PlainLogin login;

    private PlainTransport(TTransport streams, Socket socket, BufferedInputStream input, PlainLogin login)
            throws TTransportException {
        super(streams);
        this.socket = socket;
        this.input = input;
        this.login = login;
    }

    static PlainTransport over(Socket socket, BiFunction<String, String, Credential> admit)
            throws IOException, TTransportException {
        BufferedInputStream input = new BufferedInputStream(socket.getInputStream());
        TTransport streams =
                new TIOStreamTransport(new TConfiguration(), input, new BufferedOutputStream(socket.getOutputStream()));
        return new PlainTransport(streams, socket, input, new PlainLogin(admit));
    }

    /** Once it is open. */
    Credential credential() {
        return login.credential();
    }

    /** Only for the thread that serves it, while that has a call to answer. */
    boolean clientIsGone() {
        try {
            int timeout = socket.getSoTimeout();
            socket.setSoTimeout(1);
            input.mark(1);
            try {
                return input.read() < 0;
            } finally {
                input.reset();
                socket.setSoTimeout(timeout);
            }
        } catch (SocketTimeoutException e) {
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    @Override
    public void open() throws TTransportException {
        underlyingTransport.getConfiguration().setMaxMessageSize(MAX_LOGIN_BYTES);
        super.open();
        underlyingTransport.getConfiguration().setMaxMessageSize(TConfiguration.DEFAULT_MAX_MESSAGE_SIZE);
    }

    /** Thrift would look the mechanism up among those of the whole process, where Kafka or Hive may have put their own. */
    @Override
    protected void handleSaslStartMessage() throws TTransportException {
        if (!new String(receiveSaslMessage().payload, UTF_8).equals(PlainLogin.MECHANISM)) {
            throw sendAndThrowMessage(
                    NegotiationStatus.BAD, "The only mechanism is PLAIN. Connect with a user name and a password.");
        }
        setSaslServer(login);
    }

    @Override
    protected int readLength() throws TTransportException {
        int length = super.readLength();
        if (length > MAX_REQUEST_BYTES) {
            throw new TTransportException("A request has " + length + " bytes");
        }
        return length;
    }
}
