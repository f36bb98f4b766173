package dev.kiln.benchmarks;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.SaslException;
import org.apache.hive.service.rpc.thrift.TCLIService;
import org.apache.hive.service.rpc.thrift.TCloseOperationReq;
import org.apache.hive.service.rpc.thrift.TColumn;
import org.apache.hive.service.rpc.thrift.TExecuteStatementReq;
import org.apache.hive.service.rpc.thrift.TExecuteStatementResp;
import org.apache.hive.service.rpc.thrift.TFetchOrientation;
import org.apache.hive.service.rpc.thrift.TFetchResultsReq;
import org.apache.hive.service.rpc.thrift.TFetchResultsResp;
import org.apache.hive.service.rpc.thrift.TOpenSessionReq;
import org.apache.hive.service.rpc.thrift.TOpenSessionResp;
import org.apache.hive.service.rpc.thrift.TSessionHandle;
import org.apache.hive.service.rpc.thrift.TStatus;
import org.apache.hive.service.rpc.thrift.TStatusCode;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSaslClientTransport;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;

/** One session of the SQL endpoint. Any answer but a success is an error. */
final class EndpointClient implements AutoCloseable {
    private static final int PAGE_ROWS = 10_000;

    private final TTransport transport;
    private final TCLIService.Client service;
    private final TSessionHandle session;

    EndpointClient(String jdbcUrl, String user, String password) throws TException, SaslException {
        URI address = URI.create(jdbcUrl.substring("jdbc:".length()));
        transport = new TSaslClientTransport(
                "PLAIN",
                null,
                "",
                "",
                Map.of(),
                callbacks -> Stream.of(callbacks).forEach(callback -> {
                    if (callback instanceof NameCallback name) {
                        name.setName(user);
                    } else if (callback instanceof PasswordCallback secret) {
                        secret.setPassword(password.toCharArray());
                    }
                }),
                new TSocket(address.getHost(), address.getPort()));
        transport.open();
        service = new TCLIService.Client(new TBinaryProtocol(transport));
        TOpenSessionResp opened = service.OpenSession(new TOpenSessionReq());
        require(opened.getStatus());
        session = opened.getSessionHandle();
    }

    /** Hands over the columns of each page of the result. */
    void query(String sql, Consumer<List<TColumn>> pages) throws TException {
        TExecuteStatementResp started = service.ExecuteStatement(new TExecuteStatementReq(session, sql));
        require(started.getStatus());
        TFetchResultsResp page;
        do {
            page = service.FetchResults(
                    new TFetchResultsReq(started.getOperationHandle(), TFetchOrientation.FETCH_NEXT, PAGE_ROWS));
            require(page.getStatus());
            pages.accept(page.getResults().getColumns());
        } while (page.isHasMoreRows());
        require(service.CloseOperation(new TCloseOperationReq(started.getOperationHandle()))
                .getStatus());
    }

    @Override
    public void close() {
        transport.close();
    }

    private static void require(TStatus status) {
        if (status.getStatusCode() != TStatusCode.SUCCESS_STATUS) {
            throw new IllegalStateException(status.getErrorMessage());
        }
    }
}
