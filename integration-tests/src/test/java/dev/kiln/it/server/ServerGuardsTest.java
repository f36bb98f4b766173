package dev.kiln.it.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.http.Call;
import dev.kiln.server.http.Listening;
import dev.kiln.server.serve.KilnServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ServerGuardsTest extends ServerFixture {
    private static final String SESSION = "/api/v1/session";
    private static final String DATABASES = "/api/v1/databases";

    @Test
    void aCookieChangesNothingWithoutItsTokenOrFromAnotherOrigin() {
        Reply login = logIn("manager");
        assertThat(login.header("Set-Cookie")).contains("HttpOnly", "SameSite=Strict");
        Client cookie = nobody.with("Cookie", login.cookie());
        Client page = cookie.with(
                "X-CSRF-Token",
                cookie.get(SESSION).expect(200).get("csrf_token").asText());
        Map<String, String> body = Map.of("project", project, "name", "made");

        cookie.post(DATABASES, body).expectError(403, "X-CSRF-Token");
        cookie.with("X-CSRF-Token", logIn("manager").json().get("csrf_token").asText())
                .post(DATABASES, body)
                .expectError(403, "X-CSRF-Token");
        for (Client caller : List.of(page, manager)) {
            caller.with("Origin", "http://127.0.0.1:1").post(DATABASES, body).expectError(403, "another origin");
            caller.with("Origin", "null").post(DATABASES, body).expectError(403, "another origin");
            caller.with("Sec-Fetch-Site", "same-site").post(DATABASES, body).expectError(403, "another origin");
        }
        page.with("Origin", server().url().toString()).post(DATABASES, body).expect(201);

        assertThat(page.delete(SESSION).header("Set-Cookie")).contains("Max-Age=0");
        cookie.get(SESSION).expectError(401, "Log in");
        assertThat(nobody.get(SESSION).header("WWW-Authenticate")).startsWith("Basic ");
        assertThat(nobody.with("Sec-Fetch-Site", "same-origin").get(SESSION).header("WWW-Authenticate"))
                .doesNotContain("Basic");
        nobody.with("Authorization", "Basic !").get(SESSION).expectError(401, "neither Basic nor Bearer");
    }

    @Test
    void changesToAUserCountFromTheNextRequest() {
        Users users = backend().metastore().users();
        String tables = "/api/v1/tables?project=" + project;
        List<Client> callers =
                List.of(reader, nobody.with("Cookie", logIn("reader").cookie()));
        callers.forEach(caller -> caller.get(tables).expect(200));

        sql("USE default.default", "DROP NAMESPACE " + project + " CASCADE", "CREATE NAMESPACE " + project);
        callers.forEach(caller -> caller.get(tables).expectError(403));
        users.grant(userName("reader"), project, Role.READER);
        callers.forEach(caller -> caller.get(tables).expect(200));

        users.setPasswordHash(userName("reader"), CHEAP.hash("ünï:code 港"));
        callers.forEach(caller -> caller.get(tables).expectError(401));
        Client renewed = nobody.as(userName("READER"), "ünï:code 港");
        renewed.get(tables).expect(200);
        users.remove(userName("reader"));
        renewed.get(tables).expectError(401);
    }

    @Test
    void tenFailuresLockOneUserOut() {
        // A server of its own, so that the failures do not count against the other tests' address.
        try (KilnServer own = new KilnServer(backend(), Listening.onLoopback(0), CHEAP)) {
            Client client = new Client(own.url(), Map.of());
            String unknown = client.as("no one", "wrong").get(SESSION).text();
            for (int attempt = 0; attempt < 5; attempt++) {
                client.as(userName("reader"), PASSWORD).get(SESSION).expect(200);
                assertThat(client.as(userName("Reader"), "wrong").get(SESSION).text())
                        .isEqualTo(unknown);
                client.post(SESSION, Map.of("user", userName("reader"), "password", "x".repeat(100)))
                        .expectError(401);
            }
            client.as(userName("reader"), PASSWORD).get(SESSION).expectError(429, "Try again in");
            client.as(userName("manager"), PASSWORD).get(SESSION).expect(200);

            assertThatThrownBy(() -> new KilnServer(
                            backend(), Listening.onLoopback(own.url().getPort()), CHEAP))
                    .hasMessageContainingAll("Cannot listen", "--port");
        }
    }

    @Test
    void refusesLargeBodiesAndStrangeHosts() throws IOException {
        byte[] large = new byte[Call.MAX_BODY_BYTES + 1];
        manager.post(DATABASES, HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large)))
                .expectError(413, "bytes");
        assertThat(exchange(
                        "POST " + SESSION,
                        "Host: localhost\r\nContent-Length: " + large.length + "\r\nExpect: 100-continue"))
                .startsWith("HTTP/1.1 413");
        nobody.post(SESSION, "{\"password\": hunter2}").expectError(400, "not valid JSON");
        assertThat(nobody.post(SESSION, "{\"password\": hunter2}").text()).doesNotContain("hunter2");

        assertThat(exchange("GET /api/v1/health", "Host: rebound.example:80"))
                .startsWith("HTTP/1.1 403")
                .contains("--allow-host");
        assertThat(exchange("GET /api/v1/health", "Host: LOCALHOST:80")).startsWith("HTTP/1.1 200");
        assertThat(exchange("GET /api/v1/health", "Host: [::1]:80")).startsWith("HTTP/1.1 200");
        for (String path :
                List.of("/../openapi.json", "/%2e%2e/openapi.json", "/..%2fopenapi.json", "/x/../../openapi.json")) {
            assertThat(exchange("GET " + path, "Host: localhost")).doesNotContain("operationId", "\tat ");
        }
    }

    @Test
    void everyAnswerHasTheSecurityHeadersAndUnknownRoutesAreErrors() {
        for (String path : List.of("/", "/tables/a.b", "/api/v1/health", SESSION, "/api/v2")) {
            Reply reply = nobody.get(path);
            assertThat(reply.header("Content-Security-Policy"))
                    .as(path)
                    .startsWith("default-src 'self';")
                    .doesNotContain("unsafe");
            assertThat(reply.header("X-Content-Type-Options")).isEqualTo("nosniff");
        }
        assertThat(nobody.get("/tables/a.b").text())
                .isEqualTo(nobody.get("/index.html").text());
        admin.get("/api/v2").expectError(404, "no route");
        admin.post("/tables", "").expectError(404, "no route");
        admin.put(SESSION, "").expectError(405, "GET");
        assertThat(nobody.send("HEAD", SESSION, "").status()).isEqualTo(401);
    }

    private Reply logIn(String part) {
        Reply login = nobody.post(SESSION, Map.of("user", userName(part), "password", PASSWORD));
        login.expect(200);
        return login;
    }

    /** For what Java's client will not send. */
    private static String exchange(String request, String headers) throws IOException {
        try (Socket socket = new Socket(server().url().getHost(), server().url().getPort())) {
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\n" + headers + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
