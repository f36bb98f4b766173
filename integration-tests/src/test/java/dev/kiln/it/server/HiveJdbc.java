package dev.kiln.it.server;

import dev.kiln.engine.FileTrees;
import dev.kiln.it.cluster.Distribution;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.StringJoiner;

/** Hive's own JDBC driver, from the stock distribution's jars and apart from this build's classes. */
final class HiveJdbc {
    private static Driver driver;

    private HiveJdbc() {}

    static Connection connect(String url, String user, String password) throws SQLException {
        Properties login = new Properties();
        login.putAll(Map.of("user", user, "password", password));
        return driver().connect(url, login);
    }

    /** Each row as its values joined by {@code |}. */
    static List<String> rows(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return rows(statement.executeQuery(sql));
        }
    }

    /** Of these columns, or of all. */
    static List<String> rows(ResultSet result, String... columns) throws SQLException {
        try (result) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int index = 0;
                        index < (columns.length == 0 ? result.getMetaData().getColumnCount() : columns.length);
                        index++) {
                    row.add(Objects.toString(
                            columns.length == 0 ? result.getString(index + 1) : result.getString(columns[index]),
                            "NULL"));
                }
                rows.add(row.toString());
            }
            return rows;
        }
    }

    private static synchronized Driver driver() {
        Path jars = Distribution.in(Path.of("")).home().resolve("jars");
        if (driver == null) {
            try {
                List<URL> urls = new ArrayList<>();
                for (Path jar : FileTrees.list(jars)) {
                    urls.add(jar.toUri().toURL());
                }
                driver = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())
                        .loadClass("org.apache.hive.jdbc.HiveDriver")
                        .asSubclass(Driver.class)
                        .getConstructor()
                        .newInstance();
            } catch (IOException | ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
        return driver;
    }
}
